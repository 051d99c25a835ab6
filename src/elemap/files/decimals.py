"""Refuses a number such as `1,500` unless its table shows that the mark is a decimal one."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow.compute as pc

from elemap.files.cells import text_in
from elemap.files.table import Table
from elemap.runtime.errors import InputError

_GROUPED = r"^\s*[-+−]?[1-9]\d{0,2}MARK\d{3}(\D|$)"
_DECIMAL = r"^\s*[-+−]?((0|\d{4,})?MARK\d+|\d+MARK(\d{1,2}|\d{4,}))([eE][-+−]?\d+)?[\s%]*$"


def check_decimal_marks(table: Table, places: Iterable[int]) -> None:
    """Check the columns at `places`. A column's own numbers decide first, and then the table's.

    A comma is decimal where those have decimal commas only. A point is unless they have any.
    """
    for place in places:
        for mark in ",.":
            if (row := _first(table, place, _GROUPED, mark)) < 0:
                continue
            shown = _marks(table, [place]) or _marks(table, range(table.frame.shape[1]))
            if (shown or ".") != mark:
                raise InputError(
                    f"{table.where(row)}: {table.frame.iloc[row, place]!s} may be a decimal or "
                    "thousands. Write decimals with a point, and thousands with no separator."
                )


def _marks(table: Table, places: Sequence[int]) -> str:
    """Return the marks that some number in these columns can only mean as decimal."""
    return "".join(m for m in ",." if any(_first(table, p, _DECIMAL, m) >= 0 for p in places))


def _first(table: Table, place: int, pattern: str, mark: str) -> int:
    cells = table.frame.iloc[:, place]
    if cells.dtype.kind != "O":
        return -1
    found: Any = pc.match_substring_regex(text_in(cells), pattern.replace("MARK", f"[{mark}]"))
    return int(pc.index(found, True).as_py())
