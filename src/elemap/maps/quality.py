"""How true a map is to the distances that it stands for."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from elemap.metric.base import Floats
from elemap.metric.index import Index
from elemap.metric.matrix import paired_distances

PAIRS = 200_000
PROBES = 3000
NEIGHBORS = 15


@dataclass(frozen=True)
class Quality:
    """Both measures count each distinct composition once, and are NaN where there are too few.

    `pearson_r` correlates distances on the map with true ones, over `pairs` pairs.
    `neighbors_kept` is the share of a point's `neighbors` closest on the map that truly are among
    its closest as many.
    """

    pearson_r: float
    neighbors_kept: float
    pairs: int
    neighbors: int

    def __str__(self) -> str:
        parts = []
        if not np.isnan(self.pearson_r):
            parts.append(f"Pearson r = {self.pearson_r:.3f}")
        if not np.isnan(self.neighbors_kept):
            which = f"{self.neighbors} nearest" if self.neighbors > 1 else "nearest"
            parts.append(f"{self.neighbors_kept:.0%} of {which} neighbours kept")
        return ", ".join(parts) or "too few compositions to judge"


def measure_quality(index: Index, points: Floats) -> Quality:
    """Judge `points`, which has a row for each of the distinct compositions in `index`."""
    batch, count, rng = index.compositions, len(index), np.random.default_rng(0)
    if count < 3:
        return Quality(np.nan, np.nan, count - 1, 0)
    if count * (count - 1) // 2 <= PAIRS:
        left, right = np.triu_indices(count, 1)
    else:
        left = rng.integers(count, size=PAIRS)
        right = (left + rng.integers(1, count, size=PAIRS)) % count
    true = paired_distances(batch[left], batch[right], index.metric)
    drawn = np.linalg.norm(points[left] - points[right], axis=1)
    r = np.corrcoef(true, drawn)[0, 1] if np.ptp(true) and np.ptp(drawn) else np.nan

    # With a fixed number, any layout of a small table would keep most neighbours.
    k = int(np.clip(count // 6, 1, NEIGHBORS))
    probes = rng.choice(count, min(count, PROBES), replace=False)
    radii = index.query(batch[probes], k + 1).distances[:, -1]
    shown = np.asarray(KDTree(points, balanced_tree=False).query(points[probes], k + 1)[1])
    itself = shown == probes[:, None]
    itself[~itself.any(axis=1), -1] = True
    # Many distances tie, so a neighbour is judged by its distance and not by its rank.
    apart = paired_distances(batch[np.repeat(probes, k)], batch[shown[~itself]], index.metric)
    return Quality(float(r), float(np.mean(apart <= np.repeat(radii, k))), len(left), k)
