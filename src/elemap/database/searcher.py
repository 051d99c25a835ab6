"""Chooses the quickest exact way to search a database under one metric."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.metric.base import Metric, Neighbors, checked_count
from elemap.metric.scale import Scale
from elemap.metric.scan import Scan
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

if TYPE_CHECKING:
    from elemap.metric.index import Index

# From this many queries on, an index of only the chosen rows repays its building.
MANY = 1000


class Searcher:
    """Scans for the first few queries, and builds an index when more come."""

    def __init__(self, compositions: Compositions, metric: Metric, name: str) -> None:
        self._compositions, self._metric, self._name = compositions, metric, name
        self._supported = metric.supports(compositions)
        self._scan = Scan(compositions, metric) if isinstance(metric, Scale) else None
        self._index = lru_cache(maxsize=3)(self._build_index)
        self._warned = False

    def nearest(self, queries: Compositions, k: int, chosen: NDArray[np.bool_]) -> Neighbors:
        """Return the `k` closest of the `chosen` rows to each query."""
        k, among = checked_count(k), self._usable(chosen)
        if self._scan and (found := self._scan.query(queries, k, among)):
            return found
        indexed = among if len(queries) >= MANY else self._supported
        index, rows = self._index(indexed.tobytes())
        found = index.query(queries, k, None if among.sum() == len(rows) else among[rows])
        return found._replace(rows=rows[found.rows])

    def _usable(self, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        among = chosen & self._supported
        lacking = f"an element which the metric {self._metric.name} lacks"
        if chosen.any() and not among.any():
            raise InputError(f"every compound to be searched in {self._name} holds {lacking}.")
        if not self._warned and (count := np.count_nonzero(chosen != among)):
            self._warned = True
            notes.warning(f"Left out {count:,} compounds of {self._name} that hold {lacking}.")
        return among

    def _build_index(self, mask: bytes) -> tuple["Index", NDArray[np.int64]]:
        from elemap.metric.index import Index

        self._scan = None
        rows = np.flatnonzero(np.frombuffer(mask, bool))
        return Index(self._compositions[rows], self._metric), rows
