"""Clusters of the points of a map, by DBSCAN or HDBSCAN."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans, vq
from scipy.spatial import KDTree

from elemap.metric.base import Floats
from elemap.runtime.errors import InputError
from elemap.runtime.notebook import Shown

if TYPE_CHECKING:
    import pandas as pd

METHODS = ("dbscan", "hdbscan")
NOISE = -1
SAMPLE = 15_000  # Both methods can take time or memory that grows with the square of this.
JUDGED = 1500  # Points that a silhouette is taken over.
CROWD = 1000  # Neighbours a point.
# Of more than so many points, a cluster with this share of those clustered says nothing.
MANY, GIANT = 100, 0.8
Ints = NDArray[np.int64]


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Shown):
    """A cluster for each point, from 0 for the largest, or `NOISE`.

    A new point joins the cluster of its nearest point, if that is within the cluster's `reach`.
    `settings` says in words how the clusters were found.
    """

    labels: Ints
    reach: Floats
    settings: str

    @property
    def description(self) -> str:
        share = np.mean(self.labels != NOISE)
        return f"Clusters: {len(self.reach):,}, holding {share:.0%} ({self.settings})"

    def _headline(self) -> str:
        return self.description

    def _main_table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.Series(self.labels, name="cluster").value_counts().sort_index().to_frame("size")

    def assign(self, new: Floats, points: Floats) -> Ints:
        """Return the cluster of each `new` point, given the `points` that `labels` belongs to."""
        gaps, nearest = KDTree(points, balanced_tree=False).query(new)
        labels = self.labels[nearest]
        return np.where(gaps <= np.append(self.reach, 0)[labels], labels, NOISE)


def find_clusters(
    points: Floats, method: str = "dbscan", radius: float | None = None, min_size: int | None = None
) -> Clustering:
    """Cluster `points`, which must be in random order. Beyond `SAMPLE`, the rest are assigned."""
    if method not in METHODS:
        raise InputError(f"there is no cluster method {method!r}. Choose dbscan or hdbscan.")
    if radius is not None and (method != "dbscan" or not 0 < radius < np.inf):
        raise InputError("a cluster radius is a number above 0, and only DBSCAN takes one.")
    if min_size is not None and min_size < 2:
        raise InputError(f"the least size of a cluster must be 2 or more, not {min_size}.")
    sample = points[:SAMPLE]
    share = len(sample) / len(points)
    usual = max(round(np.sqrt(len(sample)) / 2), 3 if len(sample) > 8 else 2)
    least = usual if min_size is None else max(2, round(min_size * share))
    if len(sample) < least:
        return Clustering(np.full(len(points), NOISE), np.empty(0), method.upper())

    crowd = least if method == "dbscan" else min(least, usual)
    cores = np.ravel(KDTree(sample).query(sample, [crowd])[0])
    remark = ""
    if method == "dbscan":
        ladder = [radius] if radius else _ladder(sample, cores)
        chosen = radius or max(ladder, key=lambda rung: _score(sample, rung, least))
        labels = _dbscan(sample, chosen, least)
        if radius is None and _fills_the_map(sample, labels):
            # A small radius would only shed noise and crumbs from its edge.
            chosen = ladder[0]
            labels, regions = _cut_largest(sample, _dbscan(sample, chosen, least))
            remark = f"; the largest has no gaps, so k-means cut it into {regions}"
        reach = np.full(labels.max() + 1, float(chosen))
        settings = f"DBSCAN, radius {chosen:g}"
    else:
        from sklearn.cluster import HDBSCAN

        if min_size is None and len(sample) > 100:
            least *= 2
        labels = HDBSCAN(least, crowd, copy=True).fit_predict(sample)
        reach = np.array([cores[labels == label].max() for label in range(labels.max() + 1)])
        settings = "HDBSCAN"
    rest = Clustering(labels, reach, settings).assign(points[SAMPLE:], sample)
    labels = np.concatenate([labels, rest])
    order = np.argsort(-np.bincount(labels[labels != NOISE], minlength=len(reach)), kind="stable")
    return Clustering(
        np.append(np.argsort(order), NOISE)[labels],
        reach[order],
        f"{settings}, least size {min_size or round(least / share)}{remark}",
    )


def _dbscan(points: Floats, radius: float, least: int) -> Ints:
    from sklearn.cluster import DBSCAN

    first = copies = np.arange(len(points))
    if KDTree(points).count_neighbors(KDTree(points[:100]), radius) > 100 * CROWD:
        # DBSCAN holds every neighbourhood in memory, so dense clumps become weighted points.
        cells = np.floor(points * (20 / radius))
        _, first, copies = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    clusterer = DBSCAN(radius, min_samples=least)
    labels: Ints = clusterer.fit_predict(points[first], sample_weight=np.bincount(copies.ravel()))
    return labels[copies.ravel()]


def _ladder(points: Floats, cores: Floats) -> list[float]:
    """Return the radii to try, widest first. They are rounded, so a reported one can be reused."""
    spread = np.sqrt(points.var(axis=0).sum()) or 1
    # A lab's doping series are far denser than the gaps within one family, so the ladder also
    # follows the spacing that the points would have if they were spread evenly.
    spacing = spread / np.sqrt(len(points))
    low, high = np.maximum(np.quantile(cores, [0.7, 0.97]), [spacing, 6 * spacing])
    return [float(f"{radius:.3g}") for radius in np.geomspace(high, low, 10)]


def _score(points: Floats, radius: float, least: int) -> float:
    """Say how well the clusters of this radius are set apart.

    The silhouette alone rewards shedding points as noise, and one giant with a crumb beside it. So
    it is weighted by the share that is clustered and, up to a point, by the chance that two points
    are in different clusters.
    """
    from sklearn.metrics import silhouette_samples

    labels = _dbscan(points, radius, least)[:JUDGED]
    kept = labels != NOISE
    sizes = np.unique(labels[kept], return_counts=True)[1]
    if not 1 < len(sizes) < kept.sum():
        return 0
    widths = silhouette_samples(points[:JUDGED][kept], labels[kept])
    # The credit is full at 2 or 3 even clusters for 30 points, and at 10 for 10,000.
    parted = 1 - max(len(points) ** -0.25, np.sum((sizes / sizes.sum()) ** 2))
    return float((1 + widths.mean()) * parted * kept.mean() ** 3)


def _largest(labels: Ints) -> NDArray[np.bool_]:
    return np.asarray(labels == np.bincount(labels[labels != NOISE], minlength=1).argmax())


def _fills_the_map(points: Floats, labels: Ints) -> bool:
    """A tight family that merely outnumbers the others is a true cluster, and does not count."""
    inside, clustered = points[_largest(labels)], points[labels != NOISE]
    return bool(
        len(points) > MANY
        and len(inside) > GIANT * len(clustered)
        and inside.var(axis=0).sum() > clustered.var(axis=0).sum() / 2
    )


def _cut_largest(points: Floats, labels: Ints) -> tuple[Ints, int]:
    """Return the labels with the largest cluster cut into compact regions, and their number."""
    inside = _largest(labels)
    count = round(inside.sum() ** 0.25)
    regions = vq(points[inside], kmeans(points[inside], count, iter=3, seed=0)[0])[0]
    labels = labels.copy()
    labels[inside] = np.where(regions > 0, labels.max() + regions, labels[inside])
    return labels, int(regions.max()) + 1
