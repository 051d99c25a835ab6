"""Reads the formulas and elements that are typed into the page."""

import re
from typing import Annotated

from pydantic import BaseModel, Field

from elemap.chemistry.composition import Composition
from elemap.chemistry.elements import element_numbers
from elemap.chemistry.formula import FormulaError, parse
from elemap.runtime.errors import InputError
from elemap.web.limits import LIMITS
from elemap.web.refusals import Refused

Typed = Annotated[str, Field(max_length=LIMITS.formula_characters)]
_AMOUNT = re.compile(r"(?<=[A-Za-z])[0-9]+(?:\.[0-9]+)?")


class Reading(BaseModel):
    """How a formula was read."""

    formula: str
    fractions: dict[str, float] = Field(description="The atomic fraction of each element.")
    notes: tuple[str, ...] = Field(description="The conventions that the reading relied on.")


def reading_of(composition: Composition, text: str) -> Reading:
    # Text that states each element once, with no more than its amount, needs no printing.
    is_spelled_out = _AMOUNT.sub("", text) == "".join(composition) and not composition.notes
    formula = text if is_spelled_out else composition.formula
    return Reading(formula=formula, fractions=composition.fractions, notes=composition.notes)


def typed_formula(text: str, field: str) -> Composition:
    try:
        return parse(text)
    except FormulaError as error:
        raise Refused(error.reason, field=field, position=error.position) from None


def typed_elements(text: str, field: str) -> list[int]:
    try:
        return element_numbers(text)
    except InputError as error:
        raise Refused(str(error), field=field) from None
