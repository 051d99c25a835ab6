"""Writes a DataFrame as a workbook, in which text is always stored as text."""

import datetime
import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xlsxturbo

from elemap.files.serialise import cell_text, columns_of, is_missing
from elemap.runtime.errors import InputError

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767
MAX_CELLS = 50_000_000  # Each takes about 40 bytes while it is written.
_WHOLE_LIMIT = 10**15  # Excel keeps 15 digits.


def write_xlsx(frame: pd.DataFrame, path: Path) -> None:
    """Write one sheet with a frozen header. What a sheet cannot hold is refused, never cut."""
    if len(frame) > MAX_ROWS or frame.shape[1] > MAX_COLUMNS or frame.size > MAX_CELLS:
        raise InputError(
            f"the limits of a sheet are {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and "
            f"{MAX_CELLS:,} cells, and this table has {len(frame):,} rows of {frame.shape[1]:,}. "
            "Write .csv or .parquet."
        )
    columns = {place: _storable(cells, place) for place, cells in enumerate(columns_of(frame))}
    names = list(map(str, frame.columns))
    widths = {
        place: min(max(len(str(cell)) for cell in [names[place], *cells.iloc[:100]]) + 2, 40)
        for place, cells in columns.items()
    }
    try:
        xlsxturbo.df_to_xlsx(
            pd.DataFrame({i: cells.array for i, cells in columns.items()}).set_axis(names, axis=1),
            path,
            freeze_panes=True,
            column_widths=widths,
            header_format={"bold": True},
            constant_memory=True,
            compression_level=3,  # A third quicker than the usual 6, and 3% larger.
        )
    except xlsxturbo.XlsxTurboError as error:
        raise InputError(f"{str(error).rstrip('.')}.") from None


def _storable(cells: "pd.Series[Any]", place: int) -> "pd.Series[Any]":
    """Return a column in which each value that a sheet would change or drop has become text."""
    if cells.dtype.kind in "iuf" and not (cells.astype(float).abs() >= _WHOLE_LIMIT).any():
        return cells
    if pd.api.types.infer_dtype(cells) not in ("string", "empty"):
        cells = pd.Series(list(map(_storable_cell, cells)), dtype=object)
    for row in np.flatnonzero(cells.astype("string").str.len().fillna(0) > MAX_CHARACTERS):
        raise InputError(
            f"row {row + 2}, column {place + 1} has more than the {MAX_CHARACTERS:,} "
            "characters that a cell holds. Write .csv or .parquet."
        )
    return cells


def _storable_cell(cell: Any) -> Any:
    cell = cell.item() if isinstance(cell, np.number | np.bool_) else cell
    if is_missing(cell):
        return None
    if isinstance(cell, int):
        fits = abs(cell) < _WHOLE_LIMIT
    elif isinstance(cell, float):
        fits = math.isfinite(cell)
    else:
        fits = isinstance(cell, datetime.date) and not getattr(cell, "tzinfo", None)
    return cell if fits else cell_text(cell)
