"""Orders formulas along a short path: the travelling salesman's problem, solved approximately."""

import numpy as np

from elemap.chemistry.compositions import Compositions, CompositionsLike, as_batch
from elemap.chemistry.identity import composition_keys, distinct
from elemap.metric.base import Floats, Neighbors
from elemap.metric.catalog import DEFAULT_METRIC, MetricLike
from elemap.metric.graph import Ints, others_nearest
from elemap.metric.index import Index
from elemap.metric.matrix import paired_distances
from elemap.runtime.jit import kernel

NEIGHBORS = 10
# Shortening stops when a pass in each direction gains less than this share of the length.
SETTLED = 1e-4


def similarity_order(formulas: CompositionsLike, metric: MetricLike = DEFAULT_METRIC) -> Ints:
    """Return the rows in an order that keeps the sum of distances between neighbours small.

    Copies of a composition stay together, in their given order.

    >>> import elemap as em
    >>> em.learn.similarity_order(["NaCl", "MgO", "RbCl", "KCl"]).tolist()
    [1, 0, 3, 2]
    """
    batch = as_batch(formulas)
    first, copies = distinct(composition_keys(batch))
    index = Index(batch[first], metric)
    path = np.arange(len(first))
    if len(path) > 2:
        neighbors = others_nearest(index, NEIGHBORS)
        path = _shortened(_greedy_path(index, neighbors), index, neighbors)
        path = path if path[0] < path[-1] else path[::-1]
    return np.argsort(np.argsort(path)[copies], kind="stable")


def _greedy_path(index: Index, neighbors: Neighbors) -> Ints:
    """Join loose ends, closest first, until the pieces form one path."""
    ends = np.arange(len(index))
    links, far_ends = np.full((len(ends), 2), -1), ends.copy()
    while True:
        order = np.argsort(neighbors.distances, axis=None, kind="stable")
        rows = neighbors.rows
        _join(ends[order // rows.shape[1]], ends[rows.ravel()[order]], links, far_ends)
        ends = np.flatnonzero(links[:, 1] < 0)
        if len(ends) == 2:
            return _follow(links, ends[0])
        neighbors = others_nearest(Index(index.compositions[ends], index.metric), NEIGHBORS)


@kernel
def _join(sources: Ints, targets: Ints, links: Ints, far_ends: Ints) -> None:
    """Link each pair that is two loose ends of different pieces."""
    for pair in range(len(sources)):
        a, b = sources[pair], targets[pair]
        if links[a, 1] < 0 and links[b, 1] < 0 and far_ends[a] != b:
            links[a, int(links[a, 0] >= 0)], links[b, int(links[b, 0] >= 0)] = b, a
            head, tail = far_ends[a], far_ends[b]
            far_ends[head], far_ends[tail] = tail, head


@kernel
def _follow(links: Ints, start: int) -> Ints:
    path = np.empty(len(links), np.int64)
    previous, current = -1, start
    for place in range(len(path)):
        path[place] = current
        previous, current = current, links[current, int(links[current, 0] == previous)]
    return path


def _shortened(path: Ints, index: Index, neighbors: Neighbors) -> Ints:
    """Apply 2-opt moves: where a-b ... c-d is longer than a-c ... b-d, reverse from b to c."""
    nowhere = len(path)  # Follows the last row, and is at distance 0 from every row.
    lengths: list[float] = []
    while len(lengths) < 3 or lengths[-1] < lengths[-3] * (1 - SETTLED):
        following = np.empty(len(path), np.int64)
        following[path] = np.append(path[1:], nowhere)
        steps = _lengths(index.compositions, np.arange(len(path)), following, index.metric)
        lengths.append(steps.sum())
        # A move that gains shortens the step of one of its four rows; the last row may gain too.
        a, ranks = np.nonzero(
            (neighbors.distances < steps[:, None]) | (following == nowhere)[:, None]
        )
        c = neighbors.rows[a, ranks]
        b, d = following[a], following[c]
        added = neighbors.distances[a, ranks] + _lengths(index.compositions, b, d, index.metric)
        gains = steps[a] + steps[c] - added
        best = np.argsort(-gains, kind="stable")[
            : np.count_nonzero(gains > 1e-9 * lengths[-1] / len(path))
        ]
        _reverse(path, np.column_stack([a, b, c, d])[best])
        path = path[::-1].copy()
    return path


def _lengths(batch: Compositions, a: Ints, b: Ints, metric: MetricLike) -> Floats:
    lengths, real = np.zeros(len(a)), np.maximum(a, b) < len(batch)
    lengths[real] = paired_distances(batch[a[real]], batch[b[real]], metric)
    return lengths


@kernel
def _reverse(path: Ints, moves: Ints) -> None:
    """Make each move (a, b, c, d) whose two steps earlier moves have left running the same way."""
    places = np.arange(len(path) + 1)
    for place in range(len(path)):
        places[path[place]] = place
    for move in range(len(moves)):
        a, b = places[moves[move, 0]], places[moves[move, 1]]
        c, d = places[moves[move, 2]], places[moves[move, 3]]
        if abs(b - a) == 1 and b - a == d - c:
            low, high = min(max(a, b), max(c, d)), max(min(a, b), min(c, d))
            while low < high:
                path[low], path[high] = path[high], path[low]
                places[path[low]], places[path[high]] = low, high
                low, high = low + 1, high - 1
