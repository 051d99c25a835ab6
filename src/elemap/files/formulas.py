"""Reads the compositions in a user's table, wherever in it they are."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.chemistry.composition import Composition
from elemap.chemistry.compositions import Compositions
from elemap.chemistry.formula import FormulaError
from elemap.chemistry.reading import Reading, read_formulas
from elemap.files.amounts import read_amounts
from elemap.files.cifs import is_cif_source, read_cifs
from elemap.files.formula_column import listed
from elemap.files.places import locate, locate_in_file
from elemap.files.shares import read_as_headed
from elemap.files.tables import Table, arrow_frame
from elemap.files.variables import variables_in
from elemap.runtime.notebook import Shown
from elemap.runtime.progress import notes

# The Materials Project's headers, under which NaN is sodium nitride and Ba(ZnSb)2 multiplies.
_WRITTEN_BY_PYMATGEN = ("formula_pretty", "pretty_formula")


@dataclass(frozen=True, eq=False, repr=False)
class FormulaTable(Shown):
    """A user's table and the compositions in it. Rows are counted by position, from 0."""

    table: Table
    # The place of the formula column, or None where there is a column for each element or oxide.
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

    def _headline(self) -> str:
        return f"{self.table.name}: {self.reading}"

    def _main_table(self) -> pd.DataFrame:
        head = self.reading.head()
        theirs = self.frame.iloc[head.index]
        return pd.concat([theirs, head.set_axis(theirs.index)], axis=1)

    def limited_to(
        self,
        usable: Callable[[Compositions], NDArray[np.bool_]],
        reason: Callable[[Composition], object],
    ) -> "FormulaTable":
        """Count the rows that are not `usable` as unreadable too, each for its `reason`."""
        batch = self.reading.compositions
        unusable = ~usable(batch)
        rows = np.flatnonzero(self.reading.readable)[unusable].tolist()
        errors = [FormulaError("", str(reason(composition))) for composition in batch[unusable]]
        return replace(self, reading=self.reading.without(dict(zip(rows, errors, strict=True))))


def read_formula_table(
    source: Any,
    column: str | int | Sequence[str] | None = None,
    sheet: str | int | None = None,
    variables: Mapping[str, Any] | None = None,
    encoding: str | None = None,
    **options: Any,
) -> FormulaTable:
    """Read the compositions in a file, CIFs, a pandas or polars table or column, or a list.

    `column` is the formula column's name or number (from 1), or the columns of amounts as a list
    or as `Fe,Cr,Ni`; by default they are found. Each of `variables` is a number, a column's name
    or one number for each row, and columns named x, y, z or δ serve by default. `encoding` is as
    for `read_table`, and `options` go to the parser. A row that cannot be read keeps its place,
    with its error in `.reading`.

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
        table, place = locate_in_file(source, column, sheet, encoding)
    else:
        table = _table_of(source)
        place = locate(table, column)
    if not isinstance(place, int):
        reading = read_amounts(table, place, chosen=column is not None)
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
    values = variables_in(table, variables or {}, cells)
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
