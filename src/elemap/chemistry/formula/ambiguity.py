"""Refuses runs of elements that fit the grammar, but which a chemist could read another way."""

import re
from fractions import Fraction
from itertools import pairwise

from elemap.chemistry.formula.errors import Refusal
from elemap.chemistry.formula.markup import VACANCY, unfenced
from elemap.chemistry.formula.options import PercentGroups
from elemap.chemistry.formula.quick import WHOLE_LIMIT
from elemap.chemistry.formula.tree import ANIONS, NONMETALS, Part, Unit

_LIGANDS = frozenset(("O", "F", "Cl", "Br", "H", VACANCY))
_LIGAND_WORD = re.compile(r"(?:F|Cl|Br|I|O|OH)[0-9.]*")
_SMALL_GROUPS = (
    "OH",
    "OD",
    "SH",
    "CN",
    "CO",
    "NO",
    "OF",
    "SCN",
    "NCS",
    "OCN",
    "NCO",
    "COO",
    "HCOO",
)
_SOLVENT = re.compile(r"\.[0-9]+(?:NH3|H2O2|CO2|CH3OH|C2H5OH)$")
_PHASE_CODE = re.compile("(?:Bi|Tl|Hg|Y|La|Nd|Sm|Gd|Ba|Sr|Ca|Ru)[1-4]{3,4}")
_PLAIN_DECIMAL = re.compile(r"(?:[1-9][0-9]*)?\.[1-9][0-9]?")


def check(part: Part) -> None:
    units = part.units
    if " " in part.text:
        _check_spaces(units)
    if "." in part.text or "/" in part.text:
        _check_joins(part)
    _check_last_number(part)
    for index, unit in enumerate(units):
        if index and not unit.symbol and not unit.written:
            _check_aside(unit, units[0], last=unit is units[-1])


def settle_percent_groups(part: Part, choice: PercentGroups | None) -> None:
    """Decide what the 94 of (CoCrFeNi)94Ti2Al4 counts: atoms of the group, or whole groups."""
    groups = [unit for unit in part.units if not unit.symbol and unit.written and unit.amount]
    if not groups or choice == "multiply":
        return
    total = sum(unit.amount for unit in part.units)
    if total == 1 and len(groups) < len(part.units):
        # Fractions say the same of an alloy, as in (CoCrFeNi)0.9Al0.1.
        groups = [group for group in groups if not group.content.keys() & ANIONS]
    elif abs(total - 100) > 1:
        return
    for group in groups:
        atoms = sum(group.content.values())
        if not atoms or abs(atoms - 1) * 100 <= 1:
            continue
        if choice == "share":
            group.amount = Fraction(group.amount, atoms)
        elif group.amount != total:
            raise Refusal(
                f"{unfenced(group.written)} could be the bracket's share of all atoms, or multiply "
                "each element in it. Add --percent-groups share or multiply, or in Python "
                'percent_groups="share" or "multiply".',
                group.written_at,
            )


def _check_last_number(part: Part) -> None:
    """Refuse Bi2212, ZnO500, Ni80/20 and CuSO45H2O, whose numbers are not just amounts."""
    *others, last = part.units
    if not others and _PHASE_CODE.fullmatch(part.text):
        reason = "the number looks like the code of a phase. Write the formula in full."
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
    """Refuse `NaCl KCl` and `TiO2 P25`: a whole compound, a space, and something else."""
    words: list[list[Unit]] = [[]]
    for unit in units:
        if unit.first.spaced and words[-1]:
            words.append([])
        words[-1].append(unit)
    for left, right in pairwise(words):
        ends_compound = len(left) > 1 and left[-1].content.keys() & NONMETALS - {"B"}
        text = "".join(unit.text + unit.written for unit in right)
        # In `La 0.5 TiO 3`, spaces are everywhere and part nothing.
        if ends_compound and right[0].symbol and not _LIGAND_WORD.fullmatch(text):
            raise Refusal(
                "the space may part two formulas, or a formula and a label. "
                "Remove it, or join the formulas with ·.",
                right[0].first.start - 1,
            )


def _check_joins(part: Part) -> None:
    """Refuse Na2O.2SiO2 and ZrO2/3Y2O3, where a separator passes for part of a number."""
    if solvent := _SOLVENT.search(part.text):
        raise _joined(".", part.start + solvent.start())
    for index, (unit, following) in enumerate(pairwise(part.units)):
        if following.first.spaced or not index:
            continue
        later = part.units[index + 1 :]
        if _PLAIN_DECIMAL.fullmatch(unit.written):
            if unit.symbol in ANIONS:
                again = any(unit.symbol == other.symbol for other in later) or (
                    following.symbol not in NONMETALS
                    and bool(following.symbol)
                    and any(unit.symbol in other.content for other in later)
                )
            else:
                earlier = {other.symbol for other in part.units[:index]}
                again = not unit.symbol and following.symbol in earlier - {""}
            if again:
                raise _joined(".", unit.written_at + unit.written.index("."))
        elif re.fullmatch("[0-9]+/[0-9]+", unit.written) and unit.symbol in ANIONS:
            if following.symbol not in ANIONS and part.text.count("/") == 1:
                raise _joined("/", unit.written_at + unit.written.index("/"))


def _joined(sign: str, position: int) -> Refusal:
    return Refusal(
        f"{sign} could be part of a number or join two formulas. "
        "Write · or * between formulas, or put the amount in brackets.",
        position,
    )


def _check_aside(group: Unit, first: Unit, last: bool) -> None:
    """Refuse NaI(Tl) and BiFeO3 (BFO), whose brackets remark on the formula."""
    inside = group.text[1:-1]
    if inside in group.content and inside not in _LIGANDS:
        raise Refusal(
            f"{group.text} could be a dopant, a substitute or a phase label. "
            "Give its amount, or remove it.",
            group.first.start,
        )
    acronym = last and inside.isalpha() and inside.isupper() and inside not in _SMALL_GROUPS
    if acronym and (group.first.spaced or inside[0] == first.text[0]):
        raise Refusal(f"{group.text} looks like a short name. Remove it.", group.first.start)
