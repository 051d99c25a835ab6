"""Reads the compositions in a user's table, wherever in it they are."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.formula import FormulaError
from elemap.chemistry.reading import Reading, read_formulas
from elemap.files.cells import NUMBER, numbers_in
from elemap.files.cifs import is_cif_source, read_cifs
from elemap.files.element_columns import (
    ElementColumn,
    element_columns,
    named_element_columns,
    read_element_columns,
    settle_doubts,
)
from elemap.files.formula_column import Evidence, best_candidates, find_column, listed
from elemap.files.shares import read_as_headed
from elemap.files.tables import Table, arrow_frame, read_table
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

_VARIABLE_OF = {"x": "x", "y": "y", "z": "z", "δ": "δ", "delta": "δ"}
# The Materials Project's headers, under which NaN is sodium nitride and Ba(ZnSb)2 multiplies.
_WRITTEN_BY_PYMATGEN = ("formula_pretty", "pretty_formula")


class _NoFormulas(InputError):
    """A table in which nothing looks like a composition; another sheet may hold them."""


@dataclass(frozen=True, eq=False)
class FormulaTable:
    """A user's table and the compositions in it. Rows are counted by position, from 0."""

    table: Table
    # The place of the formula column, or None where there is a column for each element.
    position: int | None
    reading: Reading

    @property
    def frame(self) -> pd.DataFrame:
        """The user's columns, unchanged."""
        return self.table.frame

    @property
    def column(self) -> str | None:
        """The name of the formula column. Others may share it, so index by `position`."""
        return None if self.position is None else str(self.frame.columns[self.position])

    def where(self, row: int) -> str:
        """Name the place of a row for a message, as in `samples.xlsx, row 14`."""
        return self.table.where(row)


def read_formula_table(
    source: Any,
    column: str | int | Sequence[str] | None = None,
    sheet: str | int | None = None,
    variables: Mapping[str, Any] | None = None,
    **options: Any,
) -> FormulaTable:
    """Read the compositions in a file, CIFs, a pandas or polars table or column, or a list.

    `column` is the formula column's name or number (from 1), or the element columns as a list or
    as `Fe,Cr,Ni`; by default they are found. Each of `variables` is a number, a column's name or
    one number for each row, and columns named x, y, z or δ serve by default. `options` go to the
    parser. A row that cannot be read keeps its place, with its error in `.reading`.

    >>> found = read_formula_table(pd.DataFrame({"name": ["La2-xSrxCuO4"], "x": ["0,15"]}))
    >>> found.column, found.reading.compositions[0].formula
    ('name', 'La1.85Sr0.15CuO4')
    """
    if isinstance(source, FormulaTable):
        return source
    if isinstance(source, Compositions):
        table = Table.of(pd.DataFrame({"formula": source.formulas}), "formulas")
        return FormulaTable(table, 0, Reading(source, np.ones(len(source), bool), {}, {}))
    if isinstance(source, str | os.PathLike):
        if is_cif_source(source):
            return _cif_table(source)
        table, place = _locate_in_file(source, column, sheet)
    else:
        table = _table_of(source)
        place = _locate(table, column)
    if not isinstance(place, int):
        reading = read_element_columns(table, place, chosen=column is not None)
        return FormulaTable(table, None, _refuse_rows(reading, table, table.overfull.tolist()))
    if not table.has_header:
        table = replace(table, frame=table.frame.rename(columns={f"column {place + 1}": "formula"}))
    # A lone column is named too, in case its first line was meant as a formula.
    if column is None and (table.frame.shape[1] > 1 or table.frame.columns[0] != "formula"):
        name = listed([table.frame.columns[place]]) if table.has_header else place + 1
        notes.info("%s: reading the formulas in column %s.", table.name, name)
    cells = table.frame.iloc[:, place]
    header = str(table.frame.columns[place])
    if header in _WRITTEN_BY_PYMATGEN:
        options = {"literal": True} | options
    values = _values(table, variables or {}, cells)
    reading = read_as_headed(cells, header, partial(read_formulas, variables=values, **options))
    return FormulaTable(table, place, _refuse_rows(reading, table, _shifted_rows(table, place)))


def _cif_table(path: str | os.PathLike[str]) -> FormulaTable:
    """Make a row of each structure, followed by an unreadable one for each that failed."""
    found = read_cifs(path)
    count = len(found.entries)
    frame = found.entries[["id", "formula", "path", "space_group", "note"]]
    frame = frame.reindex(range(count + len(found.failures)))
    errors = {row: FormulaError("", why) for row, why in enumerate(found.failures, count)}
    reading = Reading(found.compositions, np.arange(len(frame)) < count, errors, {})
    return FormulaTable(Table.of(frame, os.fspath(path), "entry"), 1, reading)


def _table_of(source: Any) -> Table:
    if isinstance(source, pd.DataFrame):
        return Table.of(source, "table")
    if isinstance(source, pd.Series):
        return Table.of(source.to_frame("formula" if source.name is None else source.name), "table")
    if type(source).__module__.startswith("polars"):
        source = source.collect() if hasattr(source, "collect") else source
        source = (
            source.to_frame(source.name or "formula") if hasattr(source, "to_frame") else source
        )
        return Table.of(arrow_frame(source.to_arrow()), "table")
    single = isinstance(source, Mapping) or not hasattr(source, "__iter__")
    items = [source] if single else list(source)
    cells = np.fromiter(items, object, len(items))  # Keeps NumPy from looking inside the objects.
    return Table.of(pd.DataFrame({"formula": cells}), "formulas", "item")


def _locate_in_file(
    path: str | os.PathLike[str], column: Any, sheet: str | int | None
) -> tuple[Table, int | list[ElementColumn]]:
    """Find the compositions; with no sheet chosen, in the first sheet that has any."""
    table = read_table(path, sheet)
    others = table.other_sheets if sheet is None and os.fspath(path) != "-" else ()
    try:
        place = _locate(table, column, only_sheet=not others)
    except _NoFormulas as refusal:
        for other in others:
            try:
                table = read_table(path, other)
                place = _locate(table, column, only_sheet=False)
                break
            except InputError as error:
                if not isinstance(error, _NoFormulas) and not str(error).endswith("is empty."):
                    raise
        else:
            raise refusal from None
    if others:
        notes.info("Reading %s. --sheet chooses among %s.", table.name, listed(table.other_sheets))
    return table, place


def _locate(table: Table, column: Any, only_sheet: bool = True) -> int | list[ElementColumn]:
    """Return the place of the formula column, or else the element columns."""
    names = list(table.frame.columns)
    if column is not None:
        several = isinstance(column, list | tuple)
        if not several and (place := find_column(table, column)) is not None:
            return place
        if elements := named_element_columns(table, column if several else str(column).split(",")):
            return elements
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
    if evidence < Evidence.FORMULA_WORD and (elements := element_columns(table)):
        if evidence < Evidence.COMPOUNDS:
            return settle_doubts(table, elements)
        if sum(not element.doubtful for element in elements) > 1:
            rivals.append(",".join(element.symbol for element in elements))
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


def _values(table: Table, variables: Mapping[str, Any], cells: "pd.Series[Any]") -> dict[str, Any]:
    """Return each variable as a number, or as one number for each row."""
    values: dict[str, Any] = {}
    for name, value in variables.items():
        if isinstance(value, str) and re.fullmatch(NUMBER, value.strip()):
            value = float(numbers_in(pd.Series([value]))[0])
        elif isinstance(value, str):
            if (place := find_column(table, value)) is None:
                raise InputError(
                    f"{table.name}: {name}={value} is neither a number nor one of the columns "
                    f"{listed(list(table.frame.columns))}."
                )
            value = _numbers(table.frame.iloc[:, place])
        values[_VARIABLE_OF.get(name, name)] = value
    for name in dict.fromkeys(str(name) for name in table.frame.columns):
        variable = _VARIABLE_OF.get(name.strip())
        if variable and variable not in values and _mentions(cells, variable):
            values[variable] = _numbers(table.frame.iloc[:, find_column(table, name) or 0])
            notes.info("%s: taking %s from the column of that name.", table.name, variable)
    return values


def _numbers(cells: "pd.Series[Any]") -> NDArray[np.float64]:
    """Return a variable's values, of which some may be fractions such as 1/3."""
    values = numbers_in(cells).copy()
    for row in np.flatnonzero(np.isnan(values) & cells.notna().to_numpy()).tolist():
        if fraction := re.fullmatch(
            r"([0-9]{1,9})/([1-9][0-9]{0,8})", str(cells.iloc[row]).strip()
        ):
            values[row] = int(fraction[1]) / int(fraction[2])
    return values


def _mentions(cells: "pd.Series[Any]", variable: str) -> bool:
    """Say whether any formula may use `variable`. The y of Dy is not one."""
    pattern = {"δ": "δ|∂|delta", "y": "(?:^|[^D])y"}.get(variable, variable)
    return bool(cells.astype("string[pyarrow]").str.contains(pattern).any())


def _shifted_rows(table: Table, place: int) -> list[int]:
    """Return the overfull rows whose extra separator may have cut or moved the formula."""
    if not len(table.overfull) or place + 1 == table.frame.shape[1]:
        return []
    rows = table.frame.iloc[table.overfull].fillna("")
    cells, after = rows.iloc[:, place], rows.iloc[:, place + 1]
    cut = cells.str.contains(r"\d$") & after.str.match(r"\d")
    if place:
        cut |= rows.iloc[:, place - 1].str.contains(r"\d$") & cells.str.match(r"\d")
        cut |= read_formulas(after).readable
    shifted: list[int] = table.overfull[cut.to_numpy(bool)].tolist()
    return shifted


def _refuse_rows(reading: Reading, table: Table, rows: list[int]) -> Reading:
    if not rows:
        return reading
    reason = (
        "the row has more cells than the header, so a comma may have split a number. "
        "Put quotes around cells that hold the separator."
    )
    texts = (" | ".join(cells.dropna()) for _, cells in table.frame.iloc[rows].iterrows())
    return reading.without(
        {row: FormulaError(text, reason) for row, text in zip(rows, texts, strict=True)}
    )
