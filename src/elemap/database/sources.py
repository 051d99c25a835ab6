"""Turns a user's table, CIFs or another database into stored entries."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.identity import composition_keys
from elemap.chemistry.reading import read_formulas
from elemap.database import storage
from elemap.database.statuses import stated_statuses, truths
from elemap.files.cells import numbers_in
from elemap.files.cifs import is_cif_source, read_cifs
from elemap.files.formula_column import find_column, listed
from elemap.files.formulas import FormulaTable, read_formula_table
from elemap.files.serialise import as_text, columns_of, unique_names
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

# The headers that each standard column is taken from, best first, as lower-case letters only.
HEADERS = {
    "id": "id collectioncode collcode icsdid icsdcode icsd codid materialid mpid entryid sampleid "
    "sampleno idno",
    "source": "source",
    "path": "path",
    "note": "note",
    "space_group": "spacegroup spacegroupnumber spacegroupno",
    "year": "year publicationyear",
    "e_above_hull": "eabovehull energyabovehull eabovehullevatom energyabovehullevatom",
    "ordered": "ordered",
    "lost_hydrogen": "losthydrogen",
}
RANGES = {"space_group": (1, 230), "year": (1000, 9999)}
CALCULATED_ID = "(?:^|_)(?:mp|mvc|oqmd|JVASP)-"


class Source(NamedTuple):
    """What one source holds, in the order that `Database` takes it."""

    table: pa.Table
    name: str
    skipped: list[str]


def read_source(
    source: Any, *, status: str | None = None, id_column: str | None = None, **reading: Any
) -> Source:
    """Read a path, a DataFrame or a list of formulas.

    `status` marks every entry "experimental" or "computed"; by default an entry is experimental
    unless its file says otherwise. `id_column` names a table's ids. `reading` goes to
    `read_formula_table`.
    """
    if isinstance(source, str | os.PathLike):
        if storage.is_database(Path(source)):
            return Source(storage.read(Path(source)), str(source), [])
        if is_cif_source(source):
            return _from_cifs(Path(source), status)
    return _from_table(read_formula_table(source, **reading), status, id_column)


def printable(texts: "pd.Series[Any]", compositions: Compositions) -> NDArray[np.object_]:
    """Return each text where it reads as its composition with no help, and else a printed formula.

    `La2-xSrxCuO4`, or sodium nitride's `NaN`, would be of no use in a search result.
    """
    formulas = np.array(texts.astype("string").str.strip(), dtype=object)
    again = read_formulas(formulas)
    same = again.readable.copy()
    same[same] = composition_keys(again.compositions) == composition_keys(compositions)[same]
    same[list(again.notes)] = False
    formulas[~same] = [composition.formula for composition in compositions[~same]]
    return formulas


def _from_cifs(path: Path, status: str | None) -> Source:
    found = read_cifs(path)
    computed = found.entries["theoretical"] | found.entries["id"].str.contains(CALCULATED_ID)
    entries = found.entries.drop(columns="theoretical").assign(
        status=status or np.where(computed, "computed", "experimental"),
        source=path.resolve().name,
    )
    return Source(storage.arrange(entries, found.compositions), str(path), found.failures)


def _from_table(found: FormulaTable, status: str | None, id_column: str | None) -> Source:
    table, reading = found.table, found.reading
    rows = np.flatnonzero(reading.readable)
    names = unique_names(table.frame.columns)
    theirs = dict(
        zip(names, columns_of(table.frame.iloc[rows].reset_index(drop=True)), strict=True)
    )
    headers = {re.sub("[^a-z]", "", name.lower()): name for name in reversed(names)}
    plain = {header: theirs[name] for header, name in headers.items()}
    if id_column is not None:
        if (place := find_column(table, id_column)) is None:
            raise InputError(
                f"{table.name}: there is no column {id_column!r}. It has {listed(names)}."
            )
        headers["id"] = names[place]

    ours: dict[str, Any] = {}
    for column, accepted in HEADERS.items():
        for name in (headers[header] for header in accepted.split() if header in headers):
            if name in theirs and (values := _standard(column, theirs[name])) is not None:
                ours[column] = values
                if name == column:
                    del theirs[name]
                break
    entries = pd.DataFrame(ours, index=range(len(rows)))
    stated = None if status else stated_statuses(plain, lambda row: found.where(rows[row]))
    entries["status"] = (
        (status or _default_status(entries, table.name)) if stated is None else stated
    )
    entries["formula"] = printable(pd.Series(reading.compositions.formulas), reading.compositions)
    for name in ("formula", "status"):
        if name in theirs and as_text(theirs[name]) == as_text(entries[name]):
            del theirs[name]
    if "source" not in entries:
        entries["source"] = Path(table.name).name
    if "id" not in entries:
        entries["id"] = [f"{table.unit} {number}" for number in table.numbers[rows]]
    if "note" not in entries:
        entries["note"] = pd.Series(rows).map(reading.notes)

    reserved = [*storage.COLUMNS, *storage.HIDDEN, *storage.DERIVED]
    kept = unique_names(f"user_{name}" if name in reserved else name for name in theirs)
    entries = entries.filter(list(storage.COLUMNS)).assign(
        **dict(zip(kept, theirs.values(), strict=True))
    )
    skipped = [f"{found.where(row)}: {error}" for row, error in sorted(reading.errors.items())]
    return Source(storage.arrange(entries, reading.compositions), table.name, skipped)


def _standard(column: str, cells: "pd.Series[Any]") -> Any:
    """Return the cells as the standard column, or None if they evidently mean something else."""
    text = pd.Series(as_text(cells), dtype="string[pyarrow]")
    if column in ("id", "source", "path", "note"):
        return text
    if column in ("ordered", "lost_hydrogen"):
        values = truths(cells)
    else:
        values = pd.Series(numbers_in(cells))
        if column in RANGES:
            values = values.where(values.between(*RANGES[column]) & (values % 1 == 0))
    return values if values.notna().sum() == text.notna().sum() else None


def _default_status(entries: pd.DataFrame, name: str) -> str:
    """An export of a calculation database need not say which of its entries have been made."""
    if {"id", "e_above_hull"} <= {*entries} and entries["id"].str.contains(CALCULATED_ID).all():
        notes.info("%s: no column says what has been made, so its entries are computed.", name)
        return "computed"
    return "experimental"
