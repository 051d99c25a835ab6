"""Turns a DataFrame into CSV, JSON or Arrow, a whole column at a time."""

import datetime
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elemap.files.cells import NUMBER, text_in
from elemap.runtime.threads import map_threads, spans

TEXT = pa.large_string()


def columns_of(frame: pd.DataFrame) -> list["pd.Series[Any]"]:
    """Return the columns by position, since names may repeat."""
    return [cells for _, cells in frame.items()]


def pieces_of(frame: pd.DataFrame) -> Iterator[list["pd.Series[Any]"]]:
    """Yield the columns of runs of rows, to keep memory bounded."""
    rows = max(512, min(2**16, 2**20 // (frame.shape[1] or 1)))
    for start, stop in spans(len(frame) if frame.shape[1] else 0, rows):
        yield columns_of(frame.iloc[start:stop])


def is_missing(value: Any) -> bool:
    return value is None or (pd.api.types.is_scalar(value) and bool(pd.isna(value)))


def as_text(cells: "pd.Series[Any]") -> Any:
    """Return each cell as text that loses nothing, in an Arrow array with nulls for missing."""
    if cells.dtype.kind in "iuf":
        return _number_text(_flat(pa.array(cells, from_pandas=True)))
    if cells.dtype == object and pd.api.types.infer_dtype(cells) not in ("string", "empty"):
        return pa.array([None if is_missing(cell) else cell_text(cell) for cell in cells], TEXT)
    return text_in(cells)


def _number_text(numbers: Any) -> Any:
    text = numbers.cast(TEXT)
    if not pa.types.is_float64(numbers.type):
        return text
    # An id among blanks or decimals is a float, which Arrow would write as 1.2345678901e+10.
    size = pc.abs(numbers)
    long = pc.and_(pc.greater_equal(size, 1e10), pc.less(size, 1e15))
    if not pc.any(long).as_py():
        return text
    whole = pc.and_(long, pc.equal(numbers, pc.floor(numbers)))
    return pc.coalesce(pc.if_else(whole, numbers, None).cast(pa.int64()).cast(TEXT), text)


def cell_text(cell: Any) -> str:
    return _json(cell) if isinstance(cell, dict | list | tuple | np.ndarray) else str(cell)


def joined(parts: Sequence[Any], separator: str = "") -> Any:
    """Join Arrow arrays of text, and plain strings, row by row. A null makes its row null."""
    parts = [pa.scalar(part, TEXT) if isinstance(part, str) else part for part in parts]
    return pc.binary_join_element_wise(*parts, pa.scalar(separator, TEXT))


def lines_of(rows: Any, separator: str = "\n") -> bytes:
    """Join an Arrow array of text into one run of UTF-8."""
    whole = pa.LargeListArray.from_arrays([0, len(rows)], rows)
    return bytes(pc.binary_join(whole, pa.scalar(separator, TEXT))[0].as_buffer())


def unique_names(names: Iterable[Any]) -> list[str]:
    """Number the repeats (`T`, `T.1`), for formats in which a name finds a column."""
    texts = [str(name) for name in names]
    taken, unique = set(texts), dict[str, None]()
    for text in texts:
        name, repeat = text, 0
        while name in unique or (repeat and name in taken):
            repeat += 1
            name = f"{text}.{repeat}"
        unique[name] = None
    return list(unique)


def delimited_text(frame: pd.DataFrame, separator: str) -> Iterator[bytes]:
    """Yield `frame` as CSV or TSV in UTF-8."""

    def field(text: Any) -> Any:
        # A spreadsheet runs a cell that starts like this, unless it is a number or a lone sign.
        risky = pc.match_substring_regex(text, r"^(\s*[-+=@]|[\t\r])")
        if pc.any(risky).as_py():
            harmless = pc.match_substring_regex(text, rf"^ *({NUMBER}%?|[-+]) *$")
            text = pc.if_else(pc.and_not(risky, harmless), joined(["'", text]), text)
        # Every separator is quoted, as a spreadsheet may split at another than ours.
        special = pc.match_substring_regex(text, '[,;\t"\r\n]')
        if pc.any(special).as_py():
            text = pc.if_else(
                special, joined(['"', pc.replace_substring(text, '"', '""'), '"']), text
            )
        return text

    def column(cells: "pd.Series[Any]") -> Any:
        text = as_text(cells) if cells.dtype.kind in "iuf" else field(as_text(cells))
        return text.fill_null('""' if frame.shape[1] == 1 else "")  # A blank line is no row.

    yield lines_of(field(pa.array(map(str, frame.columns), TEXT)), separator) + b"\n"
    for columns in pieces_of(frame):
        yield lines_of(joined(map_threads(column, columns), separator)) + b"\n"


def json_text(frame: pd.DataFrame) -> Iterator[bytes]:
    """Yield `frame` as a JSON list of records, one a line. Missing and infinite values are null."""
    keys = [f"{_json(name)}: " for name in unique_names(frame.columns)]
    yield b"["
    for number, columns in enumerate(pieces_of(frame)):
        parts: list[Any] = []
        for key, values in zip(keys, map_threads(_json_values, columns), strict=True):
            parts += [(", " if parts else "{") + key, values.fill_null("null")]
        yield (b",\n" if number else b"\n") + lines_of(joined([*parts, "}"]), ",\n")
    yield b"\n]\n"


def _json_values(cells: "pd.Series[Any]") -> Any:
    if cells.dtype.kind in "iuf":
        return as_text(cells.mask(cells.abs() == np.inf) if cells.dtype.kind == "f" else cells)
    if cells.dtype.kind == "b":
        return pc.utf8_lower(as_text(cells))
    if pd.api.types.infer_dtype(cells) == "string":
        text = as_text(cells)
        if not pc.any(pc.match_substring_regex(text, r"[\x00-\x1f]")).as_py():
            text = pc.replace_substring(pc.replace_substring(text, "\\", "\\\\"), '"', '\\"')
            return joined(['"', text, '"'])
    return pa.array([_json(cell) for cell in cells], TEXT)


def _json(value: Any) -> str:
    return json.dumps(_plain(value), ensure_ascii=False)


def _plain(value: Any) -> Any:
    """Return `value` in the types that JSON has."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    if is_missing(value) or (isinstance(value, float | np.floating) and np.isinf(value)):
        return None
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    return value if isinstance(value, str | int | float) else str(value)


def arrow_table(frame: pd.DataFrame) -> pa.Table:
    """Return `frame` as Arrow, in which repeated names get numbers."""
    return pa.table(list(map(arrow_column, columns_of(frame))), names=unique_names(frame.columns))


def arrow_column(cells: "pd.Series[Any]") -> Any:
    """Return the cells in the one Arrow type that loses nothing of any, which may be text."""
    kind = pd.api.types.infer_dtype(cells) if cells.dtype == object else ""
    if kind in ("mixed", "mixed-integer", "unknown-array"):
        return as_text(cells)
    try:
        # A workbook gives midnight as a date, and Arrow would drop the times that follow one.
        if kind == "date" and any(isinstance(cell, datetime.datetime) for cell in cells):
            return pa.array(pd.to_datetime(cells), from_pandas=True)
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError, ValueError):
        return as_text(cells)


def _flat(array: Any) -> Any:
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
