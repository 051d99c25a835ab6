"""Turns a worker's tables and figures into the bytes that are sent."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

import pandas as pd
from fastapi import Response

from elemap.files.output import write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Format: TypeAlias = Literal["json", "csv", "xlsx"]
MEDIA_TYPES = {
    "json": "application/json",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def table_bytes(frame: pd.DataFrame, format: Format) -> bytes:
    """Return what `-o` would write, in which text never becomes a spreadsheet formula."""
    path = Path(f"result.{format}")
    write_table(frame, path)
    return path.read_bytes()


def with_nulls(frame: pd.DataFrame) -> pd.DataFrame:
    """Return `frame` in Python's own types, with None for what is missing."""
    return frame.astype(object).where(frame.notna(), None)


def svg_of(figure: "Figure") -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()


def sent(content: bytes | str, format: Format = "json", name: str = "") -> Response:
    """Return JSON as it is, and any other format as a file to save."""
    saved = {"content-disposition": f'attachment; filename="{name}.{format}"'}
    return Response(
        content, headers=None if format == "json" else saved, media_type=MEDIA_TYPES[format]
    )
