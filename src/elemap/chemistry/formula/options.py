"""The choices that reading leaves to the caller, and its limits."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from elemap.runtime.errors import InputError

MAX_LENGTH = 4000
MAX_DEPTH = 16

PercentGroups = Literal["share", "multiply"]


@dataclass(frozen=True)
class FormulaOptions:
    """How to read text that has more than one meaning.

    `literal` is for text that a program wrote: nothing is taken for a typing mistake, an
    abbreviation or a missing value, letter case stands, and brackets multiply. `percent_groups`
    says whether the 94 of `(CoCrFeNi)94Ti2Al4` is the group's `"share"` of the atoms or is to
    `"multiply"` each element. `tritium` reads `T` as hydrogen.

    >>> import elemap as em
    >>> em.parse("(CoNi)80Cr20", options=FormulaOptions(percent_groups="share"))
    Composition('Co40Ni40Cr20')
    """

    literal: bool = False
    percent_groups: PercentGroups | None = None
    tritium: bool = False

    def __post_init__(self) -> None:
        if self.percent_groups not in (None, "share", "multiply"):
            raise InputError(
                f"percent_groups must be 'share' or 'multiply', not {self.percent_groups!r}."
            )


class OptionChanges(TypedDict, total=False):
    """The fields of `FormulaOptions`, as keyword arguments."""

    literal: bool
    percent_groups: PercentGroups | None
    tritium: bool


DEFAULTS = FormulaOptions()


def variable_values(variables: Mapping[str, Any]) -> dict[str, float]:
    """Return the variables that have a value, as floats under their one-letter names."""
    values = {}
    for name, given in variables.items():
        letter = "δ" if name == "delta" else name
        if not (isinstance(letter, str) and len(letter) == 1 and letter.islower()):
            raise InputError(f"a variable is one small letter, such as x, or delta; not {name!r}.")
        try:
            value = math.nan if given is None else float(given)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"the value of {name} must be a number, not {given!r}.") from None
        if not math.isnan(value):
            values[letter] = value
    return values
