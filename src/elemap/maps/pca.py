"""The paper's PCA: classical scaling of the distances, here from landmarks, with no n × n matrix.

The landmarks are scaled exactly. Every composition is then projected from its distances to them
(Gower's formula), which gives a landmark its own position back.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from elemap.chemistry.compositions import Compositions
from elemap.metric.base import Floats, Metric
from elemap.metric.classical import classical_scaling
from elemap.metric.matrix import Matrix, cdist
from elemap.runtime.progress import progress
from elemap.runtime.threads import spans

LANDMARKS = 1000
CELLS_A_BLOCK = 2**22


@dataclass(frozen=True, eq=False)
class Projection:
    """A position is `origin` plus the squared distances to the `landmarks` times `weights`."""

    landmarks: Compositions
    weights: Floats
    origin: Floats

    def apply(self, batch: Compositions, metric: Metric) -> Floats:
        """Return the position of each composition."""
        matrix = Matrix(batch, self.landmarks, metric, "float64")
        points = np.empty((len(batch), len(self.origin)))
        blocks = spans(len(batch), CELLS_A_BLOCK // len(self.landmarks))
        for start, stop in progress(blocks, "Projecting", len(blocks)):
            squares = matrix.block(start, stop)
            squares *= squares
            # Unlike BLAS, einsum starts no threads that would spin beside the matrix's own.
            block = np.einsum("il,al->ia", squares, self.weights) + self.origin
            # The distance is not Euclidean, so an axis on which the landmarks hardly differ can
            # fling a stranger far out. None can be further from the centre than from them all.
            spent = np.cumsum(block**2, axis=1) - block**2
            reach = np.sqrt((squares.max(axis=1, keepdims=True) - spent).clip(0))
            points[start:stop] = block.clip(-reach, reach)
        steps = metric.steps / 1000
        return np.rint(points * steps) / steps + 0.0


def fit_projection(
    batch: Compositions,
    metric: Metric,
    dimensions: int,
    rng: np.random.Generator,
    count: int = LANDMARKS,
) -> Projection:
    """Return the projection onto the axes of most variance, from at most `count` landmarks."""
    landmarks = batch if len(batch) <= count else batch[_landmark_rows(batch, metric, count, rng)]
    distances = cdist(landmarks, landmarks, metric)
    with threadpool_limits(1, "blas"):  # Its rounding depends on the number of threads.
        points = classical_scaling(distances, dimensions)
    # An eigenvector's sign is arbitrary: point each axis toward its longer tail.
    points *= np.where((points**3).sum(axis=0) < 0, -1, 1)
    variances = (points**2).sum(axis=0)
    # An axis that holds only rounding error stays at 0.
    variances[variances <= 1e-9 * variances[0]] = np.inf
    weights = np.ascontiguousarray((points / variances / -2).T)
    weights -= weights.mean(axis=1, keepdims=True)
    return Projection(landmarks, weights, -(weights * (distances**2).mean(axis=0)).sum(axis=1))


def _landmark_rows(
    batch: Compositions, metric: Metric, count: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Draw half evenly and half by remoteness, so that a few outliers still shape the axes."""
    scouts = batch[rng.choice(len(batch), 8, replace=False)]
    remoteness = (cdist(scouts, batch, metric) ** 2).sum(axis=0)
    chances = remoteness + (remoteness.mean() or 1)
    return np.sort(rng.choice(len(batch), count, replace=False, p=chances / chances.sum()))
