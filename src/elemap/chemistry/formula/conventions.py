"""Customs of writing that are settled before the grammar sees the text. Each leaves a note."""

import re
from fractions import Fraction

from elemap.chemistry.formula import advice, hydrates, percentages, phases
from elemap.chemistry.formula.errors import Refusal
from elemap.chemistry.formula.markup import SUB
from elemap.chemistry.formula.source import Source

_VALUE = r"([a-zα-ω]) ?= ?([0-9]{0,9}\.[0-9]{1,20}|[0-9]{1,9}(?:/[1-9][0-9]{0,8})?)"
_VALUES = rf"{_VALUE}(?:(?:[,;] ?| and ){_VALUE}){{0,9}}"
_STATED_VALUES = re.compile(rf" ?\( ?{_VALUES} ?\)$| ?\[{_VALUES}\]$|(?:[,;] ?| with | ){_VALUES}$")
_SPELLED_DELTA = re.compile(rf"(?<=[-+±{SUB}(])delta")
_DECIMAL_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9])")
_DECIMAL_POINT = re.compile(r"\.[0-9]")
_BELOW_ONE = re.compile(r"[A-Za-z)]0([·.])[0-9]")
_RAISED_POINT = re.compile(rf"(?<=[0-9])·(?=[0-9])(?![0-9./]{{1,9}}{hydrates.WATER})")
_DOT_AFTER_SALT = re.compile(
    rf"(?:[OSFI)\]]|Se|Te|Cl|Br)[1-9][0-9]?·(?![0-9]+$|[0-9./]{{1,9}}{hydrates.WATER})[0-9]"
)
_SHARE = re.compile(r"([1-9][0-9]?)[A-Z][a-z]?[0-9]{0,2}(?:[A-Z][a-z]?[0-9]{0,2})+")
_BETWEEN_SHARES = re.compile("[./ ]")
_BRACKETED_AMOUNT = re.compile(r"(?<=[A-Za-z)\]])\(([2-9]|[1-9][0-9]|[0-9]{1,2}\.[0-9]{1,9})\)")


def clean(source: Source, literal: bool) -> dict[str, float]:
    """Make text without markup ready for the grammar. Return values that it gives variables."""
    if not literal:
        percentages.remove_labels(source)
        advice.refuse_prose(source.text)
    return apply_conventions(source, literal)


def apply_conventions(source: Source, literal: bool) -> dict[str, float]:
    """Settle decimal marks, labels and hydrates. Return values that the text gives variables."""
    if "delta" in source.text:
        source.replace(_SPELLED_DELTA, "δ")
    if "," in source.text:
        _read_decimal_commas(source)
    if "0·" in source.text:
        _read_raised_points(source)
    values = _take_stated_values(source) if "=" in source.text else {}
    phases.remove_labels(source)
    if source.text.count("(") > 1:
        _read_bracketed_amounts(source)
    if source.text[:1].isdigit():
        _read_glass(source)
    hydrates.mark_water(source, literal)
    return values


def _read_decimal_commas(source: Source) -> None:
    if comma := _DECIMAL_COMMA.search(source.text):
        if _DECIMAL_POINT.search(source.text):
            raise Refusal("it mixes decimal commas and points. Use points only.", comma.start())
        source.replace(_DECIMAL_COMMA, ".")
        source.note("a comma between digits is read as a decimal point")


def _read_raised_points(source: Source) -> None:
    """Read La0·7Sr0·3MnO3. One such dot is too few: Ba0·6Fe2O3 may be BaO·6Fe2O3."""
    marks = _BELOW_ONE.findall(source.text)
    if "·" not in marks or len(marks) + len(_RAISED_POINT.findall(source.text)) < 3:
        return
    if doubtful := _DOT_AFTER_SALT.search(source.text):
        raise Refusal(
            "the dot could be a decimal point or join two formulas. "
            "Write decimals with a full stop.",
            doubtful.end() - 2,
        )
    source.replace(_RAISED_POINT, ".")
    source.note("a dot between digits is read as a decimal point")


def _read_glass(source: Source) -> None:
    """Read 50Li2O.50P2O5 and 70Li2S 30P2S5, whose parts show by totalling 100."""
    shares = [_SHARE.fullmatch(piece) for piece in _BETWEEN_SHARES.split(source.text)]
    if all(shares) and sum(int(share[1]) for share in shares if share) == 100:
        source.replace(_BETWEEN_SHARES, "·")
        source.note("the numbers that total 100 are read as mole percent")


def _take_stated_values(source: Source) -> dict[str, float]:
    """Remove the (x = 0.15) of La2-xSrxCuO4 (x = 0.15)."""
    if not (stated := _STATED_VALUES.search(source.text)):
        return {}
    pairs = re.findall(_VALUE, stated[0])
    values = {name: float(Fraction(value)) for name, value in pairs}
    if len(values) < len(pairs):
        raise Refusal("a variable has several values. Give one a row.", stated.start())
    source.replace(_STATED_VALUES, "")
    return values


def _read_bracketed_amounts(source: Source) -> None:
    """Read Fe(2)O(3), as abstracts print it: several amounts in brackets, and none outside."""
    rest, count = _BRACKETED_AMOUNT.subn("", source.text)
    if count > 1 and not re.search("[0-9]", rest) and not re.search(r"[0-9]\)\([0-9]", source.text):
        source.replace(_BRACKETED_AMOUNT, lambda match: match[1])
        source.note("numbers in brackets are read as amounts")
