"""A finished layout: a point for each distinct composition, and how to add more."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.identity import Keys, composition_keys, locate
from elemap.maps.entries import Entries
from elemap.maps.pca import Projection
from elemap.metric.base import Floats, Metric
from elemap.metric.index import Index

Ints = NDArray[np.int64]


@dataclass(frozen=True, eq=False, repr=False)
class Layout:
    """Point `p` stands for row `first[p]` of the entries' compositions, and for its copies.

    Points are in random order. A PCA map has a `projection`, and a UMAP map has none.
    """

    entries: Entries
    metric: Metric
    first: Ints
    points: Floats
    projection: Projection | None

    @property
    def method(self) -> str:
        return "umap" if self.projection is None else "pca"

    @cached_property
    def compositions(self) -> Compositions:
        """The composition of each point."""
        return self.entries.compositions[self.first]

    @cached_property
    def index(self) -> Index:
        return Index(self.compositions, self.metric)

    @cached_property
    def _keys(self) -> Keys:
        return composition_keys(self.compositions)

    @cached_property
    def copies(self) -> Ints:
        """The point of each of the entries' compositions."""
        return locate(composition_keys(self.entries.compositions), self._keys)

    def place(self, batch: Compositions, neighbors: int) -> Floats:
        """Return a position for each composition, which does not depend on the others."""
        known = locate(composition_keys(batch), self._keys)
        points, new = self.points[known], batch[known < 0]
        if len(new) and self.projection is not None:
            points[known < 0] = self.projection.apply(new, self.metric)
        elif len(new):
            from elemap.maps.umap import settle

            points[known < 0] = settle(self.index.query(new, neighbors - 1), self.points)
        return points
