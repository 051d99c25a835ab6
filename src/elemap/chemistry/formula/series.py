"""Reads one formula for many values of its variables, in a few runs of the grammar.

The grammar is given amounts that hold an exact number for every row. Whenever it asks something of
one, it gets the first row's answer, and rows that would answer otherwise are left for the next run.
So each row gets what the grammar would have given it alone, and no rule is written twice.
"""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import partialmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.composition import MAX_AMOUNT, MIN_AMOUNT
from elemap.chemistry.formula.conventions import clean
from elemap.chemistry.formula.errors import Refusal
from elemap.chemistry.formula.grammar import Grammar
from elemap.chemistry.formula.markup import VACANCY, remove_markup
from elemap.chemistry.formula.options import FormulaOptions
from elemap.chemistry.formula.source import Source

Floats = NDArray[np.float64]
# Fewer rows than this are read sooner one by one.
MIN_SERIES = 16


class Run(NamedTuple):
    """Rows that the grammar reads alike, with a column of `amounts` for each of `symbols`."""

    rows: NDArray[np.intp]
    symbols: list[str]
    amounts: Floats
    notes: list[str]


class _Amounts:
    """The numbers `tops / bottom`. `alike` marks the rows that still answer as the first."""

    def __init__(self, tops: NDArray[np.object_], bottom: int, alike: NDArray[np.bool_]) -> None:
        self.tops, self.bottom, self.alike = tops, bottom, alike

    def _align(self, other: "_Number") -> tuple[Any, Any, int]:
        tops, bottom = _ratio(other)
        common = math.lcm(self.bottom, bottom)
        return _times(self.tops, common // self.bottom), _times(tops, common // bottom), common

    def _join(self, operation: Callable[[Any, Any], Any], other: "_Number") -> "_Amounts":
        mine, theirs, common = self._align(other)
        return _Amounts(operation(mine, theirs), common, self.alike)

    def _ask(self, question: Callable[[Any, Any], Any], other: "_Number") -> bool:
        answers = question(*self._align(other)[:2])
        self.alike &= answers == answers[0]
        return bool(answers[0])

    def __mul__(self, other: "_Number") -> "_Amounts":
        tops, bottom = _ratio(other)
        return _Amounts(self.tops * tops, self.bottom * bottom, self.alike)

    def __neg__(self) -> "_Amounts":
        return self * -1

    def __bool__(self) -> bool:
        return self._ask(operator.ne, 0)

    def __eq__(self, other: Any) -> bool:
        return self._ask(operator.eq, other)

    __rmul__ = __mul__
    __add__ = __radd__ = partialmethod(_join, operator.add)
    __sub__ = partialmethod(_join, operator.sub)
    __rsub__ = partialmethod(_join, lambda mine, theirs: theirs - mine)
    __lt__, __le__ = partialmethod(_ask, operator.lt), partialmethod(_ask, operator.le)
    __gt__, __ge__ = partialmethod(_ask, operator.gt), partialmethod(_ask, operator.ge)


_Number = _Amounts | Fraction | int


def read_series(
    text: str, shared: Mapping[str, float], by_row: Mapping[str, Floats], options: FormulaOptions
) -> Iterator[Run]:
    """Yield the rows that the grammar reads, and pass over the rest. NaN is no value.

    Rules on the text alone are the caller's: it keeps a run only if `parse` reads its first row.
    """
    waiting = np.arange(len(next(iter(by_row.values()))))
    while len(waiting) >= MIN_SERIES:
        alike = np.ones(len(waiting), bool)
        variables: dict[str, Any] = dict(shared)
        for name, column in by_row.items():
            given = np.isfinite(values := column[waiting])
            alike &= given == given[0]
            if given[0]:
                variables[name] = _Amounts(*_decimals(np.where(given, values, 0)), alike)
        source = Source(text)
        try:
            remove_markup(source)
            if clean(source, options.literal):
                return  # The text states a value of its own.
            exact = Grammar(source, variables, options).read()
            kept = {symbol: _ratio(n) for symbol, n in exact.items() if symbol != VACANCY and n}
            amounts = np.empty((len(waiting), len(kept)))
            for place, (tops, bottom) in enumerate(kept.values()):
                amounts[:, place] = tops / bottom  # Rounded once, as Python divides whole numbers.
        except Refusal:
            pass
        except (TypeError, OverflowError):
            return  # It divides by an amount that varies, or an amount is past any limit.
        else:
            good = alike & ((amounts >= MIN_AMOUNT) & (amounts <= MAX_AMOUNT)).all(axis=1)
            if good.any():
                yield Run(waiting[good], list(kept), amounts[good], source.notes)
        waiting = waiting[~alike]


def _decimals(values: Floats) -> tuple[NDArray[np.object_], int]:
    """Return the decimals that the floats print as, over one denominator."""
    distinct, places = np.unique(values, return_inverse=True)
    ratios = [Decimal(repr(value)).as_integer_ratio() for value in distinct.tolist()]
    common = math.lcm(*{bottom for _, bottom in ratios})
    return np.array([top * (common // bottom) for top, bottom in ratios], object)[places], common


def _ratio(number: _Number) -> tuple[Any, int]:
    if isinstance(number, _Amounts):
        return number.tops, number.bottom
    return number.numerator, number.denominator


def _times(tops: Any, factor: int) -> Any:
    return tops if factor == 1 else tops * factor
