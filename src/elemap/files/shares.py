"""Tells shares by mass from shares of atoms by a table's own words, and converts the former."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.elements import SYMBOLS
from elemap.chemistry.formula import FormulaError
from elemap.chemistry.reading import Reading

SHARE = r"\.?[ _-]?(?:%|pct|percent(?:age)?|frac(?:tion)?\.?)"
SAYS_MASS = re.compile(
    rf"(?<![a-z])(?:(?:wt|weight|mass){SHARE}|% ?(?:by )?(?:wt|mass|weight))", re.I
)
SAYS_ATOMS = re.compile(rf"(?<![a-z])(?:at|atom|atomic|mol|mole|molar){SHARE}", re.I)
_NUMBER = "[0-9]+(?:[.,][0-9]+)?"
_ALLOY = re.compile(rf"\s*(?:{_NUMBER})?[A-Z][a-z]?(?: ?[-–−] ?{_NUMBER} ?[A-Z][a-z]?)+\s*")


@cache
def atomic_weights() -> NDArray[np.float64]:
    """Return the weights by atomic number."""
    import gemmi

    return np.array([gemmi.Element(symbol).weight for symbol in SYMBOLS])


def atomic_percent(by_mass: Compositions) -> Compositions:
    """Return the atomic percentages of compositions whose amounts are masses."""
    moles = by_mass.amounts / atomic_weights()[by_mass.elements]
    fractions = Compositions.from_arrays(by_mass.elements, moles, by_mass.offsets).fractions
    return Compositions.from_arrays(by_mass.elements, 100 * fractions, by_mass.offsets)


def read_as_headed(cells: "pd.Series[Any]", header: str, read: Callable[[Any], Reading]) -> Reading:
    """Read a column of formulas, heeding a unit in its header, as in `Composition (wt%)`."""
    mass, atoms = bool(SAYS_MASS.search(header)), bool(SAYS_ATOMS.search(header))
    if not (mass or atoms):
        return read(cells)
    if mass and atoms:
        reason = "its header names both mass and atoms. Give each unit a column of its own."
        reading = read(cells)
        return reading.without(_errors(cells, np.flatnonzero(reading.readable), reason))
    # Ti-6Al-4V needs a unit to be read. The balance to 100 is the same sum in either.
    texts = [f"{c} at%" if isinstance(c, str) and _ALLOY.fullmatch(c) else c for c in cells]
    reading = read(texts)
    if atoms:
        return reading
    batch, rows = reading.compositions, np.flatnonzero(reading.readable)
    totals = batch.row_sums(batch.amounts)
    whole = (abs(totals - 100) <= 1) | (abs(totals - 1) <= 0.01) | (batch.sizes == 1)
    reason = (
        "its header says mass, but its numbers are not shares of elements that total 100. "
        "Write amounts of atoms, under a header without the unit."
    )
    reading = reading.without(_errors(cells, rows[~whole], reason))
    note = "the numbers are read as shares by mass"
    notes = {
        row: "; ".join(filter(None, [reading.notes.get(row), note])) for row in rows[whole].tolist()
    }
    return replace(reading, compositions=atomic_percent(reading.compositions), notes=notes)


def _errors(
    cells: "pd.Series[Any]", rows: NDArray[np.intp], reason: str
) -> dict[int, FormulaError]:
    return {row: FormulaError(str(cells.iloc[row]), reason) for row in rows.tolist()}
