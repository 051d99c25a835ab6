"""Checks a user's own scale, vectors or cost matrix, and makes a metric of it."""

from collections import Counter
from typing import Any

import numpy as np

from elemap.chemistry.elements import CODES, NUMBERS, SYMBOLS
from elemap.metric.base import Floats, Metric
from elemap.metric.scale import Scale
from elemap.runtime.errors import InputError

# The index squares its sketches in float32, which overflows or loses digits not far outside these.
SMALLEST, LARGEST = 1e-12, 1e15


def custom_metric(values: Any, name: str = "custom") -> Metric:
    """Return the metric that `values` define, by element symbol.

    A number for each element is a scale, and a list of numbers is a vector. Rows that are
    themselves labelled by the same elements are a cost matrix, of which one half is enough.
    `values` is a mapping, a pandas Series, or a DataFrame with the elements as its index. An
    element with no value at all is one that the metric lacks.

    >>> import elemap as em
    >>> em.distance("NaCl", "KCl", metric={"Na": 0, "K": 3, "Cl": 10})
    1.5
    """
    if not hasattr(values, "items"):
        raise InputError(
            f"cannot use a {type(values).__name__} as a metric. Give a name, a mapping or"
            " DataFrame that is keyed by element symbol, or read_metric(path)."
        )
    items = list(values.iterrows() if hasattr(values, "iterrows") else values.items())
    try:
        metric = _from_rows([symbol for symbol, _ in items], [row for _, row in items], name)
        if 0 < metric.diameter < SMALLEST:
            raise InputError(f"its values differ by less than {SMALLEST:g}. Use a smaller unit.")
    except InputError as error:
        raise InputError(f"metric {name}: {error}") from None
    return metric


def _from_rows(symbols: list[Any], rows: list[Any], name: str) -> Metric:
    _check_symbols(symbols)
    labels: list[Any] = []
    if all(hasattr(row, "keys") for row in rows):
        for row in rows:
            _refuse_repeats(list(row.keys()))
        labels = list(dict.fromkeys(label for row in rows for label in row.keys()))  # noqa: SIM118
    is_matrix = _is_matrix(symbols, labels)
    if is_matrix:
        labels = list(SYMBOLS)
    if labels:
        rows = [[row.get(label) for label in labels] for row in map(dict, rows)]
    table = _by_atomic_number(symbols, rows)

    if not is_matrix:
        for number in np.flatnonzero(np.isnan(table).any(axis=1) & ~np.isnan(table).all(axis=1)):
            raise InputError(f"a value of {SYMBOLS[number]} is missing.")
        if table.shape[1] == 1:
            return Scale(table[:, 0], name)
    from elemap.metric.vectors import CostMatrix

    if is_matrix:
        return CostMatrix(_checked_costs(table), name)
    return CostMatrix.from_vectors(table, name)


def _check_symbols(symbols: list[Any]) -> None:
    for symbol in symbols:
        if symbol not in NUMBERS:
            raise InputError(f"{symbol!r} is not an element symbol.")
    _refuse_repeats(symbols)


def _refuse_repeats(names: list[Any]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{name} is given twice.")


def _is_matrix(symbols: list[str], labels: list[Any]) -> bool:
    """Refuse what is nearly a cost matrix: read as vectors, it would give plausible distances."""
    alike = {str(label).strip().capitalize() for label in labels} & set(symbols)
    if len(labels) < 2 or (2 * len(alike) <= len(symbols) and not NUMBERS.keys() >= set(labels)):
        return False
    unpaired = [key for key in (*labels, *symbols) if key not in labels or key not in symbols]
    if unpaired:
        raise InputError(
            f"a cost matrix needs a row and a column for each element, but {unpaired[0]!r} has"
            " only one. If these are vectors, do not name their columns as elements."
        )
    return True


def _by_atomic_number(symbols: list[str], rows: list[Any]) -> Floats:
    """Return a row of numbers for each atomic number, with NaN where none is given."""
    vectors: dict[str, Floats] = {}
    for symbol, row in zip(symbols, rows, strict=True):
        try:
            cells = np.asarray(row, object).ravel()
            vector = np.array([None if str(cell) == "<NA>" else cell for cell in cells], np.float64)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"a value of {symbol} is not a number.") from None
        if (np.abs(vector) > LARGEST).any():
            raise InputError(f"a value of {symbol} is beyond {LARGEST:g}. Use a larger unit.")
        if not np.isnan(vector).all():
            vectors[symbol] = vector
    if not vectors:
        raise InputError("it has no elements with a value.")
    first = next(iter(vectors))
    table = np.full((CODES, len(vectors[first])), np.nan)
    for symbol, vector in vectors.items():
        if len(vector) != table.shape[1]:
            raise InputError(f"{symbol} has {len(vector)} values, {first} {table.shape[1]}.")
        table[NUMBERS[symbol]] = vector
    return table


def _checked_costs(given: Floats) -> Floats:
    costs = np.where(np.isnan(given), given.T, given)
    covered = ~np.isnan(costs).all(axis=1)
    costs[np.diag(covered) & np.isnan(costs)] = 0
    rounding = 1e-12 * np.nanmax(np.abs(costs))
    for i, j in np.argwhere(np.isnan(costs) & np.outer(covered, covered)):
        raise InputError(f"the cost of {SYMBOLS[i]} to {SYMBOLS[j]} is missing.")
    for faulty, rule in (
        (costs < 0, "costs cannot be negative."),
        (np.diag(np.diag(costs) > 0), "staying put must cost 0. Are these similarities?"),
        (np.abs(costs - costs.T) > rounding, "the way back must cost the same."),
    ):
        for i, j in np.argwhere(faulty):
            raise InputError(f"{SYMBOLS[i]} to {SYMBOLS[j]} costs {costs[i, j]:g}, but {rule}")
    return np.asarray((costs + costs.T) / 2)
