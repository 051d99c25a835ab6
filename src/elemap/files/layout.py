"""Finds the title, the header and the data in a grid of cells from a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.chemistry.formula import FormulaError, parse
from elemap.files.cells import NUMBER, looks_like_formula, spells_elements, typed_column
from elemap.files.table import Table
from elemap.runtime.errors import InputError

SAMPLE_ROWS = 100
MAX_COLUMNS = 16_384
MAX_CELLS = 200_000_000
HEADER_WORD = re.compile(
    r"(?:\w+[ _])?(?:formula[es]?|compositions?|compounds?|materials?)(?: ?\(.*\))?"
    r"|elements?|symbol|ions?|id",
    re.IGNORECASE,
)
# No formula, but no word either: `Xx2`, `LFP`.
_MISTYPED = re.compile(r"(?:[A-Z][a-z]?[\d.]*){1,8}")


class _Kind(Enum):
    BLANK = auto()
    TEXT = auto()
    NUMBER = auto()
    FORMULA = auto()
    ONE_CASE = auto()  # `nacl` is a formula among its like; `ion` above `Li+` is not.


@dataclass(frozen=True)
class Layout:
    """The first `start` rows are not data. One of them may be the header."""

    start: int
    header: Sequence[str] | None
    title: str

    def table(
        self, columns: Sequence["pd.Series[Any]"], name: str, numbers: NDArray[np.int64], unit: str
    ) -> Table:
        """Name the columns of data, leaving out those with neither a name nor a cell."""
        names = [*(self.header or ()), *[""] * len(columns)]
        kept = [i for i, cells in enumerate(columns) if names[i].strip() or cells.notna().any()]
        frame = pd.DataFrame({i: columns[i] for i in kept})
        frame.columns = pd.Index(
            [names[i] if self.header else f"column {n}" for n, i in enumerate(kept, 1)]
        )
        return Table(frame, name, numbers, unit, self.header is not None, self.title)


def check_grid(rows: int, columns: int) -> None:
    """Refuse a grid with no cells, or with more than the limits."""
    if not rows:
        raise InputError("it is empty.")
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{rows:,} rows of {columns:,} columns is past the limit of {MAX_COLUMNS:,} columns "
            f"or {MAX_CELLS:,} cells. Split it."
        )


def grid_table(grid: Sequence[Sequence[Any]], name: str) -> Table:
    """Make a table of rows of Python values, in which None is an empty cell."""
    filled = [i for i, row in enumerate(grid) if not all(map(_is_blank, row))]
    width = max(map(len, grid), default=0)
    check_grid(len(filled), width)
    numbers = np.array(filled, np.int64) + 1
    sample = [["" if c is None else str(c) for c in grid[i]] for i in filled[:SAMPLE_ROWS]]
    layout = find_layout(sample, numbers)
    rows = [grid[i] for i in filled[layout.start :]]
    columns = [typed_column([r[i] if i < len(r) else None for r in rows]) for i in range(width)]
    return layout.table(columns, name, numbers[layout.start :], "row")


def find_layout(rows: Sequence[Sequence[str]], numbers: NDArray[np.int64]) -> Layout:
    """Find the header among the first rows that are not blank; `numbers` are their places.

    Data starts at the first row that resembles the rows further down. The header is the best
    row above that, and what stands above the header is a title.
    """
    kinds = [[_kind(cell) for cell in row] for row in rows]
    lower = kinds[(len(rows) + 1) // 2 :] or kinds
    usual = [
        _usual_kind([row[i] for row in lower if i < len(row)]) for i in range(max(map(len, rows)))
    ]
    if _Kind.FORMULA in usual:  # Beside formulas, `halite` is a name and not H, Al, I and Te.
        usual = [_Kind.TEXT if kind is _Kind.ONE_CASE else kind for kind in usual]
    data = next((i for i, row in enumerate(rows) if _is_data(row, kinds[i], usual)), len(rows))
    plain_list = len(usual) == 1 and (len(rows) == 1 or _is_formula(rows[0][0]))
    if data == 0 or (plain_list and not any(HEADER_WORD.fullmatch(r[0].strip()) for r in rows)):
        return Layout(0, None, "")
    width = sorted(len(row) - row.count(_Kind.BLANK) for row in lower)[len(lower) // 2]

    def merit(i: int) -> tuple[bool, bool, int, int]:
        filled = len(kinds[i]) - kinds[i].count(_Kind.BLANK)
        named = any(HEADER_WORD.fullmatch(cell.strip()) for cell in rows[i])
        blank_rows_above = int(numbers[i]) - i
        return named and 2 * filled >= width, 2 * filled > width, blank_rows_above, filled

    best = max(range(data), key=merit)
    named, wide, _, filled = merit(best)
    first_column = next(i for i, kind in enumerate(usual) if kind is not _Kind.BLANK)
    lone_title = filled == 1 and not all(map(_is_blank, rows[best][: first_column + 1]))
    if lone_title and not named and (not wide or rows[best][0].startswith("#")):
        return Layout(data, None, _joined(rows[:data]))
    return Layout(best + 1, rows[best], _joined(rows[:best]))


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _joined(rows: Sequence[Sequence[str]]) -> str:
    return " ".join(cell.strip() for row in rows for cell in row if cell.strip())


def _kind(cell: str) -> _Kind:
    if not (cell := cell.strip()):
        return _Kind.BLANK
    if re.fullmatch(NUMBER, cell[:100]):
        return _Kind.NUMBER
    if cell.startswith("#"):
        return _Kind.TEXT
    if looks_like_formula(cell) or _is_compound(cell):
        return _Kind.FORMULA
    if spells_elements(cell):
        return _Kind.ONE_CASE if cell.isalpha() else _Kind.FORMULA
    return _Kind.TEXT


def _is_compound(cell: str) -> bool:
    """Ask the parser about the rarer ways to write a formula, such as `1T-TaS2`."""
    if len(cell) > 200 or cell.isalpha() or sum(map(str.isupper, cell)) < 2:
        return False
    return _is_formula(cell, elements=2)


def _is_formula(cell: str, elements: int = 1) -> bool:
    try:
        return len(parse(cell)) >= elements
    except FormulaError:
        return False


def _usual_kind(kinds: Sequence[_Kind]) -> _Kind:
    counts = Counter[_Kind](kind for kind in kinds if kind is not _Kind.BLANK)
    kind = max((_Kind.NUMBER, _Kind.ONE_CASE, _Kind.FORMULA), key=counts.__getitem__)
    if not counts:
        return _Kind.BLANK
    return kind if 3 * counts[kind] >= counts.total() else _Kind.TEXT


def _is_data(row: Sequence[str], kinds: Sequence[_Kind], usual: Sequence[_Kind]) -> bool:
    """Let each column of numbers or formulas vote on whether this row belongs to it."""
    counting = len(row) > 3 and list(row[1:]) == [str(n) for n in range(len(row) - 1)]
    if counting and kinds[0] in (_Kind.BLANK, _Kind.TEXT):  # The names that pandas makes up.
        return False
    if _Kind.FORMULA not in kinds and any(HEADER_WORD.fullmatch(cell.strip()) for cell in row):
        return False
    votes = 0
    for cell, kind, below in zip(row, kinds, usual, strict=False):
        if kind is _Kind.BLANK or below in (_Kind.BLANK, _Kind.TEXT):
            continue
        if HEADER_WORD.fullmatch(cell.strip()):
            return False
        # In a column of `fe2o3` and `nacl`, each is at home with the other.
        both_lower = cell.islower() and _Kind.ONE_CASE in (kind, below) and kind is not _Kind.TEXT
        if kind is below or (both_lower and below is not _Kind.NUMBER):
            votes += 2
        elif below is _Kind.FORMULA and _MISTYPED.fullmatch(cell.strip()):
            votes += any(c.isdigit() for c in cell)
        else:
            votes -= 1 if below is _Kind.NUMBER else 2
    return votes > 0
