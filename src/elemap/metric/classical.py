"""Classical scaling: coordinates whose straight-line distances come close to given ones."""

import numpy as np

from elemap.metric.base import Floats


def classical_scaling(distances: Floats, dimensions: int) -> Floats:
    """Return a point for each row of a square matrix, with the axes of most variance first."""
    squares = distances**2
    means = squares.mean(axis=0)
    values, axes = np.linalg.eigh((means + means[:, None] - means.mean() - squares) / 2)
    points = (axes * np.sqrt(values.clip(0)))[:, ::-1][:, :dimensions]
    return np.pad(points, ((0, 0), (0, dimensions - points.shape[1])))
