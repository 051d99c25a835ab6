"""The rows of a map as a table: the user's columns, then ours."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.files.annotation import beside
from elemap.maps.clusters import Clustering
from elemap.maps.entries import Entries
from elemap.maps.layout import Layout
from elemap.metric.base import Floats
from elemap.runtime.progress import notes


@dataclass(frozen=True, eq=False)
class Rows:
    """Entries, with a point and any `more` values for each of their compositions."""

    entries: Entries
    points: Floats
    more: dict[str, NDArray[Any]]

    def table(self) -> pd.DataFrame:
        """Return every row. Those that could not be mapped have a `map_note` and no values."""
        entries, theirs = self.entries, self.entries.columns
        axes = axis_names(self.points.shape[1])
        # Tables of solid solutions often have an x of their own.
        if theirs is not None and theirs.columns.isin(axes).any():
            axes = [f"map_{axis}" for axis in axes]
            notes.info("The table has coordinate names already, so ours are %s.", ", ".join(axes))
        ours = self.columns(axes)
        if entries.has_formula:
            ours = ours.drop(columns="formula")
        ours = ours.set_axis(np.flatnonzero(entries.usable)).reindex(range(len(entries.usable)))
        if entries.faults:
            ours["map_note"] = pd.Series(entries.faults)
        return ours if theirs is None else beside(theirs, ours)

    def columns(self, axes: list[str]) -> pd.DataFrame:
        """Return our own columns, for the compositions alone."""
        coordinates = dict(zip(axes, self.points.T, strict=True))
        frame = pd.DataFrame({"formula": self.entries.formulas, **coordinates, **self.more})
        return frame.astype({"cluster": "Int64"}) if "cluster" in frame else frame


def axis_names(dimensions: int) -> list[str]:
    return [*"xyz", *(f"axis_{number}" for number in range(4, dimensions + 1))][:dimensions]


def fitted_rows(layout: Layout, clustering: Clustering | None) -> Rows:
    more = {} if clustering is None else {"cluster": clustering.labels[layout.copies]}
    return Rows(layout.entries, layout.points[layout.copies], more)


def placed_rows(
    layout: Layout, clustering: Clustering | None, entries: Entries, neighbors: int
) -> Rows:
    points = layout.place(entries.compositions, neighbors)
    more: dict[str, NDArray[Any]] = {}
    if clustering is not None:
        more["cluster"] = clustering.assign(points, layout.points)
    distances, rows = layout.index.query(entries.compositions, 1)
    more["nearest"] = layout.entries.formulas[layout.first[rows[:, 0]]]
    more["nearest_distance"] = distances[:, 0]
    return Rows(entries, points, more)
