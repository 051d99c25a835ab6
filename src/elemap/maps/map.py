"""Maps of chemical space."""

import os
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.identity import composition_keys, scramble
from elemap.maps.clusters import Clustering, find_clusters
from elemap.maps.entries import Entries, entries_of
from elemap.maps.layout import Layout
from elemap.maps.pca import LANDMARKS, fit_projection
from elemap.maps.quality import Quality, measure_quality
from elemap.metric.base import Floats
from elemap.metric.catalog import DEFAULT_METRIC, MetricLike, as_metric
from elemap.metric.index import Index
from elemap.runtime.errors import InputError
from elemap.runtime.notebook import Shown

if TYPE_CHECKING:
    import pandas as pd

    from elemap.maps.view import View

# Up to this many compositions, PCA keeps as many neighbours as UMAP does, and distances too.
FEW = 100
MAX_NEIGHBORS = 200
SETTINGS = ("method", "dimensions", "neighbors", "min_dist", "seed")


class Map(Shown):
    """Lays compositions out so that those close in element mover's distance are close together.

    `method` is "umap", which draws families apart, "pca", on which a ruler reads distances, or
    "auto": PCA for up to 100 distinct compositions and UMAP for more. `neighbors` and `min_dist`
    are UMAP's. The same compositions and `seed` give the same map, in whatever order they come.

    >>> import elemap as em
    >>> salts = em.Map(method="pca", dimensions=1).fit(["NaCl", "KCl", "CsCl", "Na2Cl2"])
    >>> salts.coordinates.round(2).tolist()
    [[-0.67], [-0.17], [0.83], [-0.67]]
    >>> salts.transform("RbCl").round(2).tolist()
    [[0.33]]
    """

    def __init__(
        self,
        method: str = "auto",
        dimensions: int = 2,
        *,
        metric: MetricLike = DEFAULT_METRIC,
        neighbors: int = 15,
        min_dist: float = 0.1,
        seed: int = 0,
    ) -> None:
        if method not in ("auto", "umap", "pca"):
            raise InputError(f"there is no method {method!r}. Choose from auto, umap, pca.")
        if not 0 <= min_dist <= 1:
            raise InputError(f"the least distance must be from 0 to 1, not {min_dist}.")
        self.method = method
        self.dimensions = _whole(dimensions, "the number of dimensions", 1, LANDMARKS)
        self.metric = as_metric(metric)
        self.neighbors = _whole(neighbors, "the number of neighbours", 2, MAX_NEIGHBORS)
        self.min_dist = float(min_dist)
        self.seed = _whole(seed, "the seed", 0, 2**63)
        self._layout: Layout | None = None
        self._quality: Quality | None = None
        self.clustering: Clustering | None = None

    def _headline(self) -> str:
        if self._layout is None:
            return f"Map, not yet fitted: {self.method}, {self.metric.name}"
        return f"Map: {self.description}"

    def _main_table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame() if self._layout is None else self.table()

    def fit(self, source: Any, **options: Any) -> Self:
        """Lay out formulas, a table (a DataFrame or a path) or a `Database`, and return the map.

        A table keeps its columns, and its unreadable rows their place; `options` are those of
        `read_formula_table`. A database gives its experimental, inorganic compounds, or all with
        `everything=True`; other `options` are the filters of `Database.rows`.
        """
        entries = entries_of(source, self.metric, **options)
        if not len(entries.compositions):
            cause = f": {entries.faults[min(entries.faults)]}" if entries.faults else "."
            raise InputError(f"there are no compositions to map{cause}")
        # Sorting by hash drops copies, shuffles, and forgets the order of the rows.
        keys = scramble(composition_keys(entries.compositions) + np.uint64(self.seed))
        first = np.unique(keys, return_index=True)[1]
        batch, rng = entries.compositions[first], np.random.default_rng(self.seed)
        projection = None
        if self.method == "pca" or (self.method == "auto" and len(batch) <= FEW):
            projection = fit_projection(batch, self.metric, self.dimensions, rng)
            points = projection.apply(batch, self.metric)
        else:
            from elemap.maps.umap import lay_out

            index = Index(batch, self.metric)
            points = lay_out(index, self.dimensions, self.neighbors, self.min_dist, rng)
        self._layout = Layout(entries, self.metric, first, points, projection)
        self._quality = self.clustering = None
        return self

    def fit_transform(self, source: Any, **options: Any) -> Floats:
        """Fit, and return the `coordinates`."""
        return self.fit(source, **options).coordinates

    @property
    def layout(self) -> Layout:
        if self._layout is None:
            raise InputError("the map is empty. Call fit first.")
        return self._layout

    @property
    def description(self) -> str:
        layout = self.layout
        count = f"{len(layout.points):,} composition{'s' * (len(layout.points) > 1)}"
        return f"{layout.method.upper()} of {count} ({self.metric.name})"

    @property
    def coordinates(self) -> Floats:
        """A row for each row that was fitted. Copies coincide, and unreadable rows are NaN."""
        return self.layout.entries.spread(self.layout.points[self.layout.copies])

    @property
    def quality(self) -> Quality:
        """How true the map is: `.pearson_r` and `.neighbors_kept`."""
        if self._quality is None:
            self._quality = measure_quality(self.layout.index, self.layout.points)
        return self._quality

    def transform(self, source: Any, **options: Any) -> Floats:
        """Return coordinates for new formulas, or for whatever `fit` takes. The map stays put."""
        entries = entries_of(source, self.metric, **options)
        return entries.spread(self.layout.place(entries.compositions, self.neighbors))

    def cluster(
        self, method: str = "dbscan", *, radius: float | None = None, min_size: int | None = None
    ) -> NDArray[np.int64]:
        """Find clusters by "dbscan" or "hdbscan", keep them, and return that of each row.

        Cluster 0 has the most distinct compositions, and -1 is none. `radius` is DBSCAN's eps, in
        the map's units, and `min_size` its min_samples or HDBSCAN's min_cluster_size.
        """
        self.clustering = find_clusters(self.layout.points, method, radius, min_size)
        return self.layout.entries.spread(self.clustering.labels[self.layout.copies], -1)

    def summary(self) -> "pd.DataFrame":
        """Describe each cluster: size, central formula, common elements, stoichiometry, blocks."""
        from elemap.maps.summary import summarise

        if self.clustering is None:
            raise InputError("the map has no clusters yet. Call cluster first.")
        return summarise(self.layout, self.clustering)

    def table(self) -> "pd.DataFrame":
        """Return the fitted rows: their own columns, then formula, coordinates and any cluster."""
        from elemap.maps.tables import fitted_rows

        return fitted_rows(self.layout, self.clustering).table()

    def place(self, source: Any, **options: Any) -> "pd.DataFrame":
        """Return a `table` of new rows, with the mapped compound that truly is nearest to each.

        >>> import elemap as em
        >>> salts = em.Map().fit(["NaCl", "KCl", "MgO"])
        >>> salts.place(["KBr"])[["formula", "nearest", "nearest_distance"]]
          formula nearest  nearest_distance
        0     KBr     KCl               0.5
        """
        from elemap.maps.tables import placed_rows

        entries = entries_of(source, self.metric, **options)
        return placed_rows(self.layout, self.clustering, entries, self.neighbors).table()

    def view(
        self,
        *,
        color: str | None = None,
        place: Any = None,
        mark: Any = None,
        label: str | None = None,
        zoom: int | None = None,
    ) -> "View":
        """Return what `plots.map` and `plots.map_page` draw.

        `color` is "blocks", "electronegativity", "stoichiometry", "cluster", "none" or a
        column. `place` is drawn on top; so is `mark`, with the true distance of each pair. `label`
        is a column that names points in place of their formulas. `zoom` shows one cluster.
        """
        from elemap.maps.view import make_view

        def gathered(source: Any) -> Entries | None:
            return None if source is None else entries_of(source, self.metric)

        return make_view(self, color, gathered(place), gathered(mark), label, zoom)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the map with its columns, metric and clusters, whole or not at all."""
        from elemap.maps import storage

        settings = {name: getattr(self, name) for name in SETTINGS}
        storage.write(path, settings, self.layout, self.clustering)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Return the map that `save` wrote. The file holds only data, so loading runs no code."""
        from elemap.maps import storage

        settings, layout, clustering = storage.read(path, SETTINGS)
        loaded = cls(**settings, metric=layout.metric)
        loaded._layout, loaded.clustering = layout, clustering
        return loaded


def _whole(value: Any, what: str, least: int, most: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{what} must be a whole number from {least} to {most:,}, not {value}.")
    return int(value)
