"""Checks a user's own scale, vectors or cost matrix, and makes a metric of it."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from elemap.chemistry.elements import CODES, NUMBERS, SYMBOLS
from elemap.metric.base import Floats, Metric
from elemap.metric.scale import Scale
from elemap.runtime.errors import InputError


def custom_metric(values: Any, name: str = "custom") -> Metric:
    """Return the metric that `values` define, by element symbol.

    A number for each element is a scale, and a list of numbers is a vector. Rows that are
    themselves labelled by the same elements are a cost matrix. `values` is a mapping, a pandas
    Series, or a DataFrame with the elements as its index.

    >>> import elemap as em
    >>> em.distance("NaCl", "KCl", metric={"Na": 0, "K": 3, "Cl": 10})
    1.5
    """
    if hasattr(values, "iterrows"):
        items = [(symbol, row.to_dict()) for symbol, row in values.iterrows()]
    elif hasattr(values, "items"):
        items = list(values.items())
    else:
        raise InputError(
            f"cannot use a {type(values).__name__} as a metric. Give a name, or a mapping or"
            " DataFrame that is keyed by element symbol."
        )
    symbols, rows = [symbol for symbol, _ in items], [row for _, row in items]
    numbers = _atomic_numbers(symbols, name)
    labels = list(rows[0]) if isinstance(rows[0], Mapping) else []
    is_matrix = len(labels) > 1 and all(label in NUMBERS for label in labels)
    if is_matrix and (unpaired := set(labels) ^ set(symbols)):
        raise InputError(
            f"metric {name}: a cost matrix needs a row and a column for each element, but"
            f" {', '.join(sorted(unpaired))} has only one."
        )
    table = _numbers(symbols, rows, symbols if is_matrix else labels, name)

    if table.shape[1] == 1:
        return Scale(_by_number(numbers, table)[:, 0], name)
    from elemap.metric.vectors import CostMatrix

    if not is_matrix:
        return CostMatrix.from_vectors(_by_number(numbers, table), name)
    costs = np.full((CODES, CODES), np.nan)
    costs[np.ix_(numbers, numbers)] = table
    return CostMatrix(_checked_costs(costs, name), name)


def _atomic_numbers(symbols: list[Any], name: str) -> list[int]:
    if not symbols:
        raise InputError(f"metric {name}: it has no elements.")
    for symbol in symbols:
        if symbol not in NUMBERS:
            raise InputError(f"metric {name}: {symbol!r} is not an element symbol.")
        if symbols.count(symbol) > 1:
            raise InputError(f"metric {name}: {symbol} is given twice.")
    return [NUMBERS[symbol] for symbol in symbols]


def _numbers(symbols: list[str], rows: list[Any], labels: list[Any], name: str) -> Floats:
    table: list[Floats] = []
    for symbol, row in zip(symbols, rows, strict=True):
        try:
            vector = np.asarray([row[k] for k in labels] if labels else row, np.float64).ravel()
        except (KeyError, TypeError, ValueError):
            vector = np.empty(0)
        if not len(vector) or not np.isfinite(vector).all():
            raise InputError(f"metric {name}: a value of {symbol} is missing or not a number.")
        if table and len(vector) != len(table[0]):
            raise InputError(
                f"metric {name}: {symbol} has {len(vector)} values, {symbols[0]} {len(table[0])}."
            )
        table.append(vector)
    return np.array(table)


def _by_number(numbers: Iterable[int], table: Floats) -> Floats:
    full = np.full((CODES, table.shape[1]), np.nan)
    full[list(numbers)] = table
    return full


def _checked_costs(costs: Floats, name: str) -> Floats:
    rounding = 1e-12 * np.nanmax(np.abs(costs))
    for faulty, rule in (
        (costs < 0, "costs cannot be negative."),
        (np.diag(np.diag(costs) > 0), "staying put must cost 0. Are these similarities?"),
        (np.abs(costs - costs.T) > rounding, "the way back must cost the same."),
    ):
        if faulty.any():
            i, j = np.argwhere(faulty)[0]
            raise InputError(
                f"metric {name}: {SYMBOLS[i]} to {SYMBOLS[j]} costs {costs[i, j]:g}, but {rule}"
            )
    return (costs + costs.T) / 2
