"""Reads tables that give a composition as one column of amounts for each element."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.elements import NUMBERS
from elemap.chemistry.formula import FormulaError
from elemap.chemistry.reading import Reading
from elemap.files.cells import numbers_in, sample_of
from elemap.files.shares import SAYS_ATOMS, SAYS_MASS, SHARE, atomic_percent
from elemap.files.table import Table
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

_UNITS = {
    "mass": rf"(?:wt|weight|mass|w|m){SHARE}|%[ _]?(?:wt|mass|w/w)\.?|wt\.?|w/w",
    "atoms": rf"(?:at|atom|atomic|mol|mole|molar){SHARE}|%[ _]?(?:at|mol)\.?|apfu|at\.?|mol|x"
    r"|frac(?:tion)?",
    "unclear": r"%|pct|percent|ppm|ppb|mg/kg|[mµk]?g",
    "": "",
}
_OXIDE = re.compile(r"([A-Z][a-z]?)[2-6₂-₆]?O[2-9₂-₉]?(?![A-Za-z0-9])")
# Symbols that also head columns of pressure, voltage, counts, critical temperature and the like.
_OFTEN_OTHER = {"P", "V", "Y", "Tc", "Tm", "Pa", "Ra"}
_SOMETIMES_OTHER = {"Hf", *(symbol for symbol in NUMBERS if len(symbol) == 1)} - {"O"}
_ABSENT = {"", "-", "–", "—", "−", "nd", "n.d.", "bdl", "b.d.l."}
# What Chinese and Japanese keyboards type. NFKC would also turn 10³ into 103.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_TOTALS = {"total", "totals", "sum"}
_BALANCE = {"bal", "bal.", "balance", "rest", "rem", "rem."}


@dataclass(frozen=True)
class ElementColumn:
    position: int
    name: str
    symbol: str
    unit: str
    doubtful: bool


def element_columns(table: Table) -> list[ElementColumn]:
    """Return the columns of numbers that an element heads, if they can be a composition."""
    found = [_element_column(i, str(name)) for i, name in enumerate(table.frame.columns)]
    numeric = [c for c in found if c and _holds_amounts(table.frame.iloc[:, c.position])]
    # Cells that cannot be read are no reason to leave an evident element out of every row.
    columns = [c for c in found if c and (c in numeric or (not c.doubtful and c.symbol in c.name))]
    if any(len(c.symbol) == 2 and c.symbol in c.name for c in columns):
        # Beside Fe, the columns b, c and y are not boron, carbon and yttrium.
        columns = [c for c in columns if len(c.symbol) == 2 or c.symbol in c.name]
    sure = any(not column.doubtful and column in numeric for column in columns)
    if len(columns) < 2 or not (sure or _is_whole(_sample(table, columns).sum(axis=1))):
        return []
    return columns


def named_element_columns(table: Table, names: Sequence[str]) -> list[ElementColumn]:
    """Return the columns that `names` pick by header or symbol, or none unless each picks one."""
    found = [_element_column(i, str(name)) for i, name in enumerate(table.frame.columns)]
    picked = [
        [c for c in found if c and c.name.strip() == name]
        or [c for c in found if c and c.symbol == name]
        for name in map(str.strip, names)
    ]
    return [match for (match,) in picked] if all(len(match) == 1 for match in picked) else []


def settle_doubts(table: Table, columns: list[ElementColumn]) -> list[ElementColumn]:
    """Leave out the columns, such as a pressure P, that are evidently no element, or refuse."""
    oxides = [
        str(name)
        for i, name in enumerate(table.frame.columns)
        if (oxide := _OXIDE.match(str(name).strip()))
        and oxide[1] in NUMBERS
        and not _element_column(i, str(name))
        and _holds_amounts(table.frame.iloc[:, i])
    ]
    amounts = _sample(table, columns)
    odd = [
        i for i, column in enumerate(columns) if column.doubtful and not _fits(i, columns, amounts)
    ]
    for size in range(min(len(odd), 3) + 1):
        for dropped in itertools.combinations(odd, size):
            if _is_whole(np.delete(amounts, list(dropped), 1).sum(axis=1)):
                return [column for i, column in enumerate(columns) if i not in dropped]
    names = ",".join(column.symbol for i, column in enumerate(columns) if i not in odd)
    if oxides:
        raise InputError(
            f"{table.name}: the column {oxides[0]!r} is an oxide, not an element. Add a column of "
            f"formulas, or name the element columns, as in --column {names}."
        )
    for i, (name, cells) in enumerate(table.frame.items()):
        rest = np.nan_to_num(numbers_in(sample_of(cells)))
        if all(i != c.position for c in columns) and _is_whole(amounts.sum(axis=1) + rest):
            raise InputError(
                f"{table.name}: the column {str(name)[:40]!r} makes up the rest of each row. Head "
                f"it with an element's symbol, or leave it out with --column {names}."
            )
    if odd:
        raise InputError(
            f"{table.name}: the column {columns[odd[0]].name!r} may or may not be an element. "
            f"Name the element columns: --column {names} or --column "
            f"{','.join(column.symbol for column in columns)}."
        )
    return columns


def read_element_columns(table: Table, columns: Sequence[ElementColumn], chosen: bool) -> Reading:
    """Read the amounts, of which shares by mass are converted to atomic percent.

    Percentages must come near 100 in all, unless the user has `chosen` these columns.
    """
    symbols = [column.symbol for column in columns]
    if twice := next((symbol for symbol in symbols if symbols.count(symbol) > 1), None):
        raise InputError(
            f"{table.name}: more than one column gives {twice}. Name the element columns in full "
            "with --column, separated by commas."
        )
    by_mass = _is_by_mass(table, columns)
    amounts = np.empty((len(table.frame), len(columns)))
    balance = np.full(len(amounts), -1)
    errors: dict[int, FormulaError] = {}
    for i, column in enumerate(columns):
        cells = table.frame.iloc[:, column.position]
        values = _amounts_in(cells, column.unit)
        unusual = np.flatnonzero(~((values >= 0) & (values < 1e100)) & cells.notna().to_numpy())
        amounts[:, i] = np.nan_to_num(values)
        amounts[unusual, i] = 0
        for row, cell in zip(unusual.tolist(), cells.iloc[unusual].tolist(), strict=True):
            word = str(cell).strip().lower()
            if word in _BALANCE and balance[row] < 0:
                balance[row] = i
            elif word not in _ABSENT:
                reason = f"it is not an amount of {column.symbol}."
                errors.setdefault(row, FormulaError(str(cell), reason))
    percent = all(re.search("%|％|pct|percent", c.name + table.title, re.I) for c in columns)
    for row in np.flatnonzero(balance >= 0).tolist():
        amounts[row, balance[row]] = rest = 100 - amounts[row].sum()
        if not percent or rest <= 0:
            reason = (
                "a balance needs headers in at% or wt%, and other amounts that total under 100."
            )
            cell = table.frame.iloc[row, columns[balance[row]].position]
            errors.setdefault(row, FormulaError(str(cell), reason))
    totals = amounts.sum(axis=1)
    for row in np.flatnonzero(totals == 0).tolist():
        errors.setdefault(row, FormulaError("", "the row has no amount of any element."))
    if percent and not chosen:
        # A workbook stores a cell that shows 70% as 0.7.
        whole = 1 if 2 * (abs(totals - 1) < 0.002).sum() > np.count_nonzero(totals) else 100
        for row in np.flatnonzero(abs(totals / whole - 1) > 0.1).tolist():
            reason = (
                f"they total {100 * totals[row] / whole:.4g}%, so an element may be missing. Add "
                f"it, or take them as they are with --column {','.join(symbols)}."
            )
            text = " ".join(f"{s}{a:g}" for s, a in zip(symbols, amounts[row], strict=True) if a)
            errors.setdefault(row, FormulaError(text, reason))
    for row in range(max(len(amounts) - 5, 0), len(amounts)):
        if (label := str(table.frame.iloc[row, 0])).strip(" :").lower() in _TOTALS:
            errors[row] = FormulaError(label, "it is a row of totals.")
    readable = np.ones(len(amounts), bool)
    readable[list(errors)] = False
    meaning = "shares by mass" if by_mass else "amounts of atoms"
    notes.info("%s: reading the columns %s as %s.", table.name, ", ".join(symbols), meaning)
    batch = Compositions.from_padded([NUMBERS[symbol] for symbol in symbols], amounts[readable])
    batch = atomic_percent(batch) if by_mass else batch
    return Reading(batch, readable, dict(sorted(errors.items())), {})


def _element_column(position: int, name: str) -> ElementColumn | None:
    """Read a header such as `Fe`, `Fe (at%)`, `wt% Fe` or `x_Fe`."""
    words = " ".join(re.sub(r"[][()_,]|/ ", " ", name[:100].translate(_NARROW)).split())
    for unit, pattern in _UNITS.items():
        for form in (rf"([A-Za-z]{{1,2}}?) ?(?i:{pattern})", rf"(?i:{pattern}) ?([A-Za-z]{{1,2}})"):
            match = re.fullmatch(form, words)
            symbol = match[1].capitalize() if match else ""
            # Elements past californium are in no sample: No is a number, and Mg is not M in grams.
            if (
                match
                and NUMBERS.get(symbol, 999) <= 98
                and (not unit or words.title() not in NUMBERS)
            ):
                other = symbol in _OFTEN_OTHER | _SOMETIMES_OTHER or match[1] in ("NO", "CO")
                return ElementColumn(position, name, symbol, unit, other and not unit)
    return None


def _holds_amounts(cells: "pd.Series[Any]") -> bool:
    sample = sample_of(cells).dropna()
    words = sample.astype(str).str.strip().str.lower().isin(_ABSENT | _BALANCE).to_numpy()
    digits = sample.astype(str).str.match(r"\s*[-−<>~≤≈]?\s*[.,]?[0-9０-９]").to_numpy(bool)
    return bool(2 * (digits | words).sum() >= len(sample))


def _amounts_in(cells: "pd.Series[Any]", unit: str) -> NDArray[np.float64]:
    """Return the cells as numbers, each of which may repeat the unit of its header."""
    values = numbers_in(cells).copy()
    if len(odd := np.flatnonzero(np.isnan(values) & cells.notna().to_numpy())):
        ending = re.compile(rf"\s*(?:{_UNITS[unit]}|%)\s*$", re.I)
        texts = [str(cell)[:100].translate(_NARROW) for cell in cells.iloc[odd]]
        values[odd] = numbers_in(pd.Series([ending.sub("", t) if unit else t for t in texts]))
    return values


def _sample(table: Table, columns: Sequence[ElementColumn]) -> NDArray[np.float64]:
    samples = [_amounts_in(sample_of(table.frame.iloc[:, c.position]), c.unit) for c in columns]
    return np.nan_to_num(np.array(samples).T)


def _is_whole(totals: NDArray[np.float64]) -> bool:
    """Say whether nearly all rows add up to 1, or to 100."""
    totals = totals[totals != 0]
    return len(totals) > 0 and any(
        np.mean(abs(totals / whole - 1) < 0.002) >= 0.9 for whole in (1, 100)
    )


def _fits(i: int, columns: Sequence[ElementColumn], amounts: NDArray[np.float64]) -> bool:
    """Say whether a doubtful column stands among the other elements, and behaves as they do."""
    column, values = columns[i], amounts[:, i]
    places = {other.position for other in columns}
    left, right = column.position - 1 in places, column.position + 1 in places
    counts_rows = len(values) > 2 and values[0] <= 1 and (np.diff(values) >= 1).all()
    largest = max(amounts[:, j].max(initial=0) for j in range(len(columns)) if j != i)
    if (values < 0).any() or values.max(initial=0) > 20 * largest or not (left or right):
        return False
    if any(other.unit for other in columns) or (counts_rows and not left):
        return False
    later = any(other.symbol not in _OFTEN_OTHER for other in columns[i + 1 :])
    return column.symbol not in _OFTEN_OTHER or (right and later) or bool((values == 0).any())


def _is_by_mass(table: Table, columns: Sequence[ElementColumn]) -> bool:
    units = {column.unit for column in columns}
    if units <= {"", "unclear"} and not re.search("pp[mb]|g", "".join(c.name[2:] for c in columns)):
        mass, atoms = bool(SAYS_MASS.search(table.title)), bool(SAYS_ATOMS.search(table.title))
        if mass != atoms:
            return mass
        around = " ".join(map(str, [*table.frame.columns, *table.frame.iloc[:1].to_numpy().flat]))
        if units == {""} and not mass and not SAYS_MASS.search(around):
            return False
    elif units in ({"mass"}, {"atoms"}, {"atoms", ""}):
        return units == {"mass"}
    raise InputError(
        f"{table.name}: it is unclear whether the element columns count atoms or mass. "
        f"Head them all alike, as '{columns[0].symbol} (at%)' or '{columns[0].symbol} (wt%)'."
    )
