"""Reads many plain formulas at once from their bytes, and skips any row that needs the grammar.

Amounts are counted in whole billionths and divided once, so they equal the grammar's exactly.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.elements import CODES, NUMBERS
from elemap.chemistry.formula.lookalikes import LISTED, WATCHED_PAIRS
from elemap.chemistry.formula.quick import MAX_PLAIN_LENGTH, WHOLE_LIMIT
from elemap.runtime.jit import kernel

Bytes = NDArray[np.uint8]
Counts = NDArray[np.int64]

_UNIT = 10**9
_EXACT = 2**53
_HASHES = 1 << 16
_DEPTH = 4
_OPEN, _CLOSE, _POINT, _ZERO, _NINE, _TWO = b"().092"
_A, _C, _H, _N, _O, _Z, _LOWER_A, _LOWER_Z = b"ACHNOZaz"


def scan(texts: list[str]) -> tuple[Counts, Bytes, NDArray[np.float64]]:
    """Return each text's number of elements, 0 if it was skipped, and all elements and amounts."""
    joined = "\0".join(texts)
    if joined.count("\0") >= len(texts):
        joined = "\0".join(["" if "\0" in text else text for text in texts])
    data = np.frombuffer(joined.encode("ascii", "replace") + b"\0\0\0", np.uint8)
    sizes = np.zeros(len(texts), np.int64)
    elements, amounts = np.empty(len(data), np.uint8), np.empty(len(data))
    count = _scan(data, *_tables(), MAX_PLAIN_LENGTH, WHOLE_LIMIT, sizes, elements, amounts)
    return sizes, elements[:count].copy(), amounts[:count].copy()


@cache
def _tables() -> tuple[Bytes, Bytes, Bytes]:
    """Return atomic numbers and watched pairs by two bytes, and the hashes of listed words."""
    numbers, watched = np.zeros((2, 128, 128), np.uint8)
    for symbol, number in NUMBERS.items():
        numbers[ord(symbol[0]), ord(symbol[1:] or "\0")] = number
    for first, second in map(str.encode, WATCHED_PAIRS):
        watched[first, second] = 1
    listed = np.zeros(_HASHES, np.uint8)
    for word in LISTED:
        code = 0
        for byte in word.encode():
            code = (code * 31 + byte) % _HASHES
        listed[code] = 1
    return numbers, watched, listed


@kernel
def _scan(
    data: Bytes,
    numbers: Bytes,
    watched: Bytes,
    listed: Bytes,
    max_length: int,
    whole_limit: int,
    sizes: Counts,
    elements: Bytes,
    amounts: NDArray[np.float64],
) -> int:
    codes, units = np.empty(max_length, np.uint8), np.empty(max_length, np.int64)
    totals = np.zeros(CODES, np.int64)
    levels = np.empty((_DEPTH + 1, 4), np.int64)
    count = end = 0
    for row in range(len(sizes)):
        start = end
        code = 0
        lower = doubtful = decimals = False
        while data[end]:
            byte = data[end]
            code = (code * 31 + byte) & (_HASHES - 1)
            lower |= byte >= _LOWER_A
            decimals |= byte == _POINT
            doubtful |= watched[byte, data[end + 1]] != 0
            end += 1
        # Endings such as 0.102 for 0.1O2, and O45H2O for O4·5H2O.
        doubtful |= decimals and data[end - 2] == _ZERO
        doubtful |= data[end - 3] == _H and data[end - 2] == _TWO and data[end - 1] == _O
        end += 1
        if doubtful or not lower or listed[code] or end - start > max_length:
            continue
        terms = _read_terms(data, start, numbers, whole_limit, codes, units, levels)
        size = 0
        for term in range(terms):
            if not totals[codes[term]]:
                elements[count + size] = codes[term]
                size += 1
            totals[codes[term]] += units[term]
        for place in range(count, count + size):
            doubtful |= totals[elements[place]] >= _EXACT
            amounts[place] = totals[elements[place]] / _UNIT
            totals[elements[place]] = 0
        # An element written twice beside a decimal may be two formulas, as in Na2O.2SiO2.
        if size > 1 and not doubtful and not (decimals and size < terms):
            sizes[row] = size
            count += size
    return count


@kernel
def _read_terms(
    data: Bytes,
    at: int,
    numbers: Bytes,
    whole_limit: int,
    codes: Bytes,
    units: Counts,
    levels: Counts,
) -> int:
    """Fill `codes` and `units` from the row at `at`, and return how many, or 0 to skip the row.

    Each open bracket has a row of `levels`: its first term, the sum of the numbers written in it,
    whether it holds a bracket, and whether it holds a digit.
    """
    terms = depth = 0
    levels[0, 0] = levels[0, 1] = levels[0, 2] = levels[0, 3] = 0
    while True:
        byte = data[at]
        at += 1
        first = terms
        if byte == _OPEN and depth < _DEPTH:
            levels[depth, 2] = 1
            depth += 1
            levels[depth, 0] = terms
            levels[depth, 1] = levels[depth, 2] = levels[depth, 3] = 0
            continue
        if byte == (_CLOSE if depth else 0):
            first, total = levels[depth, 0], levels[depth, 1]
            if levels[depth, 2] and (total == _UNIT or 99 * _UNIT <= total <= 101 * _UNIT):
                return 0  # Percentages.
            if not depth:
                return terms
            if terms - first < 2 or (not levels[depth, 3] and data[at - 4] != _OPEN):
                return 0  # A dopant, an oxidation state or an abbreviation. (OH) passes.
            depth -= 1
        elif _A <= byte <= _Z:
            second = data[at] if _LOWER_A <= data[at] <= _LOWER_Z else 0
            at += second != 0
            codes[terms], units[terms] = numbers[byte, second], _UNIT
            terms += 1
            if not codes[first]:
                return 0
        else:
            return 0

        digits, scale = 0, 1
        begin = at
        while _ZERO <= data[at] <= _NINE and at - begin < 6:
            digits = digits * 10 + (data[at] - _ZERO)
            at += 1
        if at == begin:
            levels[depth, 1] += _UNIT
            if byte == _CLOSE and not data[at]:
                return 0  # Perhaps a remark.
            continue
        if data[begin] == _ZERO and at - begin > 1:
            return 0
        if data[at] == _POINT:
            at += 1
            while _ZERO <= data[at] <= _NINE and scale < _UNIT:
                digits, scale = digits * 10 + (data[at] - _ZERO), scale * 10
                at += 1
            after = at + (data[at] == _OPEN)
            if scale == 1 or _starts_solvent(data[after], data[after + 1]):
                return 0
        if not digits or (scale == 1 and digits >= whole_limit):
            return 0
        levels[depth, 1] += digits * (_UNIT // scale)
        levels[depth, 3] = 1
        if byte != _CLOSE:
            units[first] = digits * (_UNIT // scale)
            continue
        for term in range(first, terms):
            product = units[term] * digits
            if float(units[term]) * digits >= _EXACT or product % scale:
                return 0
            units[term] = product // scale


@kernel
def _starts_solvent(first: int, second: int) -> bool:
    """Tell whether H2O, NH3 or an alcohol may follow, which makes a decimal point a full stop."""
    return (first in (_H, _C) and second == _TWO) or (first in (_N, _C) and second == _H)
