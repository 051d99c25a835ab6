"""Reads a column of formulas into flat arrays, or prints one, with few Python steps per row."""

import math
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.coercion import as_composition, is_composition
from elemap.chemistry.composition import Composition
from elemap.chemistry.elements import CODES, NUMBERS, SYMBOLS
from elemap.chemistry.formula import FormulaError, FormulaOptions
from elemap.chemistry.formula.letter_case import column_case
from elemap.chemistry.formula.options import variable_values
from elemap.chemistry.formula.parser import parse_fully
from elemap.chemistry.formula.printing import amount_text, formula_text
from elemap.chemistry.formula.quick import read_plain
from elemap.runtime.errors import InputError

# Plain rows from which the compiled scanner repays its loading, with and without Numba's own.
_WORTH_IMPORTING = 100_000
_WORTH_SCANNING = 500
# A row that the quick reader hands to the grammar costs as much as this many that it reads.
_GRAMMAR_COST = 10

Scanned = tuple[NDArray[np.int64], NDArray[np.uint8], NDArray[np.float64]]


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
    cells = _cells(items)
    shared, by_row = _split_variables(variables or {}, len(cells))
    all_text = set(map(type, cells)) <= {str}
    texts = cells if all_text else [str(cell) if isinstance(cell, str) else "" for cell in cells]
    labels = np.fromiter(texts, object, len(texts))
    sizes, elements, amounts = _scan(texts)
    rest = np.flatnonzero(sizes == 0)
    waiting = labels[rest].tolist()
    case = None
    # Scanned rows mix the cases, so a column with many of them is not typed in one.
    if not options.literal and 2 * len(rest) > len(cells) > 1:
        case = column_case([text for text in waiting if text], len(cells) - len(rest))

    def read(row: int, values: tuple[float, ...]) -> Composition | FormulaError:
        try:
            if not isinstance(cells[row], str):
                return as_composition(cells[row], shared, options)
            own = variable_values(dict(zip(by_row, values, strict=True))) if values else {}
            return parse_fully(texts[row], shared | own, options, case)
        except FormulaError as error:
            # A fresh error, since a million tracebacks would hold a million frames.
            return FormulaError(error.text, error.reason, error.position, row if strict else None)

    known: dict[Any, Composition | FormulaError] = {}
    found: list[Mapping[str, float]] = [(not case and read_plain(text)) or {} for text in waiting]
    errors, notes = {}, {}
    for place, row in enumerate(rest.tolist()):
        if found[place]:
            continue
        text = texts[row]
        values = tuple([column[row] for column in by_row.values()]) if by_row else ()
        key = (text, values) if values else text
        if (result := known.get(key)) is None:
            result = read(row, values)
            if text:
                known[key] = result
        if isinstance(result, FormulaError):
            if strict:
                raise result
            errors[row] = result
            continue
        found[place] = result
        if result.notes:
            notes[row] = "; ".join(result.notes)

    column = Column(*_merge((sizes, elements, amounts), rest, found), labels, errors, notes)
    if not all_text:
        printed = np.array([not isinstance(cell, str) for cell in cells]) & (column.sizes > 0)
        chosen = np.repeat(printed, column.sizes)
        labels[printed] = print_column(
            column.sizes[printed], column.elements[chosen], column.amounts[chosen]
        )
    return column


def print_column(
    sizes: NDArray[np.int64], elements: NDArray[np.uint8], amounts: NDArray[np.float64]
) -> NDArray[np.object_]:
    """Return the `Composition.formula` of each row."""
    values, value_of = np.unique(amounts, return_inverse=True)
    numbers = [amount_text(value) for value in values.tolist()]
    terms, term_of = np.unique(value_of * CODES + elements, return_inverse=True)
    words = [SYMBOLS[term % CODES] + numbers[term // CODES] for term in terms.tolist()]
    pieces = np.array(words, dtype=object)[term_of].tolist()
    spans = list(pairwise([0, *np.cumsum(sizes).tolist()]))
    texts = ["".join(pieces[start:stop]) for start, stop in spans]
    for row in np.flatnonzero(_scan(texts)[0] == 0).tolist():
        if not read_plain(texts[row]):
            span = slice(*spans[row])
            symbols = [SYMBOLS[number] for number in elements[span].tolist()]
            texts[row] = formula_text(dict(zip(symbols, amounts[span].tolist(), strict=True)))
    return np.fromiter(texts, object, len(texts))


def _cells(items: Any) -> list[Any]:
    """Return the cells of one column, whichever library holds it."""
    if isinstance(items, list):
        return items
    if is_composition(items):
        return [items]
    kind = type(items)
    if hasattr(kind, "collect_schema") and not hasattr(kind, "shape"):
        raise InputError("a lazy table holds no formulas yet. Collect it and pass one column.")
    shape: tuple[int, ...] = getattr(items, "shape", ())
    if len(shape) > 1:
        if len(shape) > 2 or shape[1] != 1:
            raise InputError(
                f"expected one column of formulas, not a table of shape {tuple(shape)}. "
                'Pass the column, as in table["formula"].'
            )
        if hasattr(kind, "to_pylist"):
            items = items.column(0)
        else:
            items = items.iloc[:, 0] if hasattr(kind, "iloc") else items[:, 0]
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(type(items), method):
            cells = getattr(items, method)()
            return cells if isinstance(cells, list) else [cells]
    return list(items) if isinstance(items, Iterable) else [items]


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
        cells = _cells(given)
        if len(cells) != rows:
            raise InputError(f"{name} has {len(cells):,} values for {rows:,} formulas.")
        by_row[name] = [_value(cell) for cell in cells]
    variable_values(dict.fromkeys(by_row))
    return variable_values(shared), by_row


def _value(cell: Any) -> float | None:
    """Return a variable's value in one row. A cell that holds no number spoils only that row."""
    try:
        value = float(cell)
    except (TypeError, ValueError, OverflowError):
        return None
    return None if math.isnan(value) else value


def _scan(texts: list[str]) -> Scanned:
    if not _worth_scanning(texts):
        return np.zeros(len(texts), np.int64), np.empty(0, np.uint8), np.empty(0)
    from elemap.chemistry.formula.scanner import scan

    return scan(texts)


def _worth_scanning(texts: list[str]) -> bool:
    enough = _WORTH_SCANNING if "numba" in sys.modules else _WORTH_IMPORTING
    if not enough / _GRAMMAR_COST < len(texts) < enough:
        return len(texts) >= enough
    sample = texts[:: len(texts) // 25]
    slow = {text for text in sample if not read_plain(text)}
    return len(texts) * (1 + _GRAMMAR_COST * len(slow) / len(sample)) >= enough


def _merge(scanned: Scanned, rest: NDArray[np.int64], found: list[Mapping[str, float]]) -> Scanned:
    """Put the rows that were read one by one in their places among the scanned ones."""
    sizes, elements, amounts = scanned
    counts = np.fromiter(map(len, found), np.int64, len(found))
    numbers = np.fromiter(map(NUMBERS.__getitem__, chain.from_iterable(found)), np.uint8)
    values = np.fromiter(chain.from_iterable([row.values() for row in found]), np.float64)
    if not len(elements):
        return counts, numbers, values
    places = np.repeat(np.cumsum(sizes)[rest], counts)
    sizes[rest] = counts
    return sizes, np.insert(elements, places, numbers), np.insert(amounts, places, values)
