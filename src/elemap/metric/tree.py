"""A wide tree of boxes over sketches. All children of a node are tested in one vectorised loop."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from elemap.runtime.jit import kernel

FAN = 32
Sketches = NDArray[np.float32]


class Tree(NamedTuple):
    """Points in leaves of `FAN`, under nodes of `FAN` children, all indexed by block, axis, child.

    Node 0 is the root. Node `n` has `counts[n]` children, numbered from `first_children[n]`; a
    number from `len(counts)` on is a leaf. Leaf `l` holds the points from `l * FAN` on.
    """

    points: Sketches
    lower: Sketches
    upper: Sketches
    first_children: NDArray[np.int64]
    counts: NDArray[np.int64]


def build_tree(sketches: Sketches) -> Tree:
    """Return the tree over `sketches`, which should be in `spatial_order`."""
    points = lower = upper = _blocks(sketches)
    levels: list[tuple[Sketches, Sketches, int]] = []
    while not levels or len(lower) > 1:
        children = len(lower)
        lower, upper = _blocks(lower.min(axis=2)), _blocks(upper.max(axis=2))
        levels.insert(0, (lower, upper, children))
    first_children, counts, numbered = [], [], 0
    for nodes, _, children in levels:
        numbered += len(nodes)
        starts = np.arange(0, children, FAN)
        first_children.append(numbered + starts)
        counts.append(np.minimum(FAN, children - starts))
    lowers, uppers, _ = zip(*levels, strict=True)
    return Tree(points, *map(np.concatenate, (lowers, uppers, first_children, counts)))


def _blocks(rows: Sketches) -> Sketches:
    """Group rows by `FAN`. Repeating the last to fill its block leaves the block's box as it is."""
    padded = np.pad(rows, ((0, -len(rows) % FAN), (0, 0)), mode="edge")
    return np.ascontiguousarray(padded.reshape(-1, FAN, rows.shape[1]).transpose(0, 2, 1))


@kernel
def spatial_order(sketches: Sketches) -> NDArray[np.int64]:
    """Return an order in which each leaf and each node covers a compact region."""
    order = np.arange(len(sketches))
    values = np.empty(len(sketches), np.float32)
    pending = np.empty((128, 2), np.int64)
    pending[0, 0], pending[0, 1], top = 0, len(sketches), 1
    while top:
        top -= 1
        start, stop = pending[top, 0], pending[top, 1]
        if stop - start <= FAN:
            continue
        # Cut between whole subtrees, as near to the middle as that allows.
        subtree = FAN
        while subtree * FAN < stop - start:
            subtree *= FAN
        cut = start + (stop - start + subtree - 1) // subtree // 2 * subtree
        axis = _widest_axis(sketches, order, start, stop)
        for item in range(start, stop):
            values[item] = sketches[order[item], axis]
        _select(values, order, start, stop - 1, cut)
        pending[top, 1], pending[top + 1, 0], pending[top + 1, 1] = cut, cut, stop
        top += 2
    return order


@kernel
def _widest_axis(sketches: Sketches, order: NDArray[np.int64], start: int, stop: int) -> int:
    """Return the axis with the most variance, judged from a sample."""
    sums, squares = np.zeros(sketches.shape[1]), np.zeros(sketches.shape[1])
    sample = range(start, stop, max(1, (stop - start) // 64))
    for item in sample:
        for axis in range(len(sums)):
            value = sketches[order[item], axis] - sketches[order[start], axis]
            sums[axis] += value
            squares[axis] += value * value
    widest, most = 0, -1.0
    for axis in range(len(sums)):
        variance = squares[axis] - sums[axis] ** 2 / len(sample)
        if variance > most:
            widest, most = axis, variance
    return widest


@kernel
def _select(values: Sketches, order: NDArray[np.int64], low: int, high: int, cut: int) -> None:
    """Rearrange `values` and `order` together so that none before `cut` exceeds any from it on."""
    state = np.uint64(high)
    while low < high:
        # A pseudo-random pivot stays quick on sorted or patterned input.
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        pivot = values[low + np.int64(state >> np.uint64(33)) % (high - low + 1)]
        i, j = low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while values[j] > pivot:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                order[i], order[j] = order[j], order[i]
                i, j = i + 1, j - 1
        if j < cut:
            low = i
        if cut < i:
            high = j
