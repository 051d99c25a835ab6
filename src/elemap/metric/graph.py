"""Neighbour graphs, and the groups that they form."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from elemap.chemistry.compositions import CompositionsLike, as_batch
from elemap.chemistry.identity import composition_keys, distinct
from elemap.metric.base import Neighbors
from elemap.metric.catalog import DEFAULT_METRIC, MetricLike
from elemap.metric.index import Index
from elemap.runtime.errors import InputError

Ints = NDArray[np.int64]
CROWD = 16


def others_nearest(index: Index, k: int) -> Neighbors:
    """Return the `k` closest other rows to each row of `index`. A row's copies are others."""
    distances, rows = index.query(index.compositions, k + 1)
    itself = rows == np.arange(len(rows))[:, None]
    # Among more than k copies, a row may not have made its own list: drop the last one then.
    itself[~itself.any(axis=1), -1:] = True
    shape = (len(rows), max(0, rows.shape[1] - 1))
    return Neighbors(distances[~itself].reshape(shape), rows[~itself].reshape(shape))


def sparse_graph(neighbors: Neighbors, columns: int) -> csr_matrix:
    """Return `neighbors` as a sparse matrix. Rows stay closest first, and zeros stay stored."""
    count, k = neighbors.rows.shape
    parts = (neighbors.distances.ravel(), neighbors.rows.ravel(), np.arange(count + 1) * k)
    return csr_matrix(parts, shape=(count, columns))


def merge_groups(groups: Ints, a: Ints, b: Ints) -> Ints:
    """Return new group numbers, after joining the group of each row in `a` to its partner's."""
    count = len(groups)
    links = csr_matrix((np.ones(len(a), bool), (groups[a], groups[b])), (count, count))
    return connected_components(links, directed=False)[1][groups].astype(np.int64)


def group_duplicates(
    compositions: CompositionsLike, max_distance: float = 0.05, metric: MetricLike = DEFAULT_METRIC
) -> Ints:
    """Number the groups of near-duplicates, from 0 in order of first appearance.

    Two compositions share a group when a chain of steps of at most `max_distance` joins them, so
    every two groups are further apart than that.

    >>> import elemap as em
    >>> em.learn.group_duplicates(["Li10GeP2S12", "NaCl", "Li19.984Ge2P4S24"]).tolist()
    [0, 1, 0]
    """
    if not max_distance >= 0:
        raise InputError(f"max_distance must be 0 or more, not {max_distance}.")
    batch = as_batch(compositions)
    first, copies = distinct(composition_keys(batch))
    points = batch[first]
    # A dense series has far too many close pairs to list, so each row is given only a few.
    owners, rows = Index(points, metric).links(points, CROWD, max_distance)
    groups = merge_groups(np.arange(len(points)), owners, rows)
    # A close pair that was missed is of two rows with full lists. Any two groups differ in some
    # bit of their numbers, so a search across each bit finds such a pair while one is left.
    crowded, count = np.flatnonzero(np.bincount(owners) == CROWD), 0
    while count != (count := len(np.unique(groups[crowded]))):
        numbers = np.unique(groups[crowded], return_inverse=True)[1]
        for bit in range((count - 1).bit_length()):
            zeros, ones = (crowded[numbers >> bit & 1 == side] for side in (0, 1))
            owners, rows = Index(points[ones], metric).links(points[zeros], 1, max_distance)
            groups = merge_groups(groups, zeros[owners], ones[rows])
    return distinct(groups[copies].astype(np.uint64))[1]
