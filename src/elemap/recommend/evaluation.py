"""Measures a recommender: how many of its best candidates are real compounds it has not seen?"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.identity import composition_keys, distinct, locate, scramble, system_keys
from elemap.chemistry.properties import has_properties
from elemap.chemistry.stoichiometry import reduced
from elemap.database.database import Database
from elemap.database.refined import RefinedForms
from elemap.recommend.models.known import TOLERANCE
from elemap.recommend.names import DEFAULT_MODEL, TOPS
from elemap.recommend.questions import Rule, named_space
from elemap.recommend.recommender import Recommender
from elemap.runtime.errors import InputError
from elemap.runtime.notebook import Shown
from elemap.runtime.progress import notes

Mask = NDArray[np.bool_]
BAND_EDGES = (1, 0.5, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 0)


@dataclass(frozen=True, repr=False)
class Evaluation(Shown):
    """`targets` of the `candidates` are real compounds that training did not see.

    `table` has a row for each model and seed, and one for random sampling. `rankings` has each
    run's best candidates: `model, seed, rank, formula, score, found`.
    """

    table: pd.DataFrame
    rankings: pd.DataFrame
    candidates: int
    targets: int

    def _headline(self) -> str:
        return f"Evaluation: {self.targets:,} to find among {self.candidates:,} candidates"

    def _main_table(self) -> pd.DataFrame:
        return self.table

    @property
    def bands(self) -> pd.DataFrame:
        """Count each model's ranked candidates by score, over all seeds, and the share found."""
        rows = []
        for model, runs in self.rankings.groupby("model", sort=False):
            # A band that the end of a ranking cuts short would flatter the model.
            whole = runs["rank"].max() == self.candidates
            reached = 0 if whole else runs.groupby("seed")["score"].min().max()
            for high, low in pairwise(BAND_EDGES):
                inside = runs["found"][runs["score"].between(low, high, "right")]
                if low >= reached and len(inside):
                    rows.append((model, low, high, len(inside), inside.sum(), inside.mean()))
        names = ["model", "score_above", "up_to", "candidates", "found", "hit_rate"]
        return pd.DataFrame(rows, columns=names)


def evaluate(
    database: Database,
    against: Database | None = None,
    *,
    since: int | None = None,
    hide_systems: float | None = None,
    models: Sequence[str] = (DEFAULT_MODEL,),
    seeds: Sequence[int] = (0,),
    tops: Sequence[int] = TOPS,
    space: str = "pseudo-binary",
    scheduler: str | None = None,
    **rule: Any,
) -> Evaluation:
    """Train on `database`, rank `space`, and count the experimental compounds of `against`.

    `since` hides from training the compounds first reported in that year or later, and
    `hide_systems` that share of the chemical systems. Only hidden compounds then count: those of
    `against`, or without it those of `database`. `rule` narrows the space, as in `Rule`.
    """
    if against is None and since is None and hide_systems is None:
        raise InputError("give a second database (--against), --since YEAR or --hide-systems 0.2.")
    if hide_systems is not None and not 0 < hide_systems < 1:
        raise InputError(
            f"the share of systems to hide must be between 0 and 1, not {hide_systems}."
        )
    if not (len(models) and len(seeds) and len(tops)) or min(tops) < 1:
        raise InputError("give at least one model, one seed and one top count of 1 or more.")
    recommenders = [
        Recommender(model, seed, rule.get("ions")) for model in models for seed in seeds
    ]
    candidates = named_space(space, Rule.of(**rule))
    judge = database if against is None else against
    counted = _held_out(judge, since, hide_systems)
    if since is None and hide_systems is None:
        counted[:] = True
    elif not counted.any():
        when = "" if since is None else f" with a year of {since} or later"
        raise InputError(f"{judge.name} has no experimental compound to hide{when}.")
    hidden = _held_out(database, since, hide_systems)
    if since is not None and not hidden.any():
        notes.warning(f"{database.name} dates nothing from {since} on, so all of it is trained on.")

    targets = judge.compositions[np.flatnonzero(counted)]
    targets = reduced(targets[has_properties(targets)], TOLERANCE)
    seen = database.compositions[np.flatnonzero(~hidden)]
    targets = targets[
        candidates.members(targets) & (RefinedForms(seen, len(seen)).locate(targets) < 0)
    ]
    keys = composition_keys(targets)
    keys = keys[distinct(keys)[0]]
    if not len(keys):
        raise InputError(f"{judge.name} has no {space} candidate that training would not see.")

    rows, rankings, scored = [], [], 0
    while recommenders:  # Each is let go once it is measured.
        recommender = recommenders.pop(0).fit(database, hide=np.flatnonzero(hidden))
        best = recommender.shortlist(candidates, max(tops), len(hidden), scheduler)
        found, scored = locate(composition_keys(best.batch), keys) >= 0, best.scored
        run = (recommender.model, recommender.seed)
        rows.append([*run, recommender.accuracy_rate(), *(found[:top].sum() for top in tops)])
        rankings.append(_ranking(*run, best.batch, best.scores, found))
    rows.append(["random", None, None, *(min(top / scored, 1) * len(keys) for top in tops)])
    names = ["model", "seed", "accuracy_rate", *(f"top_{top}" for top in tops)]
    table = pd.DataFrame(rows, columns=names).astype({"seed": "Int64", "accuracy_rate": float})
    return Evaluation(table, pd.concat(rankings, ignore_index=True), scored, len(keys))


def _held_out(database: Database, since: int | None, share: float | None) -> Mask:
    """Return which experimental compounds are hidden. One without a year counts as old."""
    rows = np.arange(database.experimental_count)
    hidden = np.zeros(len(rows), bool)
    if since is not None:
        years = database.compounds_at(rows, ["year"])["year"]
        hidden |= (years.fillna(since - 1) >= since).to_numpy(bool)
    if share is not None:
        # A hash hides the same systems in every database and for every model.
        hidden |= scramble(system_keys(database.compositions[rows])) / 2.0**64 < share
    return hidden


def _ranking(
    model: str, seed: int, batch: Compositions, scores: NDArray[np.float64], found: Mask
) -> pd.DataFrame:
    columns = {"rank": np.arange(1, len(batch) + 1), "formula": batch.formulas, "score": scores}
    return pd.DataFrame({"model": model, "seed": seed, **columns, "found": found})
