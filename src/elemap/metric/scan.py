"""Exact neighbour search without Numba, for so few queries that loading it would take longest."""

from bisect import insort
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.composition import Composition
from elemap.chemistry.compositions import Compositions
from elemap.metric.base import Neighbors
from elemap.metric.scale import Scale

STRETCHES = 8
# Work is counted in distances. Loading the index's kernels takes about as long as this many,
ALLOWANCE = 30_000
# and one takes as long as bounding this many rows.
ROWS_A_DISTANCE = 1000


class Scan:
    """Bounds every row of a batch for each query, and measures only those that could be nearest."""

    def __init__(self, compositions: Compositions, scale: Scale) -> None:
        self._compositions, self._scale = compositions, scale
        self._allowance = ALLOWANCE

    def query(self, queries: Compositions, k: int, among: NDArray[np.bool_]) -> Neighbors | None:
        """Return what `Index.query` would, or None once an index would have been quicker."""
        k = min(k, int(np.count_nonzero(among)))
        self._allowance -= len(queries) * (k + len(among) // ROWS_A_DISTANCE + 5)
        if self._allowance < 0:
            return None
        self._scale.check(queries)
        found = Neighbors(np.empty((len(queries), k)), np.empty((len(queries), k), np.int64))
        if not k:
            return found
        barred = np.where(among, np.float32(0), np.float32(np.inf))
        for place, sketch in enumerate(self._sketch(queries).T):
            bounds = barred.copy()
            for ours, theirs in zip(sketch, self._sketches, strict=True):
                bounds += np.abs(theirs - ours)
            if not (best := self._nearest(queries[place], k, bounds)):
                return None
            found.distances[place], found.rows[place] = zip(*best, strict=True)
        return found

    def _nearest(
        self, query: Composition, k: int, bounds: NDArray[np.float32]
    ) -> list[tuple[float, int]] | None:
        def measured(row: int) -> tuple[float, int]:
            return self._scale.distance(query, self._compositions[row]), row

        first = np.argpartition(bounds, k - 1)[:k]
        best = sorted(map(measured, first.tolist()))
        bounds[first] = np.inf
        slack = 1e-5 * self._scale.diameter  # For float32 rounding in the bounds.
        rest = np.flatnonzero(bounds <= best[-1][0] + slack)
        for row in rest[np.argsort(bounds[rest])].tolist():
            if bounds[row] > best[-1][0] + slack:
                break
            self._allowance -= 1
            if self._allowance < 0:
                return None
            insort(best, measured(row))
            best.pop()
        return best

    @cached_property
    def _sketches(self) -> NDArray[np.float32]:
        return self._sketch(self._compositions)

    def _sketch(self, batch: Compositions) -> NDArray[np.float32]:
        """Return, for each stretch of the scale, how far along it each row's mean atom has come.

        A plan must move at least the difference within each stretch, so their L1 distance never
        exceeds the true one.
        """
        positions = np.nan_to_num(self._scale.positions)
        elements = batch.elements.astype(np.intp)
        ends = np.linspace(0, self._scale.diameter, STRETCHES + 1)
        along = (positions.clip(low, high)[elements] - low for low, high in pairwise(ends))
        return np.array([batch.row_sums(each * batch.fractions) for each in along], np.float32)
