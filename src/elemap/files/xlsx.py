"""Writes a DataFrame as a workbook, in which text is always stored as text."""

import datetime
import math
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import XlsxFileError

from elemap.files.serialise import cell_text, pieces_of
from elemap.runtime.errors import InputError
from elemap.runtime.progress import progress

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767
_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",  # Before `date`, its base class.
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def write_xlsx(frame: pd.DataFrame, path: Path) -> None:
    """Write one sheet with a frozen header. What a sheet cannot hold is refused, never cut."""
    if len(frame) > MAX_ROWS or frame.shape[1] > MAX_COLUMNS:
        raise InputError(
            f"a sheet holds {MAX_ROWS:,} rows of {MAX_COLUMNS:,} columns, and this table has "
            f"{len(frame):,} of {frame.shape[1]:,}. Write .csv or .parquet."
        )
    try:
        with xlsxwriter.Workbook(path, {"constant_memory": True, "use_zip64": True}) as book:
            _fill(book, frame)
    except XlsxFileError as error:
        raise InputError(f"{error}.") from None


def _fill(book: Any, frame: pd.DataFrame) -> None:
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    times = {kind: book.add_format({"num_format": form}) for kind, form in _TIME_FORMATS.items()}

    def write_text(row: int, column: int, text: str, style: Any = None) -> None:
        if len(text) > MAX_CHARACTERS:
            raise InputError(
                f"row {row + 1}, column {column + 1} has more than the {MAX_CHARACTERS:,} "
                "characters that a cell holds. Write .csv or .parquet."
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # In one piece, XlsxWriter would take it for its own markup and not escape it.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, column, text, style)

    def write_other(row: int, column: int, cell: Any) -> None:
        style = next((style for kind, style in times.items() if isinstance(cell, kind)), None)
        cell = cell.item() if isinstance(cell, np.number | np.bool_) else cell
        if isinstance(cell, bool):
            sheet.write_boolean(row, column, bool(cell))
        elif (isinstance(cell, float) and math.isfinite(cell)) or (
            isinstance(cell, int) and abs(cell) < 10**15  # Excel keeps 15 digits.
        ):
            sheet.write_number(row, column, cell)
        elif style and not getattr(cell, "tzinfo", None) and getattr(cell, "year", 1900) >= 1900:
            sheet.write_datetime(row, column, cell, style)
        else:
            write_text(row, column, cell_text(cell))

    bold = book.add_format({"bold": True})
    for column, (name, cells) in enumerate(frame.iloc[:100].items()):
        longest = max(len(str(cell)) for cell in [name, *cells])
        sheet.set_column(column, column, min(longest + 2, 40))
        write_text(0, column, str(name), bold)
    records = chain.from_iterable(
        zip(
            *(cells.astype(object).where(cells.notna(), None).tolist() for cells in columns),
            strict=True,
        )
        for columns in pieces_of(frame)
    )
    for row, record in enumerate(progress(records, "Writing the sheet", len(frame), "row"), 1):
        for column, cell in enumerate(record):
            if type(cell) is str:
                write_text(row, column, cell)
            elif type(cell) in (float, int) and abs(cell) < 1e15:
                sheet.write_number(row, column, cell)
            elif cell is not None:
                write_other(row, column, cell)
