"""Reads a column of common formulas at once, and skips any row that needs the grammar.

It knows symbols, numbers, fractions, brackets, subscripts, spaced symbols, hydrates and mixtures,
and passes over the marks of minerals' formulas.
It refuses nothing and notes nothing: a row that comes near any rule of the grammar is skipped.
Amounts are ratios of whole numbers, divided once, so they equal the grammar's exactly.
"""

import math
from functools import cache
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.elements import CODES, NUMBERS
from elemap.chemistry.formula.automaton import FOUND, automaton
from elemap.chemistry.formula.lookalikes import LISTED, WATCHED
from elemap.chemistry.formula.marks import without_marks
from elemap.chemistry.formula.markup import PLAIN_FORMS
from elemap.chemistry.formula.quick import MAX_PLAIN_DEPTH, MAX_PLAIN_LENGTH, WHOLE_LIMIT
from elemap.chemistry.formula.tree import ANIONS
from elemap.runtime.jit import Function, kernel

Bytes = NDArray[np.uint8]
Counts = NDArray[np.int64]
Floats = NDArray[np.float64]

# The marks before and after a subscript. The last pair is for lowered digits, which need none.
_FENCES = ("<sub> </sub>", "$_{ }$", "$_ $", "_{ }", "_ _", "_ ", " ")
_FENCE_STARTS = tuple(b"<$_")
_LOWERED = 128
_EXACT = 2.0**53
_SPACE, _POINT, _SLASH, _DOT, _DASH, _PLUS, _UNKNOWN = b" ./*-+?"
_ROUND, _END_ROUND, _SQUARE, _END_SQUARE = b"()[]"
_ZERO, _TWO, _THREE, _NINE, _A, _C, _H, _N, _O, _Z, _LOWER_A, _LOWER_Z = b"0239ACHNOZaz"
# Columns of `terms`, and of `levels`, which has a row for the formula and each open bracket.
_CODE, _TOP, _BOTTOM = range(3)
_FIRST, _OPENED_AT, _SUM, _BARE, _HEAVY, _AFTER_ANION = range(6)
# Numba compiles a function again for each constant that it is passed, but not for this one.
_NONE = cast(int, np.int64(0))


def _step(function: Function) -> Function:
    """Compile a function that only kernels call. Wrappers for Python would double the time."""
    return kernel(
        function, _nrt=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )


class Tables(NamedTuple):
    numbers: Bytes  # By a symbol's two bytes.
    anions: NDArray[np.bool_]  # By atomic number.
    suspects: NDArray[np.uint16]
    max_length: int
    max_depth: int
    whole_limit: int


def scan(texts: list[str]) -> tuple[Counts, Bytes, Floats]:
    """Return each text's number of elements, 0 if it was skipped, and all elements and amounts."""
    joined = "\0".join(texts)
    if joined.count("\0") >= len(texts):
        joined = "\0".join(["" if "\0" in text else text for text in texts])
    joined = without_marks(joined + "\0" * 8)
    plain, fences = _alphabet()
    if joined.isascii() and not any(chr(byte) in joined for byte in _FENCE_STARTS):
        data = np.frombuffer(bytearray(joined, "ascii").translate(plain[:256].tobytes()), np.uint8)
    else:
        points = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
        data = _level(points, plain, fences)
    sizes = np.zeros(len(texts), np.int64)
    elements, amounts = np.empty(len(data), np.uint8), np.empty(len(data))
    count = _scan(data, _tables(), sizes, elements, amounts)
    return sizes, elements[:count].copy(), amounts[:count].copy()


@cache
def _alphabet() -> tuple[Bytes, Bytes]:
    """Return the byte that stands for each character, and the fences as padded bytes."""
    plain = np.full(0x10000, _UNKNOWN, np.uint8)
    plain[:128] = range(128)
    plain[ord("₀") : ord("₉") + 1] = range(_LOWERED + _ZERO, _LOWERED + _NINE + 1)
    plain[ord("·")] = _DOT
    for point, form in PLAIN_FORMS.items():
        if form in "·-":
            plain[point] = plain[ord(form)]
    marks = np.array([fence.split(" ") for fence in _FENCES], "S8")
    return plain, marks.view(np.uint8).reshape(len(_FENCES), 2, -1)


@cache
def _tables() -> Tables:
    numbers = np.zeros((128, 128), np.uint8)
    for symbol, number in NUMBERS.items():
        numbers[ord(symbol[0]), ord(symbol[1:] or "\0")] = number
    anions = np.isin(np.arange(CODES), [NUMBERS[symbol] for symbol in ANIONS])
    # A listed word with a digit counts only as a whole row.
    words = [word if word.isalpha() else f"\0{word}\0" for word in LISTED]
    suspects = automaton([*words, *WATCHED])
    return Tables(numbers, anions, suspects, MAX_PLAIN_LENGTH, MAX_PLAIN_DEPTH, WHOLE_LIMIT)


@kernel
def _level(points: NDArray[np.uint32], plain: Bytes, fences: Bytes) -> Bytes:
    """Return ASCII in which subscripts that are one number, and touch no other, are plain."""
    raw = np.empty(len(points), np.uint8)
    for at in range(len(points)):
        raw[at] = plain[points[at]] if points[at] < len(plain) else _UNKNOWN
    data = np.zeros(len(points), np.uint8)
    at = size = _NONE
    while at < len(raw):
        byte = raw[at]
        start, stop, after = at, at + 1, at + 1
        if byte >= _LOWERED or byte in _FENCE_STARTS:
            start, stop, after = _subscript(raw, at, fences)
            before = data[size - 1] if size else 0
            if stop == start or not (before >= _A or before == _END_ROUND):
                raw[at] = _UNKNOWN
                start, stop, after = at, at + 1, at + 1
        for place in range(start, stop):
            data[size] = raw[place] % _LOWERED
            size += 1
        at = after
    return data


@_step
def _subscript(raw: Bytes, at: int, fences: Bytes) -> tuple[int, int, int]:
    """Return where the number of the subscript at `at` starts and stops, and what follows it."""
    for fence in range(len(fences)):
        start = stop = _past(raw, at, fences[fence, 0])
        if start < 0:
            continue
        shift = _LOWERED if start == at else 0
        while _is_digit(raw[stop] - shift):
            stop += 1
            if _POINT <= raw[stop] <= _SLASH and _is_digit(raw[stop + 1] - shift):
                stop += 1
        after = _past(raw, stop, fences[fence, 1])
        if after >= 0 and not _POINT <= raw[after] % _LOWERED <= _NINE:
            return start, stop, after
    return at, at, at


@_step
def _past(data: Bytes, at: int, word: Bytes) -> int:
    """Return the end of `word` if it stands at `at`, and else -1."""
    size = 0
    while word[size]:
        if data[at + size] != word[size]:
            return -1
        size += 1
    return at + size


@kernel
def _scan(data: Bytes, tables: Tables, sizes: Counts, elements: Bytes, amounts: Floats) -> int:
    terms = np.empty((tables.max_length, 3), np.int64)
    levels = np.empty((tables.max_depth + 1, 6))
    count = end = _NONE
    for row in range(len(sizes)):
        start = end
        state = tables.suspects[0, 0]
        lower = acronym = False
        capitals = 0
        while data[end]:
            state = tables.suspects[state, data[end]]
            lower |= data[end] >= _LOWER_A
            capitals = capitals + 1 if _is_capital(data[end]) else 0
            acronym |= capitals > 3 and data[end + 1] < _LOWER_A
            end += 1
        end += 1
        suspect = tables.suspects[state, 0] == FOUND
        if suspect or acronym or not lower or end - start > tables.max_length:
            continue
        sizes[row] = _add_up(terms, _read_mixture(data, start, tables, terms, levels))
        for term in range(sizes[row]):
            elements[count] = terms[term, _CODE]
            amounts[count] = terms[term, _TOP] / terms[term, _BOTTOM]
            count += 1
    return count


@_step
def _add_up(terms: Counts, count: int) -> int:
    """Leave one term for each element present, and return how many, or 0 if a sum is inexact."""
    size = 0
    for term in range(count):
        code, top, bottom = terms[term, _CODE], terms[term, _TOP], terms[term, _BOTTOM]
        place = 0
        while place < size and terms[place, _CODE] != code:
            place += 1
        if place == size:
            size += 1
        else:
            common = math.gcd(bottom, terms[place, _BOTTOM])
            mine, theirs = terms[place, _BOTTOM] // common, bottom // common
            if (float(top) + bottom) * mine + float(terms[place, _TOP]) * theirs >= _EXACT:
                return 0
            top, bottom = top * mine + terms[place, _TOP] * theirs, bottom * mine
        terms[place, _CODE], terms[place, _TOP], terms[place, _BOTTOM] = code, top, bottom
    kept = 0
    for term in range(size):
        for column in range(3):
            terms[kept, column] = terms[term, column]
        kept += terms[term, _TOP] > 0
    return kept


@_step
def _read_mixture(data: Bytes, at: int, tables: Tables, terms: Counts, levels: Floats) -> int:
    """Fill `terms` from the row at `at`, and return how many there are, or 0 to skip the row."""
    count = separator = _NONE
    all_counted = True
    while True:
        top, bottom, end = _number(data, at, tables.whole_limit)
        all_counted &= end > at
        end += end > at and data[end] == _SPACE
        first = count
        count, at = _read_formula(data, end, tables, terms, first, levels)
        if not (count and top and bottom and _multiply(terms, first, count, top, bottom)):
            return 0
        at += data[at] == _SPACE
        sign = int(data[at])
        if not sign:
            # Only a dot implies a coefficient of 1, and a lone coefficient may be anything.
            return count if separator == _DOT or all_counted == (separator != 0) else 0
        if (sign != _DOT and sign != _DASH and sign != _PLUS) or (separator and separator != sign):
            return 0
        separator = sign
        at += 1 + (data[at + 1] == _SPACE)


@_step
def _read_formula(
    data: Bytes, at: int, tables: Tables, terms: Counts, count: int, levels: Floats
) -> tuple[int, int]:
    """Add one formula's terms to `count` others. Return the new count, or 0, and where it ends."""
    depth = decimals = barred = _NONE
    anion = joinable = light = spaced = close = zero = False
    _open(levels, depth, count, at, _NONE)
    while True:
        byte, begin, first = data[at], at, count
        at += 1
        if byte in (_ROUND, _SQUARE):
            if depth == tables.max_depth:
                return 0, at
            depth += 1
            _open(levels, depth, count, begin, int(anion))
            anion = False
            continue
        group = byte in (_END_ROUND, _END_SQUARE)
        if group:
            first, begin = int(levels[depth, _FIRST]), int(levels[depth, _OPENED_AT])
            if not depth or (data[begin] == _ROUND) != (byte == _END_ROUND):
                return 0, at
            if not _is_clear(data, at - 1, terms, count, levels, depth):
                return 0, at
            depth -= 1
        elif _is_capital(byte):
            code = _element(data, begin, tables)
            at += _is_small(data[at])
            if not code or (not depth and tables.anions[code] and barred >> code & 1):
                return 0, at
            terms[count, _CODE], terms[count, _TOP], terms[count, _BOTTOM] = code, 1, 1
            count += 1
            levels[depth, _BARE] += 1
        else:
            return 0, at
        anion = not group and tables.anions[terms[first, _CODE]]

        top, bottom, end = _number(data, at, tables.whole_limit)
        written = end > at
        if group and written and not 0.995 < _atoms(terms, first, count) < 1.005:
            levels[depth, _HEAVY] = 1
        site = group and _may_share_site(terms, first, count, tables)
        if not (bottom and _multiply(terms, first, count, top, bottom)):
            return 0, at
        levels[depth, _SUM] += top / bottom
        gap = data[end] == _SPACE and _starts_unit(data[end + 1])
        more = gap or _starts_unit(data[end])
        # The 0 of Al0CoCrFeNi starts a series, but that of Na0H or Bi0Cl is a slip.
        whole_zero = not top and bottom == 1
        if (group and not top) or (whole_zero and (depth or data[end + gap] in (_H, _DOT))):
            return 0, at
        zero |= whole_zero
        if (site and (more or not written)) or (
            group
            and not (written or more)
            and _may_remark(data, begin, at, levels[depth + 1, _AFTER_ANION] > 0)
        ):
            return 0, at
        if bottom > 1:
            # The point or slash may join two formulas, as in Na2O3.2SiO2 and ZrO2/3Y2O3.
            slash = _holds(data, at, end, _SLASH)
            decimals += not slash
            whole = data[at] != _ZERO
            if whole and more and not gap and (anion or group):
                following = _element(data, end, tables)
                if depth or (following and not tables.anions[following]):
                    joinable = True
                elif anion:  # Before an anion or a bracket, only a repeat shows a second formula.
                    barred |= 1 << terms[first, _CODE]
                elif _has(terms, _NONE, count, following):
                    return 0, at
            light |= whole and more and not gap and terms[first, _CODE] in (1, 6)  # MgH2.2LiBH4
            if (
                ((joinable or light) and depth)
                or (slash and anion and more)
                or _starts_solvent(data, end + gap)
            ):
                return 0, at
        spaced |= gap
        close |= more and not gap
        at = end + gap
        if not (more or depth):
            # Before a dot, a metal's amount or a 1 may be the start of a decimal.
            raised = written and data[at] == _DOT and (top == 1 or not (anion or group))
            raised = raised and not _is_water(data, _digits(data, at + 1)[1])
            first = int(levels[0, _FIRST])
            # Spaces between some symbols and not others may part two formulas.
            if (
                raised
                or (spaced and close)
                or (zero and levels[0, _BARE] < 3)
                or (joinable and decimals == 1)
                or ((joinable or light) and _repeats(terms, first, count))
            ):
                return 0, at
            return (count if _is_clear(data, at, terms, count, levels, depth) else 0), at


@_step
def _open(levels: Floats, depth: int, count: int, at: int, after_anion: int) -> None:
    levels[depth, _FIRST], levels[depth, _OPENED_AT] = count, at
    levels[depth, _SUM] = levels[depth, _BARE] = levels[depth, _HEAVY] = 0
    levels[depth, _AFTER_ANION] = after_anion


@_step
def _is_clear(data: Bytes, end: int, terms: Counts, count: int, levels: Floats, depth: int) -> bool:
    """Tell whether the formula or bracket that ends at `end` is far from every doubt."""
    first, total = int(levels[depth, _FIRST]), levels[depth, _SUM]
    if count - first < 2 or terms[first, _CODE] == terms[first + 1, _CODE]:
        return False  # One element: a dopant, a label or an alloy grade.
    whole = 98.9 < total < 101.1 or (0.999 < total < 1.001 and levels[depth, _BARE] > 0)
    if whole and levels[depth, _HEAVY]:
        return False  # Percentages, as in (CoCrFeNi)94Ti6.
    last, before = data[end - 1], data[end - 2]
    if data[end - 3] == _H and before == _TWO:
        return last != _ZERO and (last != _O or count - first == 2)  # H20, and CuSO45H2O.
    # An ending such as 0.102 for 0.1O2.
    return not (before == _ZERO and _TWO <= last <= _TWO + 2 and _is_digit(data[end - 3]))


@_step
def _may_remark(data: Bytes, begin: int, end: int, after_anion: bool) -> bool:
    """Tell whether a last bracket with no amount may be a remark, as in ZrO2(Y2O3) or BaO(BO)."""
    if end - begin == 4 and data[begin + 1] == _O and data[begin + 2] == _H:
        return False
    letters = True
    for at in range(begin + 1, end - 1):
        letters &= _is_capital(data[at])
    return letters or after_anion


@_step
def _may_share_site(terms: Counts, first: int, count: int, tables: Tables) -> bool:
    """Tell whether a bracket holds one atom each of elements that are no anions, as (BaSr) does."""
    for term in range(first, count):
        if terms[term, _TOP] != terms[term, _BOTTOM] or tables.anions[terms[term, _CODE]]:
            return False
    return True


@_step
def _number(data: Bytes, start: int, whole_limit: int) -> tuple[int, int, int]:
    """Return the number at `start` as a ratio, and its end. No number is 1; doubt divides by 0."""
    top, at = _digits(data, start)
    if at == start:
        return 1, 1, at
    if data[start] == _ZERO and at - start > 1:
        return 0, 0, at
    if not (_POINT <= data[at] <= _SLASH and _is_digit(data[at + 1])):
        return top, int(top < whole_limit), at
    rest, end = _digits(data, at + 1)
    if data[at] == _SLASH:
        return top, (rest if top and rest > 1 and top + rest != 100 else 0), end  # 80/20: a ratio.
    bottom = 1
    for _ in range(end - at - 1):
        bottom *= 10
    return top * bottom + rest, bottom, end


@_step
def _digits(data: Bytes, start: int) -> tuple[int, int]:
    value, at = 0, start
    while _is_digit(data[at]) and at - start < 9:
        value = value * 10 + (data[at] - _ZERO)
        at += 1
    return value, at


@_step
def _multiply(terms: Counts, first: int, count: int, top: int, bottom: int) -> bool:
    """Multiply terms by a ratio, and return whether floats still hold them exactly."""
    for term in range(first, count):
        if max(float(terms[term, _TOP]) * top, float(terms[term, _BOTTOM]) * bottom) >= _EXACT:
            return False
        terms[term, _TOP] *= top
        terms[term, _BOTTOM] *= bottom
    return True


@_step
def _atoms(terms: Counts, first: int, count: int) -> float:
    total = 0.0
    for term in range(first, count):
        total += terms[term, _TOP] / terms[term, _BOTTOM]
    return total


@_step
def _repeats(terms: Counts, first: int, count: int) -> bool:
    while count > first and not _has(terms, first, count - 1, terms[count - 1, _CODE]):
        count -= 1
    return count > first


@_step
def _has(terms: Counts, first: int, count: int, code: int) -> bool:
    while first < count and terms[first, _CODE] != code:
        first += 1
    return first < count


@_step
def _element(data: Bytes, at: int, tables: Tables) -> int:
    """Return the atomic number of the symbol at `at`, or 0."""
    return int(np.int64(tables.numbers[data[at], data[at + 1] if _is_small(data[at + 1]) else 0]))


@_step
def _holds(data: Bytes, start: int, end: int, byte: int) -> bool:
    while start < end and data[start] != byte:
        start += 1
    return start < end


@_step
def _starts_solvent(data: Bytes, at: int) -> bool:
    """Tell whether H2O, NH3, CO2 or an alcohol may follow, which makes a point a full stop."""
    at += data[at] == _ROUND
    first, second, third = data[at], data[at + 1], data[at + 2]
    if second == _TWO:
        return bool((first == _H and third == _O) or (first == _C and third == _H))
    if second == _H:
        return bool(first in (_N, _C) and third == _THREE)
    return bool(first == _C and second == _O and third == _TWO)


@_step
def _is_water(data: Bytes, at: int) -> bool:
    """Tell whether H2O at `at` ends the row."""
    return bool(data[at] == _H and data[at + 1] == _TWO and data[at + 2] == _O and not data[at + 3])


@_step
def _starts_unit(byte: int) -> bool:
    return _is_capital(byte) or byte in (_ROUND, _SQUARE)


@_step
def _is_capital(byte: int) -> bool:
    return _A <= byte <= _Z


@_step
def _is_small(byte: int) -> bool:
    return _LOWER_A <= byte <= _LOWER_Z


@_step
def _is_digit(byte: int) -> bool:
    return _ZERO <= byte <= _NINE
