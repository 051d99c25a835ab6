"""Customs of writing that are settled before the grammar sees the text. Each leaves a note."""

import re

from elemap.chemistry.formula.errors import Refusal
from elemap.chemistry.formula.markup import END_SUB, SUB, unfenced
from elemap.chemistry.formula.source import Source

_PHASE_WORDS = (
    "alpha|beta|gamma|delta|epsilon|kappa|theta|amorphous|cubic|tetragonal|hexagonal|trigonal"
    "|orthorhombic|rhombohedral|monoclinic|triclinic|anatase|rutile|brookite|wurtzite|spinel"
    "|perovskite|nano|bulk|bcc|fcc|hcp"
)
_PREFIX = re.compile(
    rf"""^(?:
        (?i:{_PHASE_WORDS})['"]*(?:\ ?-\ ?|\ )
      | [α-ω]['"]*(?:\ ?-\ ?|\ )
      | [αβγ]['"]*
      | (?:[acghmnoprtw]|nc|poly|[HLR]T|L1[02]|[1-9][0-9]?[HRT]['"]*|3C|[OP]'?[23]'?(?=-(?:Li|Na|K)))-
    )(?=[A-Z(\[])""",
    re.VERBOSE,
)
_SUFFIX = re.compile(
    rf"(?<=[^ ]) ?{SUB}?\((?:s|l|g|aq|cr|am|[αβγ]|(?i:{_PHASE_WORDS}))\){END_SUB}?$"
)
_VALUE = r"([a-zα-ω]) ?= ?([0-9]{1,9}(?:\.[0-9]{1,20})?)"
_VALUES = rf"{_VALUE}(?:(?:[,;] ?| and ){_VALUE})*"
_STATED_VALUES = re.compile(rf" ?\({_VALUES}\)$|(?:[,;] ?| with | ){_VALUES}$")
_SPELLED_DELTA = re.compile(rf"(?<=[-+±{SUB}(])delta")
_DECIMAL_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9])")
_DECIMAL_POINT = re.compile(r"\.[0-9]")

_WATER = r" ?(?:[HD]2O|\([HD]2O\))(?![^.·)\]])"
_STOP_BEFORE_WATER = re.compile(
    rf"(?<![0-9.])([0-9]*)\.(?=([0-9]+(?:[./][0-9]+)?){_WATER})",
)
_GAP_BEFORE_WATER = re.compile(
    rf"(?:(?<=[0-9{END_SUB}]) |(?<={END_SUB})(?=[0-9])|(?<=[0-9])(?={SUB}))"
    rf"(?={SUB}?[0-9][0-9./]*{END_SUB}?{_WATER})"
)
_OWN_WATER = re.compile(r"O(?![a-z])|(?:F|Cl|Br|I)$")


def apply_conventions(source: Source, literal: bool) -> dict[str, float]:
    """Settle phase labels, commas and hydrates. Return values that the text gives its variables."""

    def phase_label(match: re.Match[str]) -> str:
        source.note(f"{unfenced(match[0]).strip(' -')} is read as a phase label")
        return ""

    values: dict[str, float] = {}
    source.replace(_SPELLED_DELTA, "δ")
    if "," in source.text and (comma := _DECIMAL_COMMA.search(source.text)):
        if _DECIMAL_POINT.search(source.text):
            raise Refusal("it mixes decimal commas and points. Use points only.", comma.start())
        source.replace(_DECIMAL_COMMA, ".")
        source.note("a comma between digits is read as a decimal point")
    if "=" in source.text and (stated := _STATED_VALUES.search(source.text)):
        pairs = re.findall(_VALUE, stated[0])
        values = {name: float(value) for name, value in pairs}
        if len(values) < len(pairs):
            raise Refusal("a variable has several values. Give one a row.", stated.start())
        source.replace(_STATED_VALUES, "")
    if _PREFIX.match(source.text):
        source.replace(_PREFIX, phase_label)
    if source.text.endswith((")", END_SUB)):
        source.replace(_SUFFIX, phase_label)
    if "2O" in source.text:
        _mark_water(source, literal)
    return values


def _mark_water(source: Source, literal: bool) -> None:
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

    source.replace(_STOP_BEFORE_WATER, dot)
    if source.replace(_GAP_BEFORE_WATER, "·"):
        source.note("the final H2O is read as water of hydration")
