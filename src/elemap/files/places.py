"""Decides where a table's compositions are: on which sheet, and in which column or columns."""

import os
from typing import Any, TypeAlias

from elemap.files.amount_columns import amount_columns, named_columns, settle_doubts
from elemap.files.formula_column import Evidence, best_candidates, find_column, listed
from elemap.files.headers import AmountColumn
from elemap.files.tables import Table, read_table
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

# The position of the formula column, or else the columns of amounts.
Place: TypeAlias = int | list[AmountColumn]


class _NoFormulas(InputError):
    """A table in which nothing looks like a composition; another sheet may hold them."""


def locate_in_file(
    path: str | os.PathLike[str], column: Any, sheet: str | int | None, encoding: str | None
) -> tuple[Table, Place]:
    """Find the compositions; with no sheet chosen, in the first sheet that has any."""
    table = read_table(path, sheet, encoding)
    others = table.other_sheets if sheet is None and os.fspath(path) != "-" else ()
    try:
        place = locate(table, column, only_sheet=not others)
    except _NoFormulas as refusal:
        for other in others:
            try:
                table = read_table(path, other)
                place = locate(table, column, only_sheet=False)
                break
            except InputError as error:
                if not isinstance(error, _NoFormulas) and not str(error).endswith("is empty."):
                    raise
        else:
            raise refusal from None
    if others:
        notes.info("Reading %s. --sheet chooses among %s.", table.name, listed(table.other_sheets))
    return table, place


def locate(table: Table, column: Any, only_sheet: bool = True) -> Place:
    """Find the compositions in the `column` that the user gave, or else wherever they are."""
    names = list(table.frame.columns)
    if column is not None:
        several = isinstance(column, list | tuple)
        if not several and (place := find_column(table, column)) is not None:
            return place
        if amounts := named_columns(table, column if several else str(column).split(",")):
            return amounts
        raise _NoFormulas(f"{table.name}: there is no column {column!r}. It has {listed(names)}.")
    if len(names) == 1 and only_sheet:
        return 0
    best = best_candidates(table)
    evidence = best[0].evidence if best else 0
    rivals = [
        repr(c.name)
        if table.has_header and c.name.strip() and names.count(c.name) == 1
        else str(c.position + 1)
        for c in best
    ]
    if evidence < Evidence.FORMULA_WORD and (amounts := amount_columns(table)):
        if evidence < Evidence.COMPOUNDS:
            return settle_doubts(table, amounts)
        if sum(not each.doubtful for each in amounts) > 1:
            rivals.append(",".join(each.formula for each in amounts))
    if len(rivals) > 1:
        raise InputError(
            f"{table.name}: the compositions may be in more than one place. "
            f"Choose with --column {' or --column '.join(rivals[:12])}."
        )
    if not best:
        raise _NoFormulas(
            f"{table.name}: no column holds formulas. Choose among {listed(names)} with --column."
        )
    return best[0].position
