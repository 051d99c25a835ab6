"""Finds the column that holds a table's formulas, by its name and by its cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from elemap.chemistry.reading import Reading, read_formulas
from elemap.files.cells import looks_like_formula, sample_of
from elemap.files.table import Table
from elemap.runtime.errors import InputError

_FORMULA = r"formula[es]?|compositions?|stoichiometry|(?:summen)?formel|formule|fórmula|化学式"
_QUALIFIER = r"chemical|chem|pretty|reduced|full|nominal|sum|sample"
_SUBSTANCE = r"compounds?|materials?|alloys?|substance|chemical|mineral|glass|comp"


class Evidence(IntEnum):
    """Why a column may hold the formulas, from the weakest reason to the strongest."""

    ELEMENTS = 1  # Cells such as Si or S8, which labels resemble.
    ACRONYMS = 2  # Cells such as BCC or SPS, which parse by chance.
    COMPOUNDS = 3
    SUBSTANCE_NAME = 4
    FORMULA_WORD = 5
    FORMULA_NAME = 6


@dataclass(frozen=True)
class Candidate:
    position: int
    name: str
    evidence: Evidence
    sample: Reading | None


def find_column(table: Table, column: Any) -> int | None:
    """Return the place of the column with this name, or else this number, counted from 1."""
    names, wanted = list(map(str, table.frame.columns)), str(column)
    for spelling in (str, _words):
        places = [i for i, name in enumerate(names) if spelling(name) == spelling(wanted)]
        if len(places) > 1:
            raise InputError(
                f"{table.name}: {len(places)} columns are named {wanted!r}. Give a number instead: "
                f"{' or '.join(str(place + 1) for place in places)}."
            )
        if places:
            return places[0]
    return int(wanted) - 1 if wanted.isdecimal() and 1 <= int(wanted) <= len(names) else None


def listed(names: Sequence[Any]) -> str:
    """Quote column names for a message."""
    shown = [repr(str(name)[:40]) for name in names[:12]]
    return ", ".join(shown) + (f" and {len(names) - 12} more" if len(names) > 12 else "")


def best_candidates(table: Table) -> list[Candidate]:
    """Return the columns with the strongest claim. Those that repeat the first are left out."""
    found = [_candidate(i, str(name), cells) for i, (name, cells) in enumerate(table.frame.items())]
    strongest = max((candidate.evidence for candidate in found if candidate), default=None)
    best = [candidate for candidate in found if candidate and candidate.evidence == strongest]
    return best[:1] + [other for other in best[1:] if not _agree(best[0].sample, other.sample)]


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.casefold())) or name.strip()


def _candidate(position: int, name: str, cells: "pd.Series[Any]") -> Candidate | None:
    words = _words(re.sub(r"(?<=[a-z])(?=[A-Z][a-z]{2})", " ", name))
    named = re.fullmatch(rf"(?:(?:{_QUALIFIER}) ?)?(?:{_FORMULA})(?: (?:{_QUALIFIER}))?", words)
    if cells.dtype.kind != "O" or not cells.notna().any():
        return (
            Candidate(position, name, Evidence.FORMULA_NAME, None)
            if named and cells.isna().all()
            else None
        )
    sample = sample_of(cells)
    if in_step := sample.notna().any():
        filled = sample.notna().to_numpy()
    else:
        sample = sample_of(cells.dropna())
        filled = np.ones(len(sample), bool)
    reading = read_formulas(sample.tolist())
    # A formula with a typing error, or a variable, is still a sign of the right column.
    meant = np.array([isinstance(cell, str) and looks_like_formula(cell) for cell in sample])
    sizes = np.zeros(len(sample), np.int64)
    sizes[reading.readable] = reading.compositions.sizes
    two_symbols = np.array(
        [len(re.findall("[A-Z][a-z]|[A-Z][0-9]", str(cell)[:200])) > 1 for cell in sample]
    )
    compounds = (sizes > 1) | (meant & two_symbols & (sizes == 0))
    plausible, most = (reading.readable | meant).sum(), filled.sum() / 2
    acronyms = [
        isinstance(cell, str) and bool(re.fullmatch(r"[A-Z +]+[-_]?\d*", cell)) for cell in sample
    ]
    is_label = re.search(r"\b(?:id|no|code|label|batch|group|sg|doi)\b", words)
    if named and plausible:
        evidence = Evidence.FORMULA_NAME
    elif re.search(_FORMULA, words) and not is_label and (named or plausible >= most):
        evidence = Evidence.FORMULA_WORD if plausible else Evidence.ELEMENTS
    elif is_label and not (compounds & ~np.array(acronyms)).sum() >= most:
        return None
    elif re.fullmatch(_SUBSTANCE, words) and (compounds | (sizes > 0)).sum() >= most:
        evidence = Evidence.SUBSTANCE_NAME if compounds.any() else Evidence.ACRONYMS
    elif compounds.any() and (compounds | (sizes > 0)).sum() >= most:
        by_chance = is_label or not (compounds & ~np.array(acronyms)).any()
        evidence = Evidence.ACRONYMS if by_chance else Evidence.COMPOUNDS
    elif reading.readable.sum() >= most and any(
        str(cell).strip().isalpha() for cell in sample[filled]
    ):
        evidence = Evidence.ELEMENTS
    else:
        return None
    return Candidate(position, name, evidence, reading if in_step else None)


def _agree(first: Reading | None, second: Reading | None) -> bool:
    """Say whether two columns give the same compositions, as a reduced and a full formula do."""
    if first is None or second is None:
        return False
    both = first.readable & second.readable
    ours, theirs = (r.compositions[both[r.readable]] for r in (first, second))
    if both.sum() < max(0.9 * second.readable.sum(), 1):
        return False
    return bool(np.mean(np.abs(ours.dense() - theirs.dense()).max(axis=1) < 0.002) >= 0.95)
