"""Reads one formula."""

import re
from collections.abc import Mapping

from elemap.chemistry.composition import Composition
from elemap.chemistry.elements import NUMBERS
from elemap.runtime.errors import InputError


class FormulaError(InputError):
    """Text that is not an unambiguous formula."""


def parse(text: str, variables: Mapping[str, float] | None = None) -> Composition:
    """Read symbols, decimal amounts and round brackets."""
    groups: list[dict[str, float]] = [{}]
    for name, amount, other in re.findall(r"([A-Z][a-z]?|\))(\d*\.?\d+)?|(.)", text):
        if other == "(":
            groups.append({})
            continue
        if name not in NUMBERS and not (name == ")" and len(groups) > 1):
            raise FormulaError(f"cannot read {text!r}: unexpected {name or other!r}.")
        for symbol, inner in (groups.pop() if name == ")" else {name: 1.0}).items():
            groups[-1][symbol] = groups[-1].get(symbol, 0) + inner * float(amount or 1)
    if len(groups) > 1 or not any(groups[0].values()):
        raise FormulaError(f"cannot read {text!r}: it is incomplete.")
    return Composition(groups[0])
