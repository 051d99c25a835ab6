"""Everything that a picture of a map shows, ready to draw."""

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.identity import members_of
from elemap.files.annotation import unused_name
from elemap.files.formula_column import listed
from elemap.files.serialise import as_text, unique_names
from elemap.maps import traits
from elemap.maps.clusters import NOISE
from elemap.maps.coloring import Categories, Coloring, by_column, by_commonest, by_number
from elemap.maps.entries import Entries
from elemap.maps.quality import measure_quality
from elemap.maps.tables import Rows, axis_names, fitted_rows, placed_rows
from elemap.metric.base import Floats
from elemap.metric.matrix import cdist
from elemap.runtime.errors import InputError
from elemap.runtime.notebook import Shown
from elemap.runtime.progress import notes

if TYPE_CHECKING:
    from elemap.maps.map import Map

MAPPED, PLACED, MARKED = range(3)
ROLES = ("mapped", "placed", "marked")
TRAITS = ("blocks", "electronegativity", "stoichiometry")
MAX_MARKS = 8
Ints = NDArray[np.int64]


class Link(NamedTuple):
    """The true distance between two rows of a view."""

    first: int
    second: int
    distance: float


@dataclass(frozen=True, eq=False, repr=False)
class View(Shown):
    """Mapped, placed and marked rows, in that order, as `roles` says.

    `points` has two columns; that of a one-dimensional map only spreads the points out, and has no
    name in `axes`. `table` has every column under a name of its own, and `results` lists those that
    the map made. `names` is the text of the column that labels points, where there is any.
    """

    points: Floats
    compositions: Compositions
    roles: Ints
    table: pd.DataFrame
    results: tuple[str, ...]
    names: NDArray[np.object_]
    clusters: Ints | None
    links: tuple[Link, ...]
    color: str
    title: str
    quality: str
    axes: tuple[str, ...]
    to_scale: bool
    close_up: bool

    def _headline(self) -> str:
        return f"View: {self.title}, coloured by {self.color}"

    def _main_table(self) -> pd.DataFrame:
        return self.table

    @property
    def colors(self) -> list[str]:
        """The names that `coloring` takes."""
        made = [*["cluster"] * (self.clusters is not None), *TRAITS, "none"]
        theirs = [name for name in self.table if name not in ("formula", *self.results)]
        distance = [name for name in self.results if name.startswith("nearest_distance")]
        return list(dict.fromkeys([*made, *map(str, theirs), *distance]))

    def coloring(self, name: str) -> Coloring | None:
        """Return the colouring of that name, or None for "none". A column beats a trait."""
        if name == "cluster" and self.clusters is not None:
            numbers = [str(number) for number in range(self.clusters.max() + 1)]
            return Categories("Cluster", self.clusters, numbers, "none")
        if name in self.table:
            return by_column(name, self.table[name])
        if name == "blocks":
            return Categories("Blocks", traits.blocks(self.compositions), traits.BLOCK_NAMES)
        if name == "stoichiometry":
            return by_commonest(
                "Stoichiometry", *traits.stoichiometries(self.compositions), "other"
            )
        if name == "electronegativity":
            spread = traits.electronegativity_spread(self.compositions)
            return by_number("SD of electronegativity", spread)
        return None

    def cluster_centers(self) -> dict[int, int]:
        """Return the row nearest to the middle of each cluster, where its number can stand."""
        if self.clusters is None:
            return {}
        rows, offsets = members_of(np.where(self.roles == MAPPED, self.clusters, NOISE) + 1)
        centers = {}
        for cluster, members in enumerate(np.split(rows, offsets[1:])[1:-1]):
            if len(members):
                offsets_from_middle = self.points[members] - self.points[members].mean(axis=0)
                centers[cluster] = int(members[np.argmin((offsets_from_middle**2).sum(axis=1))])
        return centers


def make_view(
    map: "Map",
    color: str | None,
    place: Entries | None,
    mark: Entries | None,
    label: str | None,
    zoom: int | None,
) -> View:
    """Join the map's rows with the new ones. `Map.view` describes the arguments."""
    layout, clustering = map.layout, map.clustering
    if mark is not None and len(mark.compositions) > MAX_MARKS:
        raise InputError(f"mark at most {MAX_MARKS} formulas. Any number can be placed.")
    parts = {MAPPED: fitted_rows(layout, clustering)}
    for role, entries in ((PLACED, place), (MARKED, mark)):
        if entries is not None and len(entries.compositions):
            parts[role] = placed_rows(layout, clustering, entries, map.neighbors)
    points = np.concatenate([part.points for part in parts.values()])
    roles = np.repeat(list(parts), [len(part.points) for part in parts.values()])
    table, results = _joined(list(parts.values()), roles)
    batch = Compositions.concatenate([part.entries.compositions for part in parts.values()])
    batch.labels = table["formula"].to_numpy(object)
    title, clusters = map.description, None
    if clustering is not None:
        clusters = np.concatenate([part.more["cluster"] for part in parts.values()])
    if zoom is not None:
        if clustering is None or clusters is None or not 0 <= zoom < len(clustering.reach):
            count = 0 if clustering is None else len(clustering.reach)
            raise InputError(f"there is no cluster {zoom}. The map has {count}, numbered from 0.")
        shown = clusters == zoom
        if len(outside := batch[~shown & (roles != MAPPED)]):
            named = ", ".join(outside.formulas[:5]) + ", ..." * (len(outside) > 5)
            notes.warning(f"Not drawn, as outside cluster {zoom}: {named} ({len(outside):,}).")
        points, roles, table, batch = points[shown], roles[shown], table[shown], batch[shown]
        title = f"Cluster {zoom}: {np.sum(clustering.labels == zoom):,} in a {title}"
        clusters = None

    marked = np.flatnonzero(roles == MARKED)
    distances = cdist(batch[marked], batch[marked], layout.metric) if len(marked) else np.empty(0)
    pairs = combinations(range(len(marked)), 2)
    names = np.full(len(roles), None, object)
    if label is not None:
        names = as_text(table[_chosen(label, list(table), "label")]).to_numpy(zero_copy_only=False)
    quality = str(map.quality)
    if map.dimensions == 1:
        points = np.column_stack([points, np.random.default_rng(0).random(len(points))])
        quality += ". Heights are random"
    if map.dimensions > 2:
        drawn = measure_quality(layout.index, layout.points[:, :2])
        quality = f"First 2 of {map.dimensions} axes: {drawn}"
    if color is None:
        binary = layout.compositions.sizes.max() <= 2
        usual = "cluster" if clusters is not None else "blocks" if binary else "electronegativity"
        color = usual if zoom is None else "stoichiometry"
    choices = [*["cluster"] * (clusters is not None), *TRAITS, "none", *table]
    axis = "PC" if layout.method == "pca" else "UMAP"
    return View(
        points=points[:, :2],
        compositions=batch,
        roles=roles,
        table=table.reset_index(drop=True),
        results=results,
        names=names,
        clusters=clusters,
        links=tuple(Link(int(marked[i]), int(marked[j]), float(distances[i, j])) for i, j in pairs),
        color=_chosen(color, choices, "colour"),
        title=title,
        quality=quality,
        axes=tuple(f"{axis} {number}" for number in (1, 2)[: map.dimensions]),
        to_scale=layout.method == "pca",
        close_up=zoom is not None,
    )


def _chosen(name: str, choices: list[Any], purpose: str) -> str:
    """Return the choice of that name, forgiving letter case and stray spaces."""
    name = str(name)  # A DataFrame's column may be named by a number.
    alike = [choice for choice in choices if choice.strip().lower() == name.strip().lower()]
    if name not in choices and len(alike) != 1:
        raise InputError(f"cannot {purpose} by {name!r}. Choose from {listed(choices)}.")
    return name if name in choices else str(alike[0])


def _joined(parts: list[Rows], roles: Ints) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Return one table with `formula` first, and the names of the columns that the map made."""
    axes = axis_names(parts[0].points.shape[1])
    ours = pd.concat([part.columns(axes) for part in parts], ignore_index=True)
    if len(parts) > 1:
        ours["role"] = np.array(ROLES, object)[roles]
    theirs = pd.concat([_own_columns(part) for part in parts], ignore_index=True)
    taken = [*theirs.columns, *ours.columns]
    made = {
        name: unused_name(f"map_{name}" if name in axes else name, taken)
        if name in theirs
        else name
        for name in map(str, ours.columns[1:])
    }
    frames = [ours[["formula"]], theirs, ours.iloc[:, 1:].rename(columns=made)]
    return pd.concat(frames, axis=1), tuple(made.values())


def _own_columns(part: Rows) -> pd.DataFrame:
    """Return the user's columns, less one that only repeats the formula."""
    entries = part.entries
    if entries.columns is None:
        return pd.DataFrame(index=range(len(part.points)))
    frame = entries.columns[entries.usable]
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    frame = frame.set_axis(unique_names(frame.columns), axis=1)
    if "formula" not in frame:
        return frame
    repeats = frame["formula"].to_numpy(object, na_value="") == entries.formulas
    if repeats.all():
        return frame.drop(columns="formula")
    frame = frame.assign(formula=frame["formula"].mask(repeats))
    return frame.rename(columns={"formula": unused_name("as written", list(frame))})
