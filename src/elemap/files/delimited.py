"""Reads CSV, TSV and one-formula-a-line text. Every cell stays text."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from elemap.files.cells import NUMBER, looks_like_formula
from elemap.files.layout import HEADER_WORD, SAMPLE_ROWS, check_grid, find_layout
from elemap.files.table import Table
from elemap.runtime.errors import InputError

_ONE_COLUMN = "\0"  # A separator that no text holds.
_ROWS = pa.large_list(pa.large_string())
# Commas that can be part of a formula: Li0,5CoO2 and (Mg,Fe)2SiO4.
_INNER_COMMA = re.compile(r"(?<![\d.,])\d+,\d+(?![\d.,])|\((?:[^()]|\([^()]*\))*\)|\[[^][]*\]")


def delimited_table(text: str, name: str) -> Table:
    """Split `text` at its separator, and find the header."""
    text = text.replace("\r\n", "\n") if '"' not in text else text
    if stated := re.match(r"sep=(.)(?=[\r\n])", text):  # A line that Excel obeys.
        separator, text = stated[1], text[stated.end() :]
    else:
        separator = _find_separator(text[: 2**18])
    if separator == " ":
        separator, text = "\t", re.sub(" +", "\t", re.sub(r"(?m)^ +", "", text))
    rows, lines = _split_quoted(text, separator) if '"' in text else _split(text, separator)
    cells, offsets = rows.values, rows.offsets.to_numpy()
    starts, lengths = offsets[:-1], np.diff(offsets)
    empty = pc.equal(cells, "")
    blank = pc.or_(empty, pc.utf8_is_space(cells)).to_numpy(zero_copy_only=False)
    filled_before = np.concatenate([[0], np.cumsum(~blank, dtype=np.int32)], dtype=np.int32)
    kept = np.flatnonzero(np.diff(filled_before[offsets]))
    width = int(lengths[kept].max(initial=0))
    check_grid(len(kept), width)

    layout = find_layout(rows.take(kept[:SAMPLE_ROWS]).to_pylist(), lines[kept])
    kept = kept[layout.start :]
    starts, lengths = starts[kept], lengths[kept]
    empty = empty.to_numpy(zero_copy_only=False)
    columns = []
    for column in range(width):
        places = starts + np.minimum(column, lengths - 1)
        missing = (lengths <= column) | empty[places]
        columns.append(cells.take(pa.array(places, mask=missing)).to_pandas())

    # With no header, a row is too long where it is longer than most.
    usual = len(layout.header) if layout.header else np.bincount(lengths, minlength=1).argmax()
    beyond = filled_before[starts + lengths] - filled_before[starts + np.minimum(usual, lengths)]
    table = layout.table(columns, name, lines[kept], "line")
    return replace(table, overfull=np.flatnonzero(beyond), separator=separator)


def _split(text: str, separator: str) -> tuple[Any, NDArray[np.int64]]:
    """Return the rows of text that holds no quotes, and the line of each."""
    whole = pa.array([text.replace("\r", "\n")], pa.large_string())
    rows = pc.split_pattern(pc.split_pattern(whole, "\n").values, separator).cast(_ROWS)
    return rows, np.arange(1, len(rows) + 1)


def _split_quoted(text: str, separator: str) -> tuple[Any, NDArray[np.int64]]:
    """Return the rows of any text, and the line on which each starts."""
    # Programs that never quote write a title such as `"Red" iron oxide` as it is.
    ends_cell = re.escape(separator) + "\r\n"
    quotation = rf'"(?<![^{ends_cell}]")[^"{ends_cell}]+" *[^" {ends_cell}][^{ends_cell}]*'
    text = re.sub(quotation, lambda cell: '"' + cell[0].replace('"', '""') + '"', text)
    # Read from bytes, as a StringIO would take four for each character.
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    padded = re.search(f'{re.escape(separator)} +"', text[: 2**18]) is not None
    # Strict, because otherwise a stray quote swallows the rows below it without a word.
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=padded, strict=True)
    chunks, chunk, ends = [], [], [0]
    try:
        for row in reader:
            chunk.append(row)
            ends.append(reader.line_num)
            if len(chunk) == 512:
                chunks.append(pa.array(chunk, _ROWS))
                chunk = []
    except csv.Error:
        raise InputError(
            f"line {ends[-1] + 1} has a quote that does not enclose a whole cell, or a cell of "
            f"over {csv.field_size_limit():,} characters. Close the quote, and write one inside "
            'a cell as "".'
        ) from None
    return pa.concat_arrays([*chunks, pa.array(chunk, _ROWS)]), np.array(ends[:-1]) + 1


def _find_separator(head: str) -> str:
    """Return the separator that splits most of the first lines alike."""
    unquoted = re.sub(r'"[^"]*"', "q", head)
    lines = [line for line in unquoted.splitlines() if line.strip()][:SAMPLE_ROWS]
    lines = [line for line in lines if not line.startswith("#")] or lines

    def merit(separator: str) -> tuple[int, int]:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return counts.total(), max(counts.values(), default=0)

    # Ties go to the first: beside a tab or a semicolon, a comma is a decimal comma.
    separator = max("\t;,|", key=merit)
    if separator != ",":
        return separator if merit(separator)[0] else " " if _spaces_separate(lines) else _ONE_COLUMN
    for other in "\t;":
        if merit(other)[1] > len(lines) / 2 and not _has_outer_comma(lines[-1]):
            return other
    return "," if _commas_separate(lines) else " " if _spaces_separate(lines) else _ONE_COLUMN


def _spaces_separate(lines: list[str]) -> bool:
    """Tell spaces between cells from spaces inside formulas, as in `Fe2 O3` and `SiO 2`."""
    rows = [line.split() for line in lines]
    body = rows[len(rows) // 2 :]
    if len(rows) < 2 or len(body[0]) < 2 or len(set(map(len, body))) > 1:
        return False
    columns = list(zip(*body, strict=True))
    formulas = [i for i, cells in enumerate(columns) if any(map(looks_like_formula, cells))]
    numbers = [i for i, cells in enumerate(columns) if all(re.fullmatch(NUMBER, c) for c in cells)]
    if not numbers or len(formulas) != 1:
        return False
    place = formulas[0]
    if any(len(row) == len(columns) and HEADER_WORD.fullmatch(row[place]) for row in rows):
        return not HEADER_WORD.fullmatch(lines[0].strip())
    if HEADER_WORD.fullmatch(lines[0].strip()):
        return False
    if numbers[-1] > place + 1 or any(re.search(r"[A-Za-z)][\d.]+ +\d|\S  +\d", x) for x in lines):
        return True
    if numbers == [place + 1] == [len(columns) - 1] and all(
        len(row) == len(columns) for row in rows[1:]
    ):
        raise InputError(
            f"{lines[-1][:60]!r} may be one formula, or two cells. "
            "Add a first line that names the columns."
        )
    return False


def _has_outer_comma(line: str) -> bool:
    return "," in _INNER_COMMA.sub("", line)


def _commas_separate(lines: list[str]) -> bool:
    """Tell commas between cells from commas inside the formulas of a single column."""
    if outer := [line for line in lines[1:] if _has_outer_comma(line)]:
        lower = lines[len(lines) // 2 :]
        named = any(HEADER_WORD.fullmatch(cell.strip()) for cell in outer[0].split(","))
        # One stray comma in a list of formulas must not split the others.
        if named or 2 * sum("," in line for line in lower) > len(lower):
            return True
    first = [cell.strip() for cell in lines[0].split(",")]
    if len(first) > 1 and any(map(HEADER_WORD.fullmatch, first)):
        return True
    if any(re.search(r"[A-Za-z)]0,\d+[A-Z(]", line) for line in lines):
        return False
    if _has_outer_comma(lines[0]):
        return True
    if not all(re.fullmatch(r"[^,]*\d,\d+\s*", line) for line in lines):
        return False
    if not any(c.isalpha() for c in lines[0]):
        return True
    raise InputError(
        f"{lines[0][:60]!r} may be one formula with a decimal comma, or two cells. "
        "Add a first line that names the columns."
    )
