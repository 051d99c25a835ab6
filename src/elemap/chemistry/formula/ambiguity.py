"""Refuses runs of elements that fit the grammar, but which a chemist could read another way."""

import re
from itertools import pairwise

from elemap.chemistry.formula.errors import Refusal
from elemap.chemistry.formula.markup import VACANCY, unfenced
from elemap.chemistry.formula.quick import WHOLE_LIMIT
from elemap.chemistry.formula.tree import ANIONS, NONMETALS, Part, Unit

_LIGANDS = frozenset(("O", "F", "Cl", "Br", "H", VACANCY))
_LIGAND_WORD = re.compile(r"(?:F|Cl|Br|I|O|OH)[0-9.]*")
_SMALL_GROUP = re.compile("O[HDF]|SH|C[NO]|NO|[SO]CN|NC[SO]|H?COO")
_ACRONYM = re.compile("[A-Z]{2,}s?")
_STAND_APART = NONMETALS - {"H"} | {"Pt", "Pd", "Au", "Ru", "Rh", "Ir", "Ag", "Cu", "Ni"}
# A salt, a hydride or a carbide may end with one of these, or with a bracket.
_LAST_IN_FORMULA = ANIONS | {"H", "C", ""}
_IN_OXOANIONS = NONMETALS | {"Si", "Ge", "V", "Mo", "W", VACANCY}
_ADDITIVE = re.compile("(?:Y|Sc|La|Gd|Sm|Yb|Al|Cr|Fe)2O3|(?:Mg|Ca|Sr|Ba|Zn|Ni)O")
_SOLVENT = re.compile(r"(?<![A-Za-z)\]]0)\.[0-9]+(?:NH3|H2O2|CO2|CH3OH|C2H5OH)$")
_PHASE_CODE = re.compile("(?:Bi|Tl|Hg|Y|La|Nd|Sm|Gd|Ba|Sr|Ca|Ru)[1-4]{3,4}")
_FRACTION = re.compile("[0-9]+/[0-9]+")
_PLAIN_DECIMAL = re.compile(r"(?:[1-9][0-9]*)?\.[1-9][0-9]?")


def check(part: Part) -> None:
    units = part.units
    if " " in part.text:
        _check_spaces(units)
    if "." in part.text or "/" in part.text:
        _check_joins(part)
    _check_last_number(part)
    for before, unit in pairwise(units):
        if not unit.symbol and not unit.written:
            _check_aside(unit, before, part)
    first = units[0]
    if (
        first.first.kind == "{"
        and first.written
        and re.fullmatch("(?:[A-Z][a-z]?){2,}", first.text[1:-1])
    ):
        raise Refusal(
            "the braces could be brackets, or left over from BibTeX. Remove them, or use ( ).",
            part.start,
        )


def _check_last_number(part: Part) -> None:
    """Refuse Bi2212, ZnO500, Ni80/20 and CuSO45H2O, whose numbers are not just amounts."""
    *others, last = part.units
    if len(others) > 1 and last.text in ("K", "C") and not last.written:
        *others, last = others  # A unit of temperature, perhaps.
    if not others and _PHASE_CODE.fullmatch(part.text):
        reason = "the number looks like the code of a phase. Write the formula in full."
    elif (
        last.written.isdigit()
        and last.amount >= 100
        and not any(unit.written for unit in others)
        and (part.text.endswith(" " + last.written) or (not others and last.amount >= WHOLE_LIMIT))
    ):
        reason = f"the number looks like a label, a grade or a face. If not, write {last.amount}.0."
    elif "/" in last.written and re.fullmatch("[0-9]{2}/[0-9]{1,2}", last.written):
        if sum(map(int, last.written.split("/"))) != 100:
            return
        reason = "the fraction looks like a ratio of two parts. Give each element its amount."
    elif last.symbol in ANIONS and last.written.isdigit() and last.amount >= WHOLE_LIMIT:
        if not others or last.amount < 100 * sum(unit.amount for unit in others):
            return
        reason = f"the number looks like a label or a temperature. If not, write {last.amount}.0."
    elif part.text.endswith("H2O") and len(others) > 1:
        last = others[-2]
        if last.symbol not in ANIONS | {""} or not re.fullmatch("[0-9]{2,3}", last.written):
            return
        reason = "a dot seems to be missing before the water, as in CuSO4·5H2O. If not, write H2O1."
    else:
        return
    raise Refusal(reason, last.written_at)


def _check_spaces(units: list[Unit]) -> None:
    """Refuse `NaCl KCl`, `TiAl SPS` and `Pt Al2O3`, where a space parts two things."""
    words: list[list[Unit]] = [[]]
    for unit in units:
        if unit.first.spaced and words[-1]:
            words.append([])
        words[-1].append(unit)
    for left, right in pairwise(words):
        text = "".join(unit.text + unit.written for unit in right)
        if right is words[-1] and _ACRONYM.fullmatch(text) and not _SMALL_GROUP.fullmatch(text):
            parts = True
        elif len(left) > 1:
            parts = _follows_compound(left, right, text)
        else:
            parts = len(words) == 2 and len(right) > 1 and _follows_element(left[0], right)
        if parts and right[0].symbol:
            raise Refusal(
                "the space may part two formulas, or a formula and a label. "
                "Remove it, or join the formulas with ·.",
                right[0].first.start - 1,
            )


def _follows_compound(left: list[Unit], right: list[Unit], text: str) -> bool:
    """Tell whether `left` may be a whole compound, of which `right` is not plainly the rest."""
    end, symbol = left[-1], right[0].symbol
    if not end.content.keys() & NONMETALS - {"B"}:
        return False
    # Text copied from a PDF has a space around each amount, as in `KH 2 PO 4`.
    if end.written_at > end.first.start + len(end.text) and end.symbol not in ANIONS:
        return False
    if end.symbol in ("P", "As") and len(right) == 1 and symbol in ("S", "Se"):
        return False
    dopant = end.symbol == "O" and text == symbol
    return dopant or not _LIGAND_WORD.fullmatch(text) or any(u.symbol == symbol for u in left)


def _follows_element(element: Unit, right: list[Unit]) -> bool:
    """Tell whether `element` may be a phase label, a dopant or a catalyst."""
    again = any(unit.symbol == element.symbol for unit in right)
    return right[0].symbol not in NONMETALS and (again or element.symbol in _STAND_APART)


def _check_joins(part: Part) -> None:
    """Refuse Na2O.2SiO2 and ZrO2/3Y2O3, where a separator passes for part of a number."""
    if solvent := _SOLVENT.search(part.text):
        raise _joined(".", part.start + solvent.start())
    for index, (unit, following) in enumerate(pairwise(part.units)):
        if following.first.spaced or not index or unit.symbol not in _LAST_IN_FORMULA:
            continue
        if _PLAIN_DECIMAL.fullmatch(unit.written):
            if _starts_formula(part, index + 1):
                raise _joined(".", unit.written_at + unit.written.index("."))
        elif (
            unit.symbol in ANIONS
            and following.symbol not in ANIONS
            and _FRACTION.fullmatch(unit.written)
            and part.text.count("/") == 1
        ):
            raise _joined("/", unit.written_at + unit.written.index("/"))


def _starts_formula(part: Part, index: int) -> bool:
    """Tell whether a second formula may start at `index`, after an anion's or group's decimal."""
    *earlier, unit = part.units[:index]
    later = part.units[index:]
    first = later[0].symbol
    metal = bool(first) and first not in NONMETALS
    again = bool(unit.symbol) and any(other.symbol == unit.symbol for other in later)
    if unit.symbol in ("H", "C"):  # In Hill's order, as in C12H14.5CuN2O4, a metal follows them.
        return metal and (again or unit.written[0] == ".")
    if again or (not unit.symbol and first and any(other.symbol == first for other in earlier)):
        return True
    # Where one amount is not whole, another seldom is: PbI2.2CsBr is two salts.
    lone = unit.written[0] == "." or part.text.count(".") == 1
    sought = (ANIONS if unit.symbol else NONMETALS) if lone else {unit.symbol}
    salt = bool(unit.content.keys() & ANIONS)
    return metal and salt and any(other.content.keys() & sought for other in later)


def _joined(sign: str, position: int) -> Refusal:
    return Refusal(
        f"{sign} could be part of a number or join two formulas. "
        "Write · or * between formulas, or put the amount in brackets.",
        position,
    )


def _check_aside(group: Unit, before: Unit, part: Part) -> None:
    """Refuse NaI(Tl), TiO2 (P25) and BiFeO3 (BFO), whose brackets remark on the formula."""
    inside, spaced = group.text[1:-1], group.first.spaced
    last = group is part.units[-1]
    members = group.content.keys()
    remark = inside in members and inside not in _LIGANDS
    if last and len(members) == 1 and not members & _LIGANDS:
        remark |= spaced or before.symbol == "O" or inside == "B2"
    if last and before.symbol in ANIONS:
        remark |= bool(_ADDITIVE.fullmatch(inside)) or (spaced and not members <= _IN_OXOANIONS)
    if remark:
        raise Refusal(
            f"{unfenced(group.text)} could be a dopant, a substitute or a label. "
            "Give its amount, or remove it.",
            group.first.start,
        )
    acronym = last and inside.isalpha() and inside.isupper() and not _SMALL_GROUP.fullmatch(inside)
    if acronym and (spaced or inside[0] == part.text[0]):
        raise Refusal(f"{group.text} looks like a short name. Remove it.", group.first.start)
