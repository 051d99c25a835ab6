"""Exact neighbour search."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions, CompositionsLike, as_batch, offsets_of
from elemap.chemistry.identity import bitwise_keys, distinct, members_of
from elemap.metric.base import Floats, Neighbors, Rows, checked_count
from elemap.metric.catalog import DEFAULT_METRIC, MetricLike, as_metric
from elemap.metric.exact_kernels import UNFILLED, search
from elemap.metric.tree import Sketches, build_tree, spatial_order
from elemap.runtime.errors import InputError
from elemap.runtime.threads import map_spans

QUERIES_A_TASK = 256
_EVERY_ROW = np.empty(0, bool)
# The places of some queries in a batch, and their `k` and `among`.
Group = tuple[list[int], int, NDArray[np.bool_] | None]


class RadiusNeighbors(NamedTuple):
    """Query `q`'s neighbours, closest first, are `offsets[q]:offsets[q + 1]` of the other two."""

    distances: Floats
    rows: NDArray[np.int64]
    offsets: NDArray[np.int64]


class Index:
    """Finds the compositions of a batch that are closest to others, exactly.

    Ties keep the order of the batch. An index may be queried from many threads at once.

    >>> import elemap as em
    >>> index = em.Index(["MgO", "KCl", "NaBr"])
    >>> distances, rows = index.query(["NaCl"], k=2)
    >>> distances.tolist(), rows.tolist()
    ([[0.5, 0.5]], [[1, 2]])
    """

    def __init__(self, compositions: CompositionsLike, metric: MetricLike = DEFAULT_METRIC) -> None:
        self.compositions = as_batch(compositions)
        self.metric = as_metric(metric)
        if not len(self):
            return
        # Identical rows share a point, or a search among many copies would visit them all.
        first, copies = distinct(bitwise_keys(self.compositions))
        sketches = self.metric.sketch(self.metric.rows(self.compositions[first]))
        order = spatial_order(sketches)
        self._tree = build_tree(sketches[order])
        self._points = self.metric.rows(self.compositions[first[order]])
        self._members = members_of(np.argsort(order)[copies])

    def __len__(self) -> int:
        return len(self.compositions)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} compositions by {self.metric.name}>"

    def query(
        self, queries: CompositionsLike, k: int = 5, among: NDArray[np.bool_] | None = None
    ) -> Neighbors:
        """Return the `k` closest rows to each query, or all rows if there are fewer.

        `among` says of each row whether it counts. For a few queries, that is quicker than
        building an index of those rows.
        """
        k = checked_count(k)
        if among is None:
            return self._search(as_batch(queries), min(k, len(self)), np.inf)
        among = self._checked(among)
        return self._search(as_batch(queries), min(k, int(np.count_nonzero(among))), np.inf, among)

    def _checked(self, among: NDArray[np.bool_]) -> NDArray[np.bool_]:
        among = np.require(among, requirements=["C", "W"])
        if among.dtype != bool or among.shape != (len(self),):
            raise InputError(f"among must hold True or False for each of the {len(self):,} rows.")
        return among

    def query_radius(self, queries: CompositionsLike, radius: float) -> RadiusNeighbors:
        """Return every row that is at most `radius` from each query.

        >>> import elemap as em
        >>> found = em.Index(["MgO", "KCl", "NaBr"]).query_radius(["NaCl", "CaO", "KCl"], 0.5)
        >>> found.rows.tolist(), found.offsets.tolist()
        ([1, 2, 1], [0, 2, 2, 3])
        """
        if not radius >= 0:
            raise InputError(f"the radius must be 0 or more, not {radius}.")
        batch = as_batch(queries)
        pending, k = np.arange(len(batch)), 16
        parts: list[tuple[NDArray[np.int64], Floats, NDArray[np.int64]]] = []
        # Ask again, for more, wherever every place was filled.
        while len(pending) or not parts:
            distances, rows = self._search(batch[pending], min(k, len(self)), float(radius))
            filled = rows != UNFILLED
            again = filled.all(axis=1) & (k < len(self))
            filled[again] = False
            parts.append((np.repeat(pending, filled.sum(axis=1)), distances[filled], rows[filled]))
            pending, k = pending[again], k * 4
        owners, distances, rows = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(owners, kind="stable")
        offsets = offsets_of(np.bincount(owners, minlength=len(batch)))
        return RadiusNeighbors(distances[order], rows[order], offsets)

    def links(
        self, queries: Compositions, k: int, radius: float
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Pair each query with its `k` closest rows within `radius`. Return queries and rows."""
        rows = self._search(queries, min(k, len(self)), float(radius)).rows
        return np.nonzero(rows != UNFILLED)[0], rows[rows != UNFILLED]

    def query_groups(self, queries: Compositions, groups: Iterable[Group]) -> Iterator[Neighbors]:
        """Yield `query` for each group of queries, which is quicker than a call for each group."""
        prepared = self.metric.rows(queries)
        fill = self._filler(prepared, self.metric.sketch(prepared))
        for group, count, among in groups:
            places, k = np.arange(len(queries))[group], min(checked_count(count), len(self) or 1)
            distances, rows = np.empty((len(queries), k)), np.full((len(queries), k), UNFILLED)
            mask = _EVERY_ROW if among is None else self._checked(among)
            fill(places, mask, np.inf, distances, rows)
            missing = rows[places[:1]].ravel().tolist().count(UNFILLED)
            yield Neighbors(distances[places, : k - missing], rows[places, : k - missing])

    def _search(
        self, batch: Compositions, k: int, radius: float, among: NDArray[np.bool_] = _EVERY_ROW
    ) -> Neighbors:
        first, copies = distinct(bitwise_keys(batch))
        queries = self.metric.rows(batch[first])
        distances, rows = np.empty((len(first), k)), np.empty((len(first), k), np.int64)
        if rows.size:
            sketches = self.metric.sketch(queries)
            # Neighbouring queries open the same leaves, which are then already in the cache.
            order = spatial_order(sketches)
            fill = self._filler(queries, sketches)
            map_spans(
                lambda start, stop: fill(order[start:stop], among, radius, distances, rows),
                len(order),
                QUERIES_A_TASK,
            )
        if len(first) == len(batch):
            return Neighbors(distances, rows)
        return Neighbors(distances[copies], rows[copies])

    def _filler(self, queries: Rows, sketches: Sketches) -> Callable[..., None]:
        """Return the kernel, which writes the neighbours of the `chosen` queries in place."""
        metric = self.metric
        # Float32 errs by 6e-8 an operation, on sketches no longer than the diameter.
        slack = 1e-7 * (sketches.shape[1] + 4) * metric.diameter

        def fill(
            chosen: NDArray[np.int64],
            among: NDArray[np.bool_],
            radius: float,
            distances: Floats,
            rows: NDArray[np.int64],
        ) -> None:
            if len(self):
                indexed = (
                    self._tree,
                    self._points,
                    *self._members,
                    among,
                    metric.sketch_norm,
                    slack,
                )
                search(
                    queries,
                    sketches,
                    chosen,
                    *indexed,
                    *metric.ground,
                    metric.steps,
                    radius,
                    distances,
                    rows,
                )

        return fill
