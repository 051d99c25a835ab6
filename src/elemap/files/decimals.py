"""Refuses a number such as `1,500` unless its table shows that the mark is a decimal one."""

from collections.abc import Sequence
from typing import Any

import pyarrow.compute as pc

from elemap.files.cells import text_in
from elemap.files.table import Table
from elemap.runtime.errors import InputError

_GROUPED = r"^\s*[-+−]?[1-9]\d{0,2}MARK\d{3}(\D|$)"
_BELOW_ONE = r"^\s*[-+−]?0MARK\d+([eE][-+−]?\d+)?[\s%]*$"
_DECIMAL = r"^\s*[-+−]?((0|\d{4,})?MARK\d+|\d+MARK(\d{1,2}|\d{4,}))([eE][-+−]?\d+)?[\s%]*$"


def check_decimal_marks(table: Table, places: Sequence[int]) -> None:
    """Check the columns at `places`. A column's own numbers decide first, and then those of all.

    A comma is decimal where those have decimal commas only. A point is unless they have any.
    Elsewhere 1,2 may be a list, so it counts only between semicolons or tabs, as 0,5 always does.
    """
    every = range(table.frame.shape[1])
    for place in places:
        for mark in ",.":
            if (row := _first(table, place, _GROUPED, mark)) < 0:
                continue
            shown = _marks(table, [place]) or _marks(table, places)
            if not shown and (shown := _marks(table, every)) == ",":
                sure = any(_first(table, other, _BELOW_ONE, ",") >= 0 for other in every)
                shown = "," if sure or table.separator in (";", "\t") else "?"
            if (shown or ".") != mark:
                raise InputError(
                    f"{table.where(row)}: {table.frame.iloc[row, place]!s} may be a decimal or "
                    "thousands. Write no separator in thousands, and a decimal with a point and "
                    "other than three places, as 1.5 or 1.5000."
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
