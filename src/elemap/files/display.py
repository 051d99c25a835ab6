"""Lays a table out for people to read in a terminal."""

import math
import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from elemap.files.cells import NUMBER
from elemap.files.formula_column import listed
from elemap.files.serialise import TEXT, as_text, joined, lines_of
from elemap.runtime.progress import notes
from elemap.runtime.threads import spans

MAX_CELL = 60
_PROSE = 30  # Text with spaces that is longer than this may move under its row.
_GAP = "  "
# Control characters could move the cursor, and direction marks could reorder a row.
_UNPRINTABLE = r"[\p{Cc}\x{2028}-\x{202e}\x{2066}-\x{2069}]"


@dataclass(frozen=True, eq=False)
class _Column:
    place: int
    name: str
    cells: Any
    numeric: bool
    longest: int
    header: tuple[str, ...]

    @cached_property
    def width(self) -> int:
        return max(min(self.longest, MAX_CELL), *_widths(pa.array(self.header, TEXT)).tolist())

    @cached_property
    def is_prose(self) -> bool:
        return self.longest > _PROSE and bool(pc.any(pc.match_substring(self.cells, " ")).as_py())

    def folded(self) -> "_Column":
        """Break the header in two, between words, where that leaves the column narrowest."""
        gaps = re.finditer("(?<=.)[ _](?=.)", self.name)
        headers = [(self.name[: gap.start()], self.name[gap.end() :]) for gap in gaps]
        return min([self, *(replace(self, header=h) for h in headers)], key=lambda c: c.width)

    def padded(self, text: Any) -> Any:
        padding = pa.array(np.maximum(self.width - _widths(text), 0))
        padding = pc.binary_repeat(pa.scalar(" ", TEXT), padding)
        return joined([padding, text] if self.numeric else [text, padding])


def aligned_text(
    frame: pd.DataFrame, width: int | None = None, optional: Sequence[str | int] = ()
) -> Iterator[str]:
    """Yield the header and the rows: text to the left, numbers to the right, missing as blank.

    A table that is wider than `width` gives way in steps, until it fits: empty columns go, headers
    take two lines, sentences move under their rows, `optional` columns (names or places) go in
    the order given, and the rest is printed in several parts.
    """
    columns = [_column(place, name, cells) for place, (name, cells) in enumerate(frame.items())]

    def fits(columns: Sequence[_Column]) -> bool:
        widths = [c.longest if c.longest > MAX_CELL and c.is_prose else c.width for c in columns]
        return width is None or sum(widths) + len(_GAP) * (len(columns) - 1) <= width

    if not fits(columns):
        columns = [c for c in columns if c.longest] or columns
    if not fits(columns):
        columns = [c.folded() for c in columns]
    expendable = [c for which in optional for c in columns if which in (c.place, c.name)]
    below = []
    for column in sorted(columns[1:], key=lambda c: -c.longest):
        if column.is_prose and column not in expendable and not fits(columns):
            columns.remove(column)
            below.append(column)
    hidden = []
    while expendable and not fits(columns):
        hidden.append(expendable.pop(0))
        columns.remove(hidden[-1])

    # Each part after the first starts with the column that says which row is which.
    key = next((c for c in columns if c.name.strip().lower() == "formula"), None)
    parts = [columns[:1]] if columns else []
    for column in columns[1:]:
        if fits([*parts[-1], column]):
            parts[-1].append(column)
        else:
            lead = key if key and key.place < column.place else columns[0]
            parts.append([lead, column] if fits([lead, column]) else [column])
    for part in parts:
        last = part is parts[-1]
        yield from _lines(part, sorted(below, key=lambda c: c.place) if last else [], width or 0)
        yield "" if last else "\n"
    if hidden:
        names = listed([c.name for c in sorted(hidden, key=lambda c: c.place)])
        notes.info("No room for %s. --format csv and -o give every column.", names)


def _column(place: int, name: Any, cells: "pd.Series[Any]") -> _Column:
    text = _rounded(cells) if cells.dtype.kind == "f" else as_text(cells)
    numeric = cells.dtype.kind in "iuf"
    numeric = numeric or bool(pc.all(pc.match_substring_regex(text, f"^{NUMBER}$")).as_py())
    text = _printable(text.fill_null(""))
    name = _shortened(_printable(pa.array([str(name)], TEXT)))[0].as_py()
    return _Column(place, name, text, numeric, int(_widths(text).max(initial=0)), (name,))


def _lines(columns: Sequence[_Column], below: Sequence[_Column], width: int) -> Iterator[str]:
    def rows(texts: Sequence[Any]) -> Any:
        # The last column pushes no other aside, so it is never cut.
        texts = [*map(_shortened, texts[:-1]), texts[-1]]
        padded = [column.padded(text) for column, text in zip(columns, texts, strict=True)]
        return pc.utf8_rtrim(joined(padded, _GAP), " ")

    height = max(len(column.header) for column in columns)
    headers = [pa.array(["", *column.header][-height:], TEXT) for column in columns]
    yield lines_of(rows(headers)).decode() + "\n"
    wrapper = textwrap.TextWrapper(max(width, 20), "    ", "      ", break_on_hyphens=False)
    for start, stop in spans(len(columns[0].cells), 2**16):
        lines = [rows([column.cells[start:stop] for column in columns])]
        for column in below:
            texts = column.cells[start:stop].to_pylist()
            wrapped = [text and "\n" + wrapper.fill(f"{column.name}: {text}") for text in texts]
            lines.append(pa.array(wrapped, TEXT))
        yield lines_of(joined(lines)).decode() + "\n"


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
        return pc.replace_substring_regex(text, _UNPRINTABLE, " ")
    return text


def _shortened(text: Any) -> Any:
    long = pc.greater(pc.utf8_length(text), MAX_CELL)
    if pc.any(long).as_py():
        return pc.if_else(long, joined([pc.utf8_slice_codeunits(text, 0, MAX_CELL - 1), "…"]), text)
    return text


def _widths(text: Any) -> NDArray[np.int64]:
    """Return the terminal columns that each cell takes: two for 锂, none for a combining accent."""
    widths = np.array(pc.utf8_length(text), np.int64)
    if (widths == pc.binary_length(text).to_numpy()).all():
        return widths
    unusual = pc.indices_nonzero(pc.match_substring_regex(text, r"[\pM\x{2e80}-\x{10ffff}]"))
    for row, cell in zip(unusual.to_pylist(), text.take(unusual).to_pylist(), strict=True):
        widths[row] += sum(
            (unicodedata.east_asian_width(c) in "WF") - bool(unicodedata.combining(c)) for c in cell
        )
    return widths
