"""Reads a column of formulas into flat arrays, each row by the quickest reader that can."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.coercion import as_cells, as_composition
from elemap.chemistry.composition import Composition
from elemap.chemistry.elements import NUMBERS
from elemap.chemistry.formula import FormulaError, FormulaOptions
from elemap.chemistry.formula.bulk import Scanned, scan_if_long, worth_scanning
from elemap.chemistry.formula.conventions import clean
from elemap.chemistry.formula.errors import Refusal
from elemap.chemistry.formula.letter_case import column_case
from elemap.chemistry.formula.markup import remove_markup
from elemap.chemistry.formula.options import variable_values
from elemap.chemistry.formula.parser import parse_fully
from elemap.chemistry.formula.quick import MAX_PLAIN_LENGTH, read_plain
from elemap.chemistry.formula.series import MIN_SERIES, read_series
from elemap.chemistry.formula.source import Source
from elemap.chemistry.labels import print_column
from elemap.runtime.errors import InputError

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class Column:
    """Every cell's label and number of elements, which is 0 where it could not be read."""

    sizes: NDArray[np.int64]
    elements: NDArray[np.uint8]
    amounts: NDArray[np.float64]
    labels: NDArray[np.object_]
    errors: dict[int, FormulaError]
    notes: dict[int, str]


def read_column(
    items: Any, variables: Mapping[str, Any] | None, options: FormulaOptions, strict: bool
) -> Column:
    """Read each cell. With `strict`, the first that cannot be read raises `FormulaError`."""
    reader = _Reader(as_cells(items), variables or {}, options)
    if reader.by_row:
        reader.take_series()
    if not reader.case:
        reader.take_plain()
    if not (options.literal or reader.case):
        reader.take_cleaned()
    errors = reader.take_singly(strict)
    notes = dict(sorted(reader.notes.items()))
    column = Column(*reader.joined(), reader.labels, errors, notes)
    if not reader.all_text:
        printed = np.array([not isinstance(cell, str) for cell in reader.cells]) & (
            column.sizes > 0
        )
        chosen = np.repeat(printed, column.sizes)
        column.labels[printed] = print_column(
            column.sizes[printed], column.elements[chosen], column.amounts[chosen]
        )
    return column


class _Reader:
    """Scans a column. Each `take_` method then reads what it can of the rows that still wait."""

    def __init__(
        self, cells: list[Any], variables: Mapping[str, Any], options: FormulaOptions
    ) -> None:
        self.cells, self.options = cells, options
        self.shared, self.by_row = _split_variables(variables, len(cells))
        self.all_text = set(map(type, cells)) <= {str}
        texts = cells if self.all_text else [str(c) if isinstance(c, str) else "" for c in cells]
        self.labels = np.fromiter(texts, object, len(texts))
        self.notes: dict[int, str] = {}
        self._sizes = np.zeros(len(cells), np.int64)
        self._pieces: list[tuple[Rows, Scanned]] = []
        self._keep(np.arange(len(cells)), scan_if_long(texts))
        rows, waiting = self._waiting()
        self.case = None
        # Scanned rows mix the cases, so a column with many of them is not typed in one.
        if not options.literal and 2 * len(rows) > len(cells) > 1:
            self.case = column_case([text for text in waiting if text], len(cells) - len(rows))

    def take_series(self) -> None:
        """Read each formula that many rows share, for all their values at once."""
        sharing = defaultdict(list)
        for row, text in zip(*self._waiting(), strict=True):
            sharing[text].append(row)
        values = {name: np.array(column, np.float64) for name, column in self.by_row.items()}
        for text, rows in sharing.items():
            if len(rows) < MIN_SERIES or read_plain(text):
                continue
            own = {name: column[rows] for name, column in values.items()}
            for run in read_series(text, self.shared, own, self.options):
                taken = np.array(rows)[run.rows]
                first = self._read(taken[0], self._values(taken[0]))
                if isinstance(first, Composition):
                    codes = np.array([NUMBERS[symbol] for symbol in run.symbols], np.uint8)
                    sizes = np.full(len(taken), len(codes))
                    self._keep(taken, (sizes, np.tile(codes, len(taken)), run.amounts.ravel()))
                    if run.notes:
                        self.notes |= dict.fromkeys(taken.tolist(), "; ".join(run.notes))

    def take_plain(self) -> None:
        rows, waiting = self._waiting()
        known = {text: read_plain(text) or {} for text in dict.fromkeys(waiting)}
        self._keep_each(rows, [known[text] for text in waiting])

    def take_cleaned(self) -> None:
        """Scan again what the conventions make plain, such as Li0,5CoO2 and β-Li3PS4."""
        rows, waiting = self._waiting()
        if not worth_scanning(distinct := list(dict.fromkeys(waiting))):
            return
        cleaned = dict(zip(distinct, map(_cleaned, distinct), strict=True))
        scanned = scan_if_long([cleaned[text][0] for text in waiting])
        self._keep(np.array(rows, np.int64), scanned)
        for row, text, size in zip(rows, waiting, scanned[0].tolist(), strict=True):
            if size and (note := cleaned[text][1]):
                self.notes[row] = note

    def take_singly(self, strict: bool) -> dict[int, FormulaError]:
        """Read the rest one by one, and return the errors."""
        rows, waiting = self._waiting()
        found: list[Mapping[str, float]] = []
        known: dict[Any, Composition | FormulaError] = {}
        errors = {}
        for row, text in zip(rows, waiting, strict=True):
            key = (text, self._values(row))
            result = known.get(key)
            if result is None:
                result = self._read(row, key[1])
                if text:
                    known[key] = result
            if isinstance(result, FormulaError):
                if strict:
                    raise FormulaError(result.text, result.reason, result.position, row)
                errors[row] = result
                found.append({})
                continue
            if result.notes:
                self.notes[row] = "; ".join(result.notes)
            found.append(result)
        self._keep_each(rows, found)
        return errors

    def _keep_each(self, rows: list[int], found: list[Mapping[str, float]]) -> None:
        sizes = np.fromiter(map(len, found), np.int64, len(found))
        elements = np.fromiter(map(NUMBERS.__getitem__, chain.from_iterable(found)), np.uint8)
        amounts = np.fromiter(chain.from_iterable([row.values() for row in found]), np.float64)
        self._keep(np.array(rows, np.int64), (sizes, elements, amounts))

    def joined(self) -> Scanned:
        """Return all that was read, in the order of the rows."""
        if len(self._pieces) == 1:
            return self._sizes, *self._pieces[0][1][1:]
        ends, total = np.cumsum(self._sizes), self._sizes.sum()
        elements, amounts = np.empty(total, np.uint8), np.empty(total)
        for rows, (sizes, codes, values) in self._pieces:
            places = np.arange(len(codes)) + np.repeat(ends[rows] - np.cumsum(sizes), sizes)
            elements[places], amounts[places] = codes, values
        return self._sizes, elements, amounts

    def _keep(self, rows: Rows, scanned: Scanned) -> None:
        if len(scanned[1]):
            self._sizes[rows] = scanned[0]
            self._pieces.append((rows, scanned))

    def _waiting(self) -> tuple[list[int], list[str]]:
        rows = np.flatnonzero(self._sizes == 0)
        return rows.tolist(), self.labels[rows].tolist()

    def _values(self, row: int) -> tuple[float | None, ...]:
        return tuple([column[row] for column in self.by_row.values()])

    def _read(self, row: int, values: tuple[float | None, ...]) -> Composition | FormulaError:
        try:
            if not isinstance(self.cells[row], str):
                return as_composition(self.cells[row], self.shared, self.options)
            own = variable_values(dict(zip(self.by_row, values, strict=True)))
            return parse_fully(self.labels[row], self.shared | own, self.options, self.case)
        except FormulaError as error:
            # A fresh error, since a million tracebacks would hold a million frames.
            return FormulaError(error.text, error.reason, error.position)


def _cleaned(text: str) -> tuple[str, str]:
    """Return `text` as the grammar would get it, and the notes; or nothing if that is not all."""
    if len(text) > MAX_PLAIN_LENGTH:
        return "", ""
    source = Source(text)
    try:
        remove_markup(source)
        if clean(source, literal=False) or source.percent:
            return "", ""
    except Refusal:
        return "", ""
    return source.text, "; ".join(source.notes)


def _split_variables(
    variables: Mapping[str, Any], rows: int
) -> tuple[dict[str, float], dict[str, list[Any]]]:
    """Return the variables with one value for all rows, and those with a value for each."""
    shared, by_row = {}, {}
    for name, given in variables.items():
        if (
            isinstance(given, str)
            or not isinstance(given, Iterable)
            or getattr(given, "ndim", 1) == 0
        ):
            shared[name] = given
            continue
        cells = as_cells(given)
        if len(cells) != rows:
            raise InputError(f"{name} has {len(cells):,} values for {rows:,} formulas.")
        (letter,) = variable_values({name: 0})
        by_row[letter] = [_value(cell) for cell in cells]
    return variable_values(shared), by_row


def _value(cell: Any) -> float | None:
    """Return a variable's value in one row. A cell that holds no number spoils only that row."""
    try:
        value = float(cell)
    except (TypeError, ValueError, OverflowError):
        return None
    return None if math.isnan(value) else value
