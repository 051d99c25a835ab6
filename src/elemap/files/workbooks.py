"""Reads one sheet of a workbook. Cells keep their types."""

import io
import zipfile
import zlib
from dataclasses import replace
from typing import Any

import python_calamine as calamine

from elemap.files.formatting import spell_out_formatting
from elemap.files.layout import check_grid, grid_table
from elemap.files.table import Table
from elemap.runtime.errors import InputError


def workbook_table(content: bytes, name: str, sheet: str | int | None) -> Table:
    """Read the sheet with this name or number (from 1), or else the first that has cells."""
    try:
        if content.startswith(b"PK"):
            content = spell_out_formatting(content)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible = [
            about.name
            for about in book.sheets_metadata
            if about.typ == calamine.SheetTypeEnum.WorkSheet
            and about.visible == calamine.SheetVisibleEnum.Visible
        ]
        wanted = visible if sheet is None else [_find_sheet(book.sheet_names, sheet)]
        sheets = (book.get_sheet_by_name(each, load_merged_cells=False) for each in wanted)
        chosen = next((each for each in sheets if each.end), None)
        if chosen is None or chosen.end is None:
            raise InputError("it is empty." if sheet is None else f"sheet {sheet!r} is empty.")
        check_grid(chosen.end[0] + 1, chosen.end[1] + 1)
        grid = chosen.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    except (
        calamine.CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        RuntimeError,
        SyntaxError,
    ) as error:
        raise InputError(f"cannot open it as a workbook ({error}). Save it as xlsx.") from None
    for row in grid:
        row[:] = map(_plain, row)
    if len(book.sheet_names) > 1:
        name += f", sheet {chosen.name!r}"
    others = tuple(other for other in visible if other != chosen.name)
    return replace(grid_table(grid, name), other_sheets=others)


def _plain(cell: Any) -> Any:
    """Return a cell as it shows: a workbook stores 7 as 7.0, and `#N/A` as an error code."""
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    return cell.value if type(cell) is calamine.CellError else cell


def _find_sheet(names: list[str], sheet: str | int) -> str:
    for name in names:
        if isinstance(sheet, str) and name.strip().casefold() == sheet.strip().casefold():
            return name
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise InputError(f"there is no sheet {sheet!r}. It has {', '.join(map(repr, names))}.")
