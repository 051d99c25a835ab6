"""Puts a middle dot before water of hydration, however it was set off."""

import re

from elemap.chemistry.formula.errors import Refusal
from elemap.chemistry.formula.markup import END_SUB, SUB
from elemap.chemistry.formula.source import Source

WATER = r" ?(?:[HD]2O|\([HD]2O\))(?![^.·)\]])"
_SPACED_WATER = re.compile(r"H 2 O(?![^.·)\]])")
# Tools that lower each digit after a letter or digit turn ·22H2O into ·2₂H₂O.
_SPLIT_COUNT = re.compile(rf"(· ?[0-9]){SUB}([0-9]){END_SUB}(?={WATER})")
_STOP = re.compile(rf"(?<![0-9.])([0-9]*)\.(?=([0-9]{{1,9}}(?:[./][0-9]{{1,9}})?){WATER})")
_GAP = re.compile(
    rf"(?:(?<=[0-9{END_SUB}]) |(?<=[0-9)\]])(?: ?x ?|, )"
    rf"|(?<={END_SUB})(?=[0-9])|(?<=[0-9])(?={SUB}))"
    rf"(?={SUB}?[0-9][0-9./]{{0,9}}{END_SUB}?{WATER})"
)
_OWN_WATER = re.compile(r"O(?![a-z])|(?:F|Cl|Br|I)$")


def mark_water(source: Source, literal: bool) -> None:
    def dot(match: re.Match[str]) -> str:
        amount, waters = match.groups()
        before = match.string[: match.start()]
        # Nobody writes an amount of 0 before a dot, and a program names each element once.
        coefficient = not before or before.rstrip().endswith(("·", "-", "+"))
        if amount == "0" or coefficient or (literal and not _OWN_WATER.search(before)):
            return match[0]
        whole, _, decimals = waters.partition(".")
        if decimals and amount and whole != "0" and decimals not in ("5", "25", "75", "33"):
            raise Refusal(
                f"{amount}.{waters} could be {amount}·{waters} or {amount}.{whole}·{decimals}. "
                "Put a middle dot or * before the water.",
                match.start(),
            )
        source.note(f".{waters}H2O is read as water of hydration")
        return amount + "·"

    if " 2 O" in source.text:
        source.replace(_SPACED_WATER, "H2O")
    if "2O" not in source.text:
        return
    if SUB in source.text:
        source.replace(_SPLIT_COUNT, lambda match: match[1] + match[2])
    if "." in source.text:
        source.replace(_STOP, dot)
    if source.replace(_GAP, "·"):
        source.note("the final H2O is read as water of hydration")
