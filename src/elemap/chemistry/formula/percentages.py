"""Reads atomic and molar percentages that account for the whole, and refuses all others."""

import re

from elemap.chemistry.formula.errors import Refusal
from elemap.chemistry.formula.source import Source
from elemap.chemistry.formula.tree import Part, is_hundred

_PERCENT = re.compile(r"(?i:(wt|mass|weight|vol)|(at|mol))?\.? ?(?:%|ppm)")
_UNIT = r"(?:at|mol)\.?[ -]?%"
_LABEL = re.compile(rf"(?<=[0-9]) ?{_UNIT} ?(?=[A-Z(\[])|,? ?(?:\((?:in )?{_UNIT}\)|{_UNIT})$")
_ADVICE = "Write amounts, as in Al98Cu2 or 75Li2S·25P2S5."


def remove_labels(source: Source) -> None:
    """Take at% and mol% out of the text, and record them for `settle`."""
    if "%" not in source.text and "ppm" not in source.text:
        return
    units = {label[0].count("mol") for label in _LABEL.finditer(source.text)}
    if len(units) == 1:
        source.percent = "mol" if units.pop() else "at"
        source.replace(_LABEL, "")
    if percent := _PERCENT.search(source.text):
        if percent[1]:
            cause = "a percentage by mass or volume is not an amount of atoms"
        elif percent[2]:
            cause = "a percentage does not say what it replaces"
        else:
            cause = "a percentage does not say by what: atoms, moles or mass"
        raise Refusal(f"{cause}. {_ADVICE}", percent.start())


def settle(parts: list[Part], source: Source) -> None:
    """Check that the numbers are the percentages of one whole, and give Fe-30Ni its 70."""
    first, *others = parts
    signs = {part.separator.kind for part in others if part.separator}
    given = [part.coefficient for part in parts if part.coefficient is not None]
    elemental = all(part.text in part.symbols for part in parts)
    if not others:
        whole = not given and is_hundred(sum(unit.amount for unit in first.units))
    elif len(given) == len(parts):
        whole = is_hundred(sum(given)) and not signs & {",", "@"}
        whole &= elemental or source.percent == "mol"
    else:
        # A compound's additive may be counted on top of its 100, so only alloys have a balance.
        whole = elemental and signs == {"-"} and sum(given) < 100
        whole &= first.coefficient is None and len(given) == len(others)
        first.coefficient = 100 - sum(given)
        source.note(f"{first.text} is read as the balance to 100%")
    if not whole:
        raise Refusal(
            f"the percentages do not total 100, or do not say what they replace. {_ADVICE}",
            parts[-1].start,
        )
