"""The evidence shown beside each score: status, nearest known compound and analogues."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.chemistry.charges import all_species, assign
from elemap.chemistry.compositions import Compositions
from elemap.chemistry.elements import SYMBOLS, element_numbers
from elemap.chemistry.stoichiometry import reduced
from elemap.database.database import Database
from elemap.recommend.models.features import candidates_of
from elemap.recommend.models.kernels import Evidence, best_analogues
from elemap.recommend.models.known import SLOTS, TOLERANCE
from elemap.runtime.progress import notes

SHOWN_ANALOGUES = 3


def explained(
    batch: Compositions,
    scores: NDArray[np.float64],
    database: Database,
    evidence: Evidence,
    scored_as: Compositions | None = None,
) -> pd.DataFrame:
    """Return the table of results for `batch`, which is in order of rank."""
    if organic := np.count_nonzero(batch.count(element_numbers("C H")) == 2):
        notes.warning(
            f"No model learns from compounds with both C and H, so the scores of {organic:,} such"
            " rows are too low."
        )
    listed = database.compounds_at(database.locate_refined(batch), ["status", "e_above_hull"])
    distances, rows = database.nearest(batch, 1, rows=evidence.rows)
    columns = {
        "rank": np.arange(1, len(batch) + 1),
        "formula": pd.array(batch.formulas, "string"),
        "score": scores,
        "status": listed["status"].fillna("unlisted"),
        "e_above_hull": listed["e_above_hull"],
        "nearest": database.compounds_at(rows.ravel(), ["formula"])["formula"],
        "nearest_distance": distances.ravel(),
        "analogues": analogues(batch if scored_as is None else scored_as, database, evidence),
    }
    return pd.DataFrame(columns)


def analogues(batch: Compositions, database: Database, evidence: Evidence) -> list[str]:
    """Name each row's closest analogues, as in `Li2SiO3 (Si→Ge); Na2GeO3 (Na→Li)`."""
    whole = reduced(batch, TOLERANCE)
    found = np.full((len(batch), SHOWN_ANALOGUES), -1)
    mine = np.zeros((len(batch), SLOTS), np.int16)
    best_analogues(candidates_of(whole, assign(whole, evidence.habits)), evidence, found, mine)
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
