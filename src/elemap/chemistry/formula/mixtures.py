"""Decides whether formulas that stand together state their proportions."""

import re
from dataclasses import replace
from itertools import pairwise

from elemap.chemistry.formula import typos
from elemap.chemistry.formula.errors import Refusal
from elemap.chemistry.formula.markup import VACANCY, unfenced
from elemap.chemistry.formula.source import Source
from elemap.chemistry.formula.tokens import VARIABLE, Token
from elemap.chemistry.formula.tree import NONMETALS, Part

_FULLERENE = re.compile("C(?:[2-9]|1[0-9])[02468]")
_WATER = ("H2O", "D2O", "(H2O)")
_GIVE_PROPORTIONS = "Give each part its moles, as in 75Li2S-25P2S5, or join them with ·."
# Larger coefficients are percentages, beside which a missing one does not mean 1.
_LARGEST_MOLE_COUNT = 9


def close_up(parts: list[Part]) -> list[Part]:
    """Make one formula of (SiO2)70-(Na2O)30, where each number follows its bracket."""
    if len(parts) > 1 and all(
        part.coefficient is None
        and (part.separator is None or part.separator.kind in "-+:·")
        and len(part.units) == 1
        and not part.units[0].symbol
        and part.units[0].written
        for part in parts
    ):
        units = [part.units[0] for part in parts]
        return [replace(parts[0], units=units, text="".join(part.text for part in parts))]
    return parts


def check(parts: list[Part], source: Source, in_brackets: bool) -> None:
    """Refuse `parts` unless each counts as many times as its coefficient says, or once."""
    if len(parts) == 1:
        if parts[0].coefficient is not None:
            _check_lone_coefficient(parts[0], in_brackets)
            if not in_brackets:
                source.note("the first number is read as multiplying the whole formula")
        return
    separators = [part.separator for part in parts if part.separator]
    first = separators[0]
    kinds = {"·" if token.kind == "." else token.kind for token in separators}
    if "," in kinds:
        _check_shared_site(parts, next(t for t in separators if t.kind == ","), in_brackets)
    elif "@" in kinds:
        if len(parts) > 2 or parts[0].coefficient or not _FULLERENE.fullmatch(parts[1].text):
            raise Refusal(
                f"@ joins a core and a shell without proportions. {_GIVE_PROPORTIONS}", first.start
            )
    elif kinds == {"·"}:
        _check_dots(parts)
        if stop := next((token for token in separators if token.kind == "."), None):
            if all(part.text in part.symbols and not part.coefficient for part in parts):
                raise Refusal(
                    "the elements around . may share a site. Give each an amount.", stop.start
                )
            source.note("a full stop is read as a dot between formulas")
    elif "·" in kinds and parts[0].coefficient is not None:
        raise Refusal(
            "· and another sign leave open what each coefficient covers. Add brackets.", first.start
        )
    else:
        _check_blend(parts, first)


def charge_or_amount(sign: Token) -> Refusal:
    return Refusal(
        f"{sign.text} may be a charge, and a number beside it a charge or an amount. "
        "Leave charges out, or raise them, as in Fe^3+^2O3.",
        sign.start,
    )


def _check_lone_coefficient(part: Part, in_brackets: bool) -> None:
    """Refuse 63Sn37Pb, 3Y ZrO2 and (18O), whose first number multiplies no whole formula."""
    if not part.coefficient:
        raise typos.zero_for_oxygen(max(part.start - 1, 0))
    symbols = [unit.symbol for unit in part.units if unit.symbol]
    total = part.coefficient + sum(unit.amount for unit in part.units[:-1] if unit.written)
    large = part.coefficient > _LARGEST_MOLE_COUNT
    if len(part.units) == 1:
        doubtful = bool(symbols) and (large or in_brackets)
    else:
        doubtful = (
            len(set(symbols)) < len(symbols)
            or not part.symbols & NONMETALS
            or total in (1, 100)
            or (part.units[1].first.spaced and not part.units[0].written)
            or (large and any(unit.amount > _LARGEST_MOLE_COUNT for unit in part.units))
        )
    if doubtful:
        raise Refusal(
            "the first number may belong to an alloy grade, an isotope or one part of a mixture. "
            "Put each amount after its element, or · between formulas.",
            0,
        )


def _check_shared_site(parts: list[Part], comma: Token, in_brackets: bool) -> None:
    """Allow (Mg0.9,Fe0.1), and refuse (Mg,Fe)."""
    if not in_brackets:
        raise Refusal(
            "the comma parts several formulas, or elements that share a site in unstated "
            "proportions. Give one formula, with every amount.",
            comma.start,
        )
    if not all(
        part.coefficient is None
        and len(part.units) == 1
        and re.search("[./]", part.units[0].written)
        and (part.separator is None or part.separator.kind == ",")
        for part in parts
    ):
        *others, last = [unfenced(part.text) for part in parts[:6]]
        raise Refusal(
            f"{', '.join(others)} and {last} share a site in unstated proportions. "
            "Give each an amount, as in (Mg0.9Fe0.1)2SiO4.",
            comma.start,
        )


def _check_dots(parts: list[Part]) -> None:
    """Refuse Li1·3Ti2O4 and Fe2*xO, whose dots may belong to an amount."""
    for left, right in pairwise(parts):
        last, dot = left.units[-1], right.separator
        written = unfenced(last.written)
        counted = right.lead.text.isdigit() or right.lead.kind == VARIABLE
        if dot and written.isdigit() and counted and not dot.spaced:
            metal = last.symbol and last.symbol not in NONMETALS | {VACANCY}
            unlikely = metal or written == "1" or len(right.symbols) == 1
            if written == "0" or (unlikely and right.text not in _WATER):
                raise Refusal(
                    "the dot could be a decimal point or a times sign. Write amounts as 0.5 or "
                    "2x, or put spaces around a dot between formulas.",
                    dot.start,
                )


def _check_blend(parts: list[Part], sign: Token) -> None:
    """Check parts that -, + or : join."""
    first, second = parts[:2]
    if all(part.text in _WATER and part.coefficient is not None for part in parts[1:]):
        return
    elemental = [len(part.symbols) == 1 for part in parts]
    last = first.units[-1]
    cation = last.symbol and last.symbol not in NONMETALS - {"As", "Te", "Se"}
    ion = (elemental[0] and last.written) or (cation and not first.coefficient)
    if sign.kind == "+" and not sign.spaced and ion:
        raise charge_or_amount(sign)
    if sign.kind == "-" and not sign.spaced and first.coefficient is None and second.coefficient:
        if "." in last.written or (last.written and elemental[0]):
            raise Refusal("the amount is a range. Give one number.", sign.start)
        if not last.written and not all(elemental) and last.symbol not in NONMETALS:
            raise Refusal("the amount after - is negative, or a percentage.", sign.start)
    given = [part.coefficient for part in parts if part.coefficient is not None]
    if given and sign.kind != "+" and any(elemental):
        raise Refusal(
            "it reads as an alloy or composite grade, whose numbers are usually percent by mass. "
            "Write amounts of atoms, as in Ti86.2Al10.2V3.6.",
            sign.start,
        )
    moles = all(isinstance(count, int) and count <= _LARGEST_MOLE_COUNT for count in given)
    if len(given) < len(parts) and (first.coefficient is None or not moles):
        cause = (
            "a number may be moles or percent" if given else "it names a system without proportions"
        )
        raise Refusal(f"{cause}. {_GIVE_PROPORTIONS}", sign.start)
