"""Kernels of the UMAP layout, arranged so that every loop runs across many points at once.

Within a round, each point moves against a frozen copy of all others. No task reads what another
writes, so the result does not depend on the number of threads.
"""

import numpy as np
from numpy.typing import NDArray

from elemap.runtime.jit import inner_kernel, kernel

TILE = 256
Singles = NDArray[np.float32]
Partners = NDArray[np.uint32]


@kernel
def draw_partners(
    offsets: NDArray[np.int64],
    columns: NDArray[np.int64],
    weights: NDArray[np.float64],
    phases: NDArray[np.float64],
    slots: NDArray[np.int64],
) -> Partners:
    """Fill a column of slots for each point with its neighbours, in proportion to their weights."""
    partners = np.empty((len(slots), len(phases)), np.uint32)
    for point in range(len(phases)):
        edge, last = offsets[point], offsets[point + 1] - 1
        total = 0.0
        for item in range(edge, last + 1):
            total += weights[item]
        passed = weights[edge]
        for draw in range(len(slots)):
            while passed < (draw + phases[point]) / len(slots) * total and edge < last:
                edge += 1
                passed += weights[edge]
            partners[(slots[draw] + point) % len(slots), point] = columns[edge]
    return partners


@inner_kernel
def _power(x: np.float32, exponent: np.float32) -> np.float32:
    """Return `x ** exponent` to about 1%, from the bits of `x`. `**` would not vectorise."""
    f = np.float32
    log = f(f(x).view(np.int32)) * f(2**-23) - f(127)
    part = log - np.floor(log)
    log = (log + f(0.3466) * part * (f(1) - part)) * exponent
    part = log - np.floor(log)
    bits = (log + f(127) - f(0.3397) * part * (f(1) - part)) * f(2**23)
    return np.int32(bits).view(np.float32)


@inner_kernel
def _move(
    own: Singles, gaps: Singles, a: np.float32, b: np.float32, push: np.float32, rate: np.float32
) -> None:
    """Take one gradient step toward (`push` is 0) or away from the points at `own - gaps`.

    The last row of `gaps` is scratch space.
    """
    f, last = np.float32, len(own)
    for k in range(TILE):
        gaps[last, k] = f(1e-12)
    for axis in range(last):
        for k in range(TILE):
            gaps[last, k] += gaps[axis, k] * gaps[axis, k]
    for k in range(TILE):
        square = gaps[last, k]
        curve = a * _power(square, b)
        above = push if push else -curve
        below = square + (f(0.001) if push else f(0))
        gaps[last, k] = f(2) * b * above / (below * (f(1) + curve))
    for axis in range(last):
        for k in range(TILE):
            own[axis, k] += rate * min(f(4), max(f(-4), gaps[last, k] * gaps[axis, k]))


@kernel
def advance(
    before: Singles,
    after: Singles,
    start: int,
    stop: int,
    partners: Partners,
    slots: NDArray[np.int64],
    shifts: NDArray[np.int64],
    a: float,
    b: float,
    push: float,
    rate: float,
) -> None:
    """Write the points from `start` to `stop` into `after`, moved by one step for each slot.

    A step is a pull toward the partner in that slot, then a push from the point that is each of
    the step's `shifts` further on. Points are in random order, so that is a random point.
    Positions are by axis, then point, and end with `TILE` more that wrap round to the first.
    """
    f, dimensions, count = np.float32, len(before), before.shape[1] - TILE
    own = np.empty((dimensions, TILE), np.float32)
    gaps = np.zeros((dimensions + 1, TILE), np.float32)
    for first in range(start, stop, TILE):
        # Unsigned indices need no check for wrapping round, which would not vectorise.
        at, width = np.uint64(first), np.uint64(min(TILE, stop - first))
        for axis in range(dimensions):
            for k in range(np.uint64(TILE)):
                own[axis, k] = before[axis, at + k]
        for step in range(len(slots)):
            slot = slots[step]
            for axis in range(dimensions):
                for k in range(width):
                    gaps[axis, k] = own[axis, k] - before[axis, partners[slot, at + k]]
            _move(own, gaps, f(a), f(b), f(0), f(rate))
            for shift in shifts[step]:
                other = np.uint64((first + shift) % count)
                for axis in range(dimensions):
                    for k in range(np.uint64(TILE)):
                        gaps[axis, k] = own[axis, k] - before[axis, other + k]
                _move(own, gaps, f(a), f(b), f(push), f(rate))
        for axis in range(dimensions):
            for k in range(width):
                after[axis, at + k] = own[axis, k]
