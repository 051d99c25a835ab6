"""The equivariant convolution that takes nearly all of the potential's time, and its gradient.

A *block* is 16 channels of one path, which couples features of degree l1 with the harmonics of
degree l2 into messages of degree l3. Edges are summed before the Clebsch-Gordan coefficients are
applied, so nothing the size of a message is ever stored for an edge. Features and messages are
indexed [component, atom, channel], with component l² + m.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from elemap.runtime.jit import inner_kernel, kernel
from elemap.stability.potential.lanes import WIDTH, load, registers, spread, store

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]


class Paths(NamedTuple):
    """What one layer does with each block."""

    blocks: Ints  # l1, l2, l3, first feature channel, first message channel.
    coupling: Floats  # [block, m1, m3, m2]
    radial: Floats  # [block, knot, lane]: the coefficients of a cubic B-spline in distance.


class Edges(NamedTuple):
    """The neighbours of each receiving atom."""

    offsets: Ints
    senders: Ints
    knots: Ints  # The first of the four that an edge's distance falls under.
    spline: Floats  # [edge, value or slope, knot]
    harmonics: Floats  # [edge, value or slope along x, y, z, component]


@inner_kernel
def _send(
    size: int, block: int, paths: Paths, edges: Edges, features: Floats, out: Floats, room: Floats
) -> None:
    l1, l3 = paths.blocks[block, 0], paths.blocks[block, 2]
    first = (size // 2) ** 2
    senders, channels = features.shape[1], features.shape[2]
    sums = registers(7)
    for atom in range(len(edges.offsets) - 1):
        start, stop = np.uint64(edges.offsets[atom]), np.uint64(edges.offsets[atom + 1])
        for edge in range(start, stop):
            knot = (block * paths.radial.shape[1] + edges.knots[edge]) * WIDTH
            weight = spread(0)
            for k in range(4):
                weight += spread(edges.spline[edge, 0, k]) * load(paths.radial, knot + k * WIDTH)
            store(room, np.int64(edge - start) * WIDTH, weight)
        for m1 in range(2 * l1 + 1):
            row = (l1 * l1 + m1) * senders * channels + paths.blocks[block, 3]
            for m2 in range(size):
                sums[m2] = spread(0)
            for edge in range(start, stop):
                sent = load(features, row + edges.senders[edge] * channels)
                sent = sent * load(room, np.int64(edge - start) * WIDTH)
                for m2 in range(size):
                    sums[m2] += spread(edges.harmonics[edge, 0, first + m2]) * sent
            for m3 in range(2 * l3 + 1):
                at = ((l3 * l3 + m3) * out.shape[1] + atom) * out.shape[2] + paths.blocks[block, 4]
                total = load(out, at)
                for m2 in range(size):
                    total += spread(paths.coupling[block, m1, m3, m2]) * sums[m2]
                store(out, at, total)


@kernel
def convolve(paths: Paths, edges: Edges, features: Floats, messages: Floats, room: Floats) -> None:
    """Add each receiving atom's messages. `room` has 16 numbers for each edge."""
    for block in range(len(paths.blocks)):
        # A constant size lets the compiler unroll the loops over m2.
        l2 = paths.blocks[block, 1]
        if l2 == 0:
            _send(1, block, paths, edges, features, messages, room)
        elif l2 == 1:
            _send(3, block, paths, edges, features, messages, room)
        elif l2 == 2:
            _send(5, block, paths, edges, features, messages, room)
        else:
            _send(7, block, paths, edges, features, messages, room)


class Gradients(NamedTuple):
    """Derivatives of the energy."""

    messages: Floats
    features: Floats
    edges: Floats  # [edge, by distance or by x, y, z of the direction, lane]


@inner_kernel
def _send_back(
    size: int, block: int, paths: Paths, edges: Edges, features: Floats, by: Gradients
) -> None:
    l1, l3 = paths.blocks[block, 0], paths.blocks[block, 2]
    first = (size // 2) ** 2
    senders, channels = features.shape[1], features.shape[2]
    receivers, width = by.messages.shape[1], by.messages.shape[2]
    by_sums, by_harmonics = registers(49), registers(7)
    for atom in range(receivers):
        for m1 in range(2 * l1 + 1):
            for m2 in range(size):
                total = spread(0)
                for m3 in range(2 * l3 + 1):
                    at = ((l3 * l3 + m3) * receivers + atom) * width + paths.blocks[block, 4]
                    total += spread(paths.coupling[block, m1, m3, m2]) * load(by.messages, at)
                by_sums[m1 * size + m2] = total
        for edge in range(np.uint64(edges.offsets[atom]), np.uint64(edges.offsets[atom + 1])):
            knot = (block * paths.radial.shape[1] + edges.knots[edge]) * WIDTH
            weight = slope = by_weight = spread(0)
            for k in range(4):
                coefficient = load(paths.radial, knot + k * WIDTH)
                weight += spread(edges.spline[edge, 0, k]) * coefficient
                slope += spread(edges.spline[edge, 1, k]) * coefficient
            for m2 in range(size):
                by_harmonics[m2] = spread(0)
            at = (l1 * l1 * senders + edges.senders[edge]) * channels + paths.blocks[block, 3]
            for m1 in range(2 * l1 + 1):
                feature, by_sent = load(features, at), spread(0)
                for m2 in range(size):
                    by_sum = by_sums[m1 * size + m2]
                    by_sent += spread(edges.harmonics[edge, 0, first + m2]) * by_sum
                    by_harmonics[m2] += feature * by_sum
                by_weight += feature * by_sent
                store(by.features, at, load(by.features, at) + weight * by_sent)
                at += senders * channels
            at = np.int64(edge) * 4 * WIDTH
            store(by.edges, at, load(by.edges, at) + slope * by_weight)
            for axis in range(1, 4 if size > 1 else 1):
                total = spread(0)
                for m2 in range(size):
                    total += spread(edges.harmonics[edge, axis, first + m2]) * by_harmonics[m2]
                at += WIDTH
                store(by.edges, at, load(by.edges, at) + weight * total)


@kernel
def convolve_back(paths: Paths, edges: Edges, features: Floats, by: Gradients) -> None:
    """Add to the gradients by features and by edges what follows from the one by messages."""
    for block in range(len(paths.blocks)):
        l2 = paths.blocks[block, 1]
        if l2 == 0:
            _send_back(1, block, paths, edges, features, by)
        elif l2 == 1:
            _send_back(3, block, paths, edges, features, by)
        elif l2 == 2:
            _send_back(5, block, paths, edges, features, by)
        else:
            _send_back(7, block, paths, edges, features, by)
