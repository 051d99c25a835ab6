"""Reads compositions from columns that each give the amount of an element or a compound."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.formula import FormulaError
from elemap.chemistry.reading import Reading
from elemap.files.cells import numbers_in, sample_of
from elemap.files.decimals import check_decimal_marks
from elemap.files.headers import NARROW, UNITS, AmountColumn
from elemap.files.shares import SAYS_ATOMS, SAYS_MASS, atomic_percent, atomic_weights
from elemap.files.table import Table
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

_ABSENT = {"", "-", "–", "—", "−", "nd", "n.d.", "bdl", "b.d.l."}
_TOTALS = {"total", "totals", "sum"}
_BALANCE = {"bal", "bal.", "balance", "rest", "rem", "rem."}


def read_amounts(table: Table, columns: Sequence[AmountColumn], chosen: bool) -> Reading:
    """Read the amounts, of which shares by mass are converted to atomic percent.

    Percentages must come near 100 in all, unless the user has `chosen` these columns.
    """
    formulas = [column.formula for column in columns]
    if twice := next((formula for formula in formulas if formulas.count(formula) > 1), None):
        raise InputError(
            f"{table.name}: more than one column gives {twice}. Name the columns in full with "
            "--column, separated by commas."
        )
    by_mass = _is_by_mass(table, columns)
    check_decimal_marks(table, [column.position for column in columns])
    percent = all(re.search("%|％|pct|percent", c.name + table.title, re.I) for c in columns)
    amounts, errors = _cells(table, columns, percent)
    errors = _odd_totals(amounts, formulas, percent and not chosen) | errors
    for row in range(max(len(amounts) - 5, 0), len(amounts)):
        if (label := str(table.frame.iloc[row, 0])).strip(" :").lower() in _TOTALS:
            errors[row] = FormulaError(label, "it is a row of totals.")
    readable = np.ones(len(amounts), bool)
    readable[list(errors)] = False
    counted = "amounts of atoms" if all(column.is_element for column in columns) else "moles"
    meaning = "shares by mass" if by_mass else counted
    notes.info("%s: reading the columns %s as %s.", table.name, ", ".join(formulas), meaning)
    batch = _mixtures(Compositions(formulas), amounts[readable], by_mass)
    return Reading(batch, readable, dict(sorted(errors.items())), {})


def holds_amounts(cells: "pd.Series[Any]") -> bool:
    """Say whether most cells are numbers, or words that stand for one."""
    sample = sample_of(cells).dropna()
    words = sample.astype(str).str.strip().str.lower().isin(_ABSENT | _BALANCE).to_numpy()
    digits = sample.astype(str).str.match(r"\s*[-−<>~≤≈]?\s*[.,]?[0-9０-９]").to_numpy(bool)
    return bool(2 * (digits | words).sum() >= len(sample))


def amounts_in(cells: "pd.Series[Any]", unit: str) -> NDArray[np.float64]:
    """Return the cells as numbers, each of which may repeat the unit of its header."""
    values = numbers_in(cells).copy()
    if len(odd := np.flatnonzero(np.isnan(values) & cells.notna().to_numpy())):
        ending = re.compile(rf"\s*(?:{UNITS[unit]}|%)\s*$", re.I)
        texts = [str(cell)[:100].translate(NARROW) for cell in cells.iloc[odd]]
        values[odd] = numbers_in(pd.Series([ending.sub("", t) if unit else t for t in texts]))
    return values


def _cells(
    table: Table, columns: Sequence[AmountColumn], percent: bool
) -> tuple[NDArray[np.float64], dict[int, FormulaError]]:
    """Return the table of amounts with each balance filled in, and the rows that hold others."""
    amounts = np.empty((len(table.frame), len(columns)))
    balance = np.full(len(amounts), -1)
    errors: dict[int, FormulaError] = {}
    for i, column in enumerate(columns):
        cells = table.frame.iloc[:, column.position]
        values = amounts_in(cells, column.unit)
        unusual = np.flatnonzero(~((values >= 0) & (values < 1e100)) & cells.notna().to_numpy())
        amounts[:, i] = np.nan_to_num(values)
        amounts[unusual, i] = 0
        for row, cell in zip(unusual.tolist(), cells.iloc[unusual].tolist(), strict=True):
            word = str(cell).strip().lower()
            if word in _BALANCE and balance[row] < 0:
                balance[row] = i
            elif word not in _ABSENT:
                reason = f"it is not an amount of {column.formula}."
                errors.setdefault(row, FormulaError(str(cell), reason))
    for row in np.flatnonzero(balance >= 0).tolist():
        amounts[row, balance[row]] = rest = 100 - amounts[row].sum()
        if not percent or rest <= 0:
            reason = (
                "a balance needs headers in at% or wt%, and other amounts that total under 100."
            )
            cell = table.frame.iloc[row, columns[balance[row]].position]
            errors.setdefault(row, FormulaError(str(cell), reason))
    return amounts, errors


def _odd_totals(
    amounts: NDArray[np.float64], formulas: Sequence[str], percent: bool
) -> dict[int, FormulaError]:
    """Return the rows that are empty, or whose percentages are far from making a whole."""
    totals, errors = amounts.sum(axis=1), {}
    # A workbook stores a cell that shows 70% as 0.7.
    whole = 1 if 2 * (abs(totals - 1) < 0.002).sum() > np.count_nonzero(totals) else 100
    for row in np.flatnonzero(percent & (abs(totals / whole - 1) > 0.1)).tolist():
        reason = (
            f"they total {100 * totals[row] / whole:.4g}%, so a column may be missing. Add "
            f"it, or take them as they are with --column {','.join(formulas)}."
        )
        text = ", ".join(f"{f} {a:g}" for f, a in zip(formulas, amounts[row], strict=True) if a)
        errors[row] = FormulaError(text, reason)
    empty = FormulaError("", "the row has no amount of any element.")
    return errors | dict.fromkeys(np.flatnonzero(totals == 0).tolist(), empty)


def _mixtures(parts: Compositions, amounts: NDArray[np.float64], by_mass: bool) -> Compositions:
    """Return the compositions of rows that give the moles, or the mass, of each of `parts`."""
    contents = parts.amounts
    if by_mass:
        contents = contents * atomic_weights()[parts.elements]
        contents /= np.repeat(parts.row_sums(contents), parts.sizes)
    places, elements = pd.factorize(parts.elements)
    each = np.zeros((len(parts), len(elements)))
    each[np.repeat(np.arange(len(parts)), parts.sizes), places] = contents
    batch = Compositions.from_padded(elements, amounts @ each)
    return atomic_percent(batch) if by_mass else batch


def _is_by_mass(table: Table, columns: Sequence[AmountColumn]) -> bool:
    units, first = {column.unit for column in columns}, columns[0].formula
    # Analyses of oxides are by mass more often than not, and their at% counts cations.
    countable = all(c.is_element or "mol" in (c.name + table.title).lower() for c in columns)
    in_grams = any(re.search("pp[mb]|g", c.name[len(c.formula) :]) for c in columns if c.unit)
    if units <= {"", "unclear"} and not in_grams:
        mass, atoms = bool(SAYS_MASS.search(table.title)), bool(SAYS_ATOMS.search(table.title))
        if mass != atoms and (mass or countable):
            return mass
        around = " ".join(map(str, [*table.frame.columns, *table.frame.iloc[:1].to_numpy().flat]))
        bare = units == {""} and all(column.is_element for column in columns)
        if bare and not mass and not SAYS_MASS.search(around):
            return False
    elif units == {"mass"} or (countable and units in ({"atoms"}, {"atoms", ""})):
        return units == {"mass"}
    count, unit = ("atoms", "at%") if columns[0].is_element else ("moles", "mol%")
    raise InputError(
        f"{table.name}: it is unclear whether the columns count {count} or mass. "
        f"Head them all alike, as '{first} ({unit})' or '{first} (wt%)'."
    )
