"""The scores of all mixtures of a few end members, with the known compounds among them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.end_members import EndMembers
from elemap.database.database import Database
from elemap.runtime.notebook import Shown


@dataclass(frozen=True, repr=False)
class Landscape(Shown):
    """Tables whose last columns, named for the end members, hold mole fractions.

    `candidates` has `formula, score, status` and is sorted by score; `known` has the
    database's experimental compounds in the system, with `formula, ordered`.
    """

    end_members: tuple[str, ...]
    candidates: pd.DataFrame
    known: pd.DataFrame

    def _headline(self) -> str:
        return (
            f"Landscape of {'–'.join(self.end_members)}: {len(self.candidates):,} candidates and"
            f" {len(self.known):,} known compounds"
        )

    def _main_table(self) -> pd.DataFrame:
        return self.candidates


def survey(
    members: EndMembers, mixtures: Compositions, scores: NDArray[np.float64], database: Database
) -> Landscape:
    """Place scored `mixtures` of `members`, and the known compounds that `members` can make."""

    def placed(table: pd.DataFrame, batch: Compositions) -> pd.DataFrame:
        table[members.formulas] = members.coordinates(batch)
        return table.dropna(subset=members.formulas).reset_index(drop=True)

    order = np.argsort(-scores, kind="stable")
    mixtures = mixtures[order]
    status = database.compounds_at(database.locate_refined(mixtures), ["status"])["status"]
    candidates = pd.DataFrame(
        {"formula": mixtures.formulas, "score": scores[order], "status": status.fillna("unlisted")}
    )
    reported = database.compositions[: database.experimental_count]
    rows = np.flatnonzero(reported.count(members.elements) == reported.sizes)
    known = placed(database.compounds_at(rows, ["formula", "ordered"]), reported[rows])
    return Landscape(tuple(members.formulas), placed(candidates, mixtures), known)
