"""Joins a table of compositions to the closest compounds of a database."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.identity import Keys, system_keys
from elemap.files.annotation import beside, unused_name
from elemap.files.formulas import read_formula_table
from elemap.metric.base import Metric
from elemap.metric.catalog import DEFAULT_METRIC, MetricLike, as_metric
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

if TYPE_CHECKING:
    from elemap.database.database import Database

KINDS = ("exact", "same elements", "substituted", "none", "unreadable")
SHOWN_FAULTS = 5
Ints = NDArray[np.int64]


def match(
    database: "Database",
    table: Any,
    max_distance: float = 1.0,
    *,
    metric: MetricLike = DEFAULT_METRIC,
    experimental: bool = False,
    carry: str | Sequence[str] = (),
    **reading: Any,
) -> pd.DataFrame:
    """Return the user's columns, then each row's match and runner-up.

    Beyond `max_distance` there is no match, and the closest compound is the runner-up.
    `experimental` ignores compounds that are only computed. `carry` names database columns to add,
    or is "all". `reading` goes to `read_formula_table`. The result's `attrs["kinds"]` counts the
    rows of each kind, and its other `attrs` give the place of the formulas and the added columns.
    """
    if not max_distance >= 0:
        raise InputError(f"the largest distance must be 0 or more, not {max_distance}.")
    chosen, carried = as_metric(metric), _carried(database, carry)
    found = read_formula_table(table, **reading).limited_to(chosen.supports, chosen.lacks)
    places, batch = np.flatnonzero(found.reading.readable), found.reading.compositions
    faults = {row: str(error) for row, error in found.reading.errors.items()}

    count = len(found.frame)
    rows, distances = np.full((count, 2), -1), np.full((count, 2), np.nan)
    kinds = np.full(count, KINDS.index("unreadable"))
    candidates = database.rows(experimental=experimental)
    systems = system_keys(database.compositions)
    rows[places], distances[places], kinds[places] = _pair_up(
        database, systems, candidates, batch, chosen, max_distance
    )
    remarks = np.full(count, None, object)
    for row, remark in (found.reading.notes | faults).items():
        remarks[row] = remark
    computed = (kinds == KINDS.index("exact")) & (rows[:, 0] >= database.experimental_count)
    for row, formula in _reported_forms(database, systems, np.flatnonzero(computed), rows[:, 0]):
        remarks[row] = "; ".join(filter(None, [remarks[row], f"reported as {formula}"]))

    best = database.compounds_at(rows[:, 0], ["formula", "status", "id", *carried])
    ours = {
        "match": best["formula"],
        "match_distance": distances[:, 0],
        "match_kind": pd.Series(KINDS).take(kinds).array,
        "match_status": best["status"],
        "match_id": best["id"],
        "runner_up": database.compounds_at(rows[:, 1], ["formula"])["formula"],
        "runner_up_distance": distances[:, 1],
        "match_note": remarks,
    }
    for name in carried:
        ours[unused_name(f"match_{name}", list(ours))] = best[name]
    result = beside(found.frame, pd.DataFrame(ours))
    result.attrs["formula_column"] = found.position
    result.attrs["added"] = list(result.columns[found.frame.shape[1] :])
    result.attrs["kinds"] = dict(
        zip(KINDS, np.bincount(kinds, minlength=len(KINDS)).tolist(), strict=True)
    )
    for row in sorted(faults)[:SHOWN_FAULTS]:
        notes.info("%s: %s", found.where(row), faults[row])
    return result


def _carried(database: "Database", carry: str | Sequence[str]) -> list[str]:
    names = [carry] if isinstance(carry, str) else list(carry)
    if names == ["all"]:
        names = database.columns
    for name in names:
        if name not in database.columns:
            raise InputError(
                f"{database.name} has no column {name!r}. It has {', '.join(database.columns)}."
            )
    return [name for name in dict.fromkeys(names) if name not in ("formula", "status", "id")]


def _reported_forms(
    database: "Database", systems: Keys, places: Ints, rows: Ints
) -> Iterable[tuple[int, str]]:
    """Give those of `places` whose compounds have an experimental refined form, and its formula."""
    known = database.experimental_count
    places = places[np.isin(systems[rows[places]], systems[:known])]
    if not len(places):  # Spares loading a kernel.
        return []
    forms = database.locate_refined(database.compositions[rows[places]])
    reported = (forms >= 0) & (forms < known)
    formulas = database.compounds_at(forms[reported], ["formula"])["formula"]
    return zip(places[reported].tolist(), formulas, strict=True)


def _pair_up(
    database: "Database",
    systems: Keys,
    candidates: Ints,
    batch: Compositions,
    metric: Metric,
    max_distance: float,
) -> tuple[Ints, NDArray[np.float64], Ints]:
    """Return the rows and distances of the match and the runner-up, and the kind of match."""
    nearest = database.nearest(batch, 2, rows=candidates, metric=metric)
    rows, distances = np.full((len(batch), 2), -1), np.full((len(batch), 2), np.inf)
    rows[:, : nearest.rows.shape[1]] = nearest.rows
    distances[:, : nearest.rows.shape[1]] = nearest.distances

    # Where a scale gives two elements one position, other compounds are at distance 0 too.
    equal = database.locate(batch)
    exact = np.isin(equal, candidates)
    too_far = ~exact & ((distances[:, 0] > max_distance) | (rows[:, 0] < 0))
    demoted = too_far | (exact & (rows[:, 0] != equal))
    rows[demoted, 1], distances[demoted, 1] = rows[demoted, 0], distances[demoted, 0]
    rows[exact, 0], distances[exact, 0] = equal[exact], 0
    rows[too_far, 0] = -1
    distances[rows < 0] = np.nan

    same_elements = systems[rows[:, 0]] == system_keys(batch)
    kinds = np.select(
        [exact, too_far, same_elements],
        [KINDS.index(kind) for kind in ("exact", "none", "same elements")],
        KINDS.index("substituted"),
    )
    return rows, distances, kinds
