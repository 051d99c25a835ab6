"""Lays a table out for people to read in a terminal."""

import math
import unicodedata
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from elemap.files.cells import NUMBER
from elemap.files.serialise import TEXT, as_text, columns_of, joined, lines_of
from elemap.runtime.threads import spans

MAX_WIDTH = 60
# Control characters could move the cursor, and direction marks could reorder a row.
_UNPRINTABLE = r"[\p{Cc}\x{2028}-\x{202e}\x{2066}-\x{2069}]"


def aligned_text(frame: pd.DataFrame) -> Iterator[str]:
    """Yield the header and the rows: text to the left, numbers to the right, missing as blank."""
    columns = []
    for name, cells in zip(frame.columns, columns_of(frame), strict=True):
        numeric = cells.dtype.kind in "iuf"
        text = _rounded(cells) if cells.dtype.kind == "f" else as_text(cells)
        numeric = numeric or pc.all(pc.match_substring_regex(text, f"^{NUMBER}$")).as_py()
        text = _printable(pa.concat_arrays([pa.array([str(name)], TEXT), text.fill_null("")]))
        widths = _widths(text)
        padding = pc.binary_repeat(pa.scalar(" ", TEXT), pa.array(widths.max() - widths))
        columns.append(joined([padding, text] if numeric else [text, padding]))
    for start, stop in spans(len(frame) + 1 if columns else 0, 2**16):
        rows = joined([column[start:stop] for column in columns], "  ")
        yield lines_of(pc.utf8_rtrim(rows, " ")).decode() + "\n"


def _rounded(cells: "pd.Series[Any]") -> Any:
    """Show 3 decimals, or none in a column of whole numbers. Tiny and huge values get exponents."""
    values, places = np.unique(cells.to_numpy(np.float64, na_value=np.nan), return_inverse=True)
    whole = np.array_equal(values, np.round(values), equal_nan=True)

    def show(value: float) -> str:
        if value and not 0.001 <= abs(value) < 1e12:
            return "" if math.isnan(value) else f"{value:.2e}"
        return f"{value:z.0f}" if whole else f"{value:z.3f}"

    return pa.array([show(value) for value in values.tolist()], TEXT).take(places)


def _printable(text: Any) -> Any:
    if pc.any(pc.match_substring_regex(text, _UNPRINTABLE)).as_py():
        text = pc.replace_substring_regex(text, _UNPRINTABLE, " ")
    long = pc.greater(pc.utf8_length(text), MAX_WIDTH)
    if pc.any(long).as_py():
        text = pc.if_else(
            long, joined([pc.utf8_slice_codeunits(text, 0, MAX_WIDTH - 1), "…"]), text
        )
    return text


def _widths(text: Any) -> NDArray[np.int64]:
    """Return the terminal columns that each cell takes: two for 锂, none for a combining accent."""
    widths = np.array(pc.utf8_length(text), np.int64)
    unusual = pc.indices_nonzero(pc.match_substring_regex(text, r"[\pM\x{2e80}-\x{10ffff}]"))
    for row, cell in zip(unusual.to_pylist(), text.take(unusual).to_pylist(), strict=True):
        widths[row] += sum(
            (unicodedata.east_asian_width(c) in "WF") - bool(unicodedata.combining(c)) for c in cell
        )
    return widths
