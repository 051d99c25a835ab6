"""The evidence shown beside each score: status, nearest known compound and analogues."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.chemistry.charges import all_species, assign
from elemap.chemistry.compositions import Compositions
from elemap.chemistry.elements import SYMBOLS, element_numbers
from elemap.chemistry.stoichiometry import reduced
from elemap.database.database import Database
from elemap.database.searcher import Searcher
from elemap.metric.catalog import DEFAULT_METRIC, as_metric
from elemap.recommend.models.features import candidates_of
from elemap.recommend.models.kernels import Evidence, best_analogues
from elemap.recommend.models.known import SLOTS, TOLERANCE
from elemap.runtime.progress import notes
from elemap.runtime.threads import map_spans

SHOWN_ANALOGUES = 3


class Reasons:
    """Makes the table of results from a database, and from what a model learned of it."""

    def __init__(self, database: Database, evidence: Evidence) -> None:
        self._database, self._evidence = database, evidence
        self._learned = np.sort(evidence.rows)
        learned = database.compositions[self._learned]
        self._searcher = Searcher(learned, as_metric(DEFAULT_METRIC), database.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._database, self._evidence)

    def table(
        self, batch: Compositions, scores: NDArray[np.float64], scored_as: Compositions
    ) -> pd.DataFrame:
        """Return a row for each of `batch`, which is in order of rank."""
        if organic := np.count_nonzero(batch.count(element_numbers("C H")) == 2):
            notes.warning(
                f"No model learns from compounds with both C and H, so the scores of {organic:,}"
                " such rows are too low."
            )
        database = self._database
        listed = database.compounds_at(database.locate_refined(batch), ["status", "e_above_hull"])
        distances, rows = self._searcher.nearest(batch, 1, np.ones(len(self._learned), bool))
        columns = {
            "rank": np.arange(1, len(batch) + 1),
            "formula": pd.array(batch.formulas, "string"),
            "score": scores,
            "status": listed["status"].fillna("unlisted"),
            "e_above_hull": listed["e_above_hull"],
            "nearest": database.compounds_at(self._learned[rows.ravel()], ["formula"])["formula"],
            "nearest_distance": distances.ravel(),
            "analogues": _analogues(scored_as, database, self._evidence),
        }
        return pd.DataFrame(columns)


def _analogues(batch: Compositions, database: Database, evidence: Evidence) -> list[str]:
    """Name each row's closest analogues, as in `Li2SiO3 (Si→Ge); Na2GeO3 (Na→Li)`."""
    whole = reduced(batch, TOLERANCE)
    found = np.full((len(batch), SHOWN_ANALOGUES), -1)
    mine = np.zeros((len(batch), SLOTS), np.int16)

    def fill(start: int, stop: int) -> None:
        part = whole[start:stop]
        rows = candidates_of(part, assign(part, evidence.habits))
        best_analogues(rows, evidence, found[start:stop], mine[start:stop])

    map_spans(fill, len(batch), 8192)
    rows, places = np.nonzero(found >= 0)
    site_rows = found[rows, places]
    names = database.compounds_at(evidence.rows[evidence.owners[site_rows]], ["formula"])
    element = all_species().element
    old, new = element[evidence.sites[site_rows]].tolist(), element[mine[rows]].tolist()
    texts: list[list[str]] = [[] for _ in range(len(batch))]
    for row, name, before, after in zip(rows.tolist(), names["formula"], old, new, strict=True):
        swaps = [f"{SYMBOLS[a]}→{SYMBOLS[b]}" for a, b in zip(before, after, strict=True) if a != b]
        texts[row].append(f"{name} ({', '.join(swaps)})")
    return ["; ".join(text) for text in texts]
