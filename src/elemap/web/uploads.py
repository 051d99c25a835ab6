"""Receives a table, and reads it within limits. It lasts no longer than its request."""

import asyncio
import io
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from fastapi import Request
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from elemap.files.content import check_size, unpack
from elemap.files.formulas import FormulaTable, read_formula_table
from elemap.files.table import Table
from elemap.files.tables import read_table
from elemap.runtime.errors import InputError
from elemap.web.formulas import Typed
from elemap.web.limits import LIMITS
from elemap.web.notes import gathered_notes
from elemap.web.refusals import NO_CIFS, Refused

# The file's own name never reaches the server. This one is what messages call it.
NAME = "your file"
# For a route's `openapi_extra`.
BODY: dict[str, Any] = {
    "requestBody": {
        "description": "The file itself: CSV, TSV, a workbook, Parquet or JSON, gzipped or not.",
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class Place(BaseModel, extra="forbid"):
    """Where in an upload the formulas are."""

    column: Typed | None = Field(
        None, description="A name or a number from 1, or element columns as `Fe,Cr,Ni`."
    )
    sheet: Typed | None = Field(default=None, description="A name or a number from 1.")


class Layout(BaseModel):
    """What an upload was found to hold."""

    columns: list[str]
    sheets: list[str] = Field(description="The workbook's other sheets.")
    formula_column: int | None = Field(description="From 0. Null with a column for each element.")
    notes: list[str] = Field(description="What reading it assumed or chose.")


async def receive_upload(request: Request) -> bytes:
    """Return the request's body, or refuse it as soon as it is known to be too large."""
    content = bytearray()
    try:
        check_size(int(request.headers.get("content-length", 0)), LIMITS.upload_bytes)
        async with asyncio.timeout(LIMITS.seconds):
            async for piece in request.stream():
                content += piece
                check_size(len(content), LIMITS.upload_bytes)
    except InputError as error:
        raise Refused(f"{NAME}: {error}", 413) from None
    except (TimeoutError, ClientDisconnect):
        raise Refused(f"{NAME} did not arrive within {LIMITS.seconds:g} seconds.", 408) from None
    return bytes(content)


def read_upload(content: bytes, place: Place, max_rows: int) -> tuple[FormulaTable, Layout]:
    """Read an upload in a worker, whose folder is the task's own."""
    content = _unpacked(content)
    if any(part.filename.lower().endswith((".cif", ".cif.gz")) for part in _members(content)):
        raise Refused(NO_CIFS)
    Path(NAME).write_bytes(content)
    # A look at the cells alone refuses a large table before any formula is parsed.
    table = read_table(NAME, place.sheet)
    _check_cells(table, max_rows)
    try:
        with gathered_notes() as notes:
            found = read_formula_table(NAME, place.column, place.sheet)
    except InputError as error:
        choices = {"columns": _columns(table), "sheets": list(table.other_sheets)}
        raise Refused(str(error), field="column", table=choices) from None
    _check_cells(found.table, max_rows)
    return found, Layout(
        columns=_columns(found.table),
        sheets=list(found.table.other_sheets),
        formula_column=found.position,
        notes=notes,
    )


def _columns(table: Table) -> list[str]:
    return list(map(str, table.frame.columns))


def _members(content: bytes) -> list[zipfile.ZipInfo]:
    # A damaged workbook is the reader's to explain.
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        return archive.infolist()
    return []


def _unpacked(content: bytes) -> bytes:
    try:
        content = unpack(content, LIMITS.unpacked_bytes)
        if content.startswith(b"\x1f\x8b"):
            raise InputError("it is packed twice. Unpack it.")
        check_size(sum(part.file_size for part in _members(content)), LIMITS.unpacked_bytes)
    except InputError as error:
        raise Refused(f"{NAME}, unpacked: {error}", 413) from None
    return content


def _check_cells(table: Table, max_rows: int) -> None:
    rows, columns = table.frame.shape
    if rows > max_rows or rows * columns > LIMITS.upload_cells:
        raise Refused(
            f"{NAME} has {rows:,} rows and {rows * columns:,} cells, and the limits are"
            f" {max_rows:,} and {LIMITS.upload_cells:,}. Split it, or use the command line.",
            413,
        )
