"""Refuses a zero that is evidently the letter O, and a minus sign that was lost in copying."""

import re
from fractions import Fraction
from itertools import zip_longest

from elemap.chemistry.formula.errors import Refusal
from elemap.chemistry.formula.markup import END_SUB, SUB
from elemap.chemistry.formula.tree import Part

_PRODUCT = re.compile(f"{SUB}?([0-9]+)( ?)([xyzdδ]){END_SUB}?")
_PADDED = re.compile("0[0-9]")
_BELOW_ONE = re.compile(r"[A-Za-z]0\.")
_OXIDE_DIGITS = re.compile("([2-9]|[1-9][0-9])0([1-9][0-9]?)")
_DECIMAL_OXIDE = re.compile(r"([0-9]\.[0-9]?[1-9])0[2-4]")
_FORM_M2O = frozenset(("H", "Li", "Na", "K", "Rb", "Cs", "Cu", "Ag", "Tl", "N"))


def zero_for_oxygen(position: int, advice: str = "") -> Refusal:
    return Refusal(f"this 0 is probably the letter O.{advice}", position)


def check(parts: list[Part], text: str) -> None:
    for part in parts:
        if _PADDED.match(part.lead.text) and sum(p.coefficient or 0 for p in parts) != 100:
            raise zero_for_oxygen(part.lead.start)
        if "0" in part.text:
            _check_amounts(part)
        for unit in part.units:
            if not unit.written.isdigit() and (product := _PRODUCT.fullmatch(unit.written)):
                _check_product(product, unit.written_at, text)


def _check_product(product: re.Match[str], position: int, text: str) -> None:
    """Refuse Ba1xSrxTiO3 and YBa2Cu3O7δ, and allow Li3xLa2/3-xTiO3, which has kept its signs."""
    number, gap, name = product.groups()
    if number == "1" or gap or name == "δ" or not ("-" in text or "+" in text):
        raise Refusal(
            f"a sign may be missing. Write {number}-{name}, or ({number}{name}) for a product.",
            position,
        )


def _check_amounts(part: Part) -> None:
    units = part.units
    oxide = "O" in part.symbols
    for unit in units:
        written = unit.written
        # Percentages are padded to two digits, as in Fe40Ni40P14B06.
        if _PADDED.match(written) and (oxide or sum(other.amount for other in units) != 100):
            raise _suggest(part, unit.written_at, f"drop the 0 from {written}")
        if unit.symbol == "O" and written[:1] == "." and _BELOW_ONE.search(part.text):
            raise Refusal(
                "this letter O is probably a 0. If not, put a 0 after it.", unit.first.start
            )
        digits = None if oxide else _OXIDE_DIGITS.fullmatch(written)
        if digits and all(unit.amount > 10 * other.amount for other in units if other is not unit):
            raise _suggest(part, unit.written_at + digits.end(1), f"write {written}.0")
    last = units[-1]
    # The metals of LiNi0.8Co0.1Mn0.102 add up to a whole number without the last two digits.
    if not oxide and (tail := _DECIMAL_OXIDE.fullmatch(last.written)) and len(units) > 2:
        metals = sum(unit.amount for unit in units[:-1]) + Fraction(tail[1])
        if metals % 1 == 0 and len(units) >= metals:
            raise _suggest(part, last.written_at + tail.end(1), f"write {last.written}0")
    # Cu20 alone, or the H20 of CuSO4.5H20.
    after_stop = len(units) > 1 and last.symbol == "H" and oxide and "." in units[-2].written
    if last.written == "20" and (after_stop or (len(units) == 1 and last.symbol in _FORM_M2O)):
        raise _suggest(part, last.written_at + 1, "write 20.0")
    # Al0CoCrFeNi starts a series of alloys, but Na0H, Bi0Cl and Mg0 are slips.
    for unit, following in zip_longest(units, units[1:]):
        if unit.symbol and unit.written == "0" and not oxide:
            counted = any(other.written for other in units if other is not unit)
            if (following and following.text == "H") or (len(units) <= 2 and not counted):
                raise _suggest(part, unit.written_at, "write 0.0")


def _suggest(part: Part, position: int, otherwise: str) -> Refusal:
    zero = position - part.start
    meant = part.text[:zero] + "O" + part.text[zero + 1 :]
    shown = meant if meant.isprintable() and len(meant) < 60 else "O"
    return zero_for_oxygen(position, f" Did you mean {shown}? If not, {otherwise}.")
