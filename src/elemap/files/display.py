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
from elemap.files.layout import HEADER_WORD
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
    header: tuple[str, ...]
    cells: Any
    numeric: bool
    # The room for cells. After a longer one, the row goes on in the next line.
    room: int

    @classmethod
    def of(cls, place: int, name: Any, cells: "pd.Series[Any]") -> "_Column":
        text = _rounded(cells) if cells.dtype.kind == "f" else as_text(cells)
        numeric = cells.dtype.kind in "iuf"
        numeric = numeric or bool(pc.all(pc.match_substring_regex(text, f"^{NUMBER}$")).as_py())
        text = _printable(text.fill_null(""))
        name = _shortened(_printable(pa.array([str(name)], TEXT)))[0].as_py()
        return cls(place, name, (name,), text, numeric, int(_widths(text).max(initial=0)))

    @cached_property
    def width(self) -> int:
        return max(self.room, int(_widths(pa.array(self.header, TEXT)).max()))

    @property
    def is_formula(self) -> bool:
        return bool(HEADER_WORD.fullmatch(self.name.strip())) and self.name.strip().lower() != "id"

    @property
    def is_prose(self) -> bool:
        long = self.room > _PROSE and not self.is_formula
        return long and bool(pc.any(pc.match_substring(self.cells, " ")).as_py())

    def folded(self) -> "_Column":
        """Break the header in two, between words, where that leaves the column narrowest."""
        gaps = re.finditer("(?<=.)[ _](?=.)", self.name)
        headers = [(self.name[: gap.start()], self.name[gap.end() :]) for gap in gaps]
        return min([self, *(replace(self, header=h) for h in headers)], key=lambda c: c.width)

    def narrowed(self, share: float) -> "_Column":
        """Leave room for only this share of the cells."""
        if self.numeric or not self.room:
            return self
        return replace(self, room=int(np.quantile(_widths(self.cells), share, method="higher")))


def aligned_text(
    frame: pd.DataFrame, width: int | None = None, optional: Sequence[str | int] = ()
) -> Iterator[str]:
    """Yield the header and the rows: text to the left, numbers to the right, missing as blank.

    `optional` columns (names or places) may be left out, in the order given, to fit `width`.
    """
    columns = [_Column.of(place, *column) for place, column in enumerate(frame.items())]
    if not columns:
        return
    if width is None:
        # Each row is one line. The last column pushes no other aside, so it is never cut.
        cut = [replace(c, cells=_shortened(c.cells), room=min(c.room, MAX_CELL)) for c in columns]
        yield from _lines([*cut[:-1], replace(columns[-1], room=cut[-1].room)], [], None)
        return
    columns, below, hidden = _fitted(columns, width, optional)
    *first, last = _parts(columns, width)
    for part in first:
        yield from _lines(part, [], width)
        yield "\n"
    yield from _lines(last, below, width)
    if hidden:
        notes.info("No room for %s. --format csv and -o give every column.", listed(hidden))


def _total_width(columns: Sequence[_Column]) -> int:
    return sum(column.width + len(_GAP) for column in columns) - len(_GAP)


def _fits(columns: Sequence[_Column], width: int) -> bool:
    return _total_width(columns) <= width


def _fitted(
    columns: list[_Column], width: int, optional: Sequence[str | int]
) -> tuple[list[_Column], list[_Column], list[str]]:
    """Give way in steps. Return the columns, those that go under each row, and those left out."""

    def narrow(share: float) -> None:
        pairs = [(column, column.narrowed(share)) for column in columns]
        for wide, slim in sorted(pairs, key=lambda pair: pair[1].width - pair[0].width):
            if (excess := _total_width(columns) - width) > 0 and slim.width < wide.width:
                room = max(slim.room, wide.width - excess)
                columns[columns.index(wide)] = replace(wide, room=room)

    if not _fits(columns, width):
        columns = [column for column in columns if column.room] or columns
    if not _fits(columns, width):
        columns = [column.folded() for column in columns]
    places = [c.place for which in optional for c in columns if which in (c.place, c.name)]
    below, hidden = [], {}
    for column in sorted(columns[1:], key=lambda c: -c.room):
        if not _fits(columns, width) and column.place not in places and column.is_prose:
            columns.remove(column)
            below.append(column)
    narrow(0.95)
    for place in dict.fromkeys(places):
        if len(columns) > 1 and not _fits(columns, width):
            hidden[place] = next(c.name for c in columns if c.place == place)
            columns = [c for c in columns if c.place != place]
    if _fits([column.narrowed(0.6) for column in columns], width):
        narrow(0.6)
    return columns, sorted(below, key=lambda c: c.place), [hidden[p] for p in sorted(hidden)]


def _parts(columns: Sequence[_Column], width: int) -> list[list[_Column]]:
    """Split the columns into tables that fit, each led by one that says which row is which."""
    key = next((column for column in columns if column.is_formula), columns[0])
    parts = [[columns[0]]]
    for column in columns[1:]:
        if _fits([*parts[-1], column], width):
            parts[-1].append(column)
        else:
            lead = key if key.place < column.place else columns[0]
            parts.append([lead, column] if _fits([lead, column], width) else [column])
    return parts


def _lines(
    columns: Sequence[_Column], below: Sequence[_Column], width: int | None
) -> Iterator[str]:
    def rows(texts: Sequence[Any]) -> Any:
        padded, end = [], -len(_GAP)
        for column, text in zip(columns, texts, strict=True):
            end += len(_GAP) + column.width
            spare = column.width - _widths(text)
            padding = pc.binary_repeat(pa.scalar(" ", TEXT), pa.array(np.maximum(spare, 0)))
            if width and (spare < 0).any():
                padding = pc.if_else(spare < 0, pa.scalar("\n" + " " * end, TEXT), padding)
            padded.append(joined([padding, text] if column.numeric else [text, padding]))
        return pc.utf8_rtrim(joined(padded, _GAP), " \n")

    height = max(len(column.header) for column in columns)
    headers = [pa.array(["", *column.header][-height:], TEXT) for column in columns]
    yield lines_of(rows(headers)).decode() + "\n"
    wrapper = textwrap.TextWrapper(max(width or 0, 20), "    ", "      ", break_on_hyphens=False)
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
