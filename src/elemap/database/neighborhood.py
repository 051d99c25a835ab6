"""Lays a query's nearest compounds out around it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.chemistry.coercion import as_composition
from elemap.chemistry.compositions import Compositions
from elemap.metric.base import Floats, Metric
from elemap.metric.classical import classical_scaling
from elemap.metric.matrix import cdist
from elemap.runtime.errors import InputError
from elemap.runtime.notebook import Shown

if TYPE_CHECKING:
    from elemap.database.database import Database

MOST_NEIGHBORS = 40


@dataclass(frozen=True, eq=False, repr=False)
class Neighborhood(Shown):
    """A query at the origin, and its `neighbors`: `formula`, `status`, `distance`, `x` and `y`.

    Each lies at its exact distance from the query. Distances between neighbours are approximate.
    """

    query: str
    metric: str
    neighbors: pd.DataFrame

    def _headline(self) -> str:
        return f"Neighborhood of {self.query}: {len(self.neighbors)} compounds by {self.metric}"

    def _main_table(self) -> pd.DataFrame:
        return self.neighbors


def neighborhood(
    database: "Database", query: Any, k: int, metric: Metric, rows: NDArray[np.int64]
) -> Neighborhood:
    """Return the `k` of `rows` that are closest to `query`, with their places."""
    if k > MOST_NEIGHBORS:
        raise InputError(f"a figure has room for {MOST_NEIGHBORS} neighbours, not {k}. Lower -k.")
    centre = Compositions([as_composition(query)])
    (distances,), (found,) = database.nearest(centre, k, rows=rows, metric=metric)
    together = Compositions.concatenate([centre, database.compositions[found]])
    points = _around_first(cdist(together, together, metric))
    neighbors = database.compounds_at(found, ["formula", "status"])
    placed = neighbors.assign(distance=distances, x=points[:, 0], y=points[:, 1])
    return Neighborhood(centre.formulas[0], metric.name, placed)


def _around_first(distances: Floats) -> Floats:
    """Place the others on their circles round the first, by majorising the stress between them."""
    radii, between = distances[0, 1:, None], distances[1:, 1:]
    start = classical_scaling(distances, 2)
    # The nudge gives a direction to points that start on the centre, or on one line.
    points = (
        start[1:] - start[0] + np.random.default_rng(0).normal(size=(len(radii), 2)) * radii / 9
    )
    for _ in range(200):
        points = radii * _unit(points)
        pulls = points + between[:, :, None] * _unit(points[:, None] - points)
        points = pulls.sum(axis=1)
    placed: Floats = radii * _unit(points)
    return placed


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-300)
    return unit
