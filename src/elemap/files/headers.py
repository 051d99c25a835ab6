"""Reads the header of a column of amounts: an element or a compound, and its unit."""

import re
from dataclasses import dataclass

from elemap.chemistry.composition import Composition
from elemap.chemistry.elements import NUMBERS
from elemap.chemistry.formula import FormulaError, parse
from elemap.chemistry.formula.tree import ANIONS
from elemap.files.shares import SHARE

UNITS = {
    "mass": rf"(?:wt|weight|mass|w|m){SHARE}|%[ _]?(?:wt|mass|w/w)\.?|wt\.?|w/w",
    "atoms": rf"(?:at|atom|atomic|mol|mole|molar){SHARE}|%[ _]?(?:at|mol)\.?|apfu|at\.?|mol|x"
    r"|frac(?:tion)?",
    "unclear": r"%|pct|percent|ppm|ppb|mg/kg|[mµk]?g",
    "": "",
}
# Symbols that also head columns of pressure, voltage, counts, critical temperature and the like.
OFTEN_OTHER = {"P", "V", "Y", "Tc", "Tm", "Pa", "Ra"}
_SOMETIMES_OTHER = {"Hf", *(symbol for symbol in NUMBERS if len(symbol) == 1)} - {"O"}
# What Chinese and Japanese keyboards type. NFKC would also turn 10³ into 103.
NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_COMPOUND = r"(?![A-Z]+\b)((?:[A-Z][a-z]?[0-9₀-₉]{0,2}){2,4}?)"
_OXIDE_IN_CAPITALS = "([A-Z]{2}[2-6]?O[2-9]?)"  # As geochemical databases write SIO2(WT%).


@dataclass(frozen=True)
class AmountColumn:
    """`unit` is a key of `UNITS`. A `doubtful` header often stands for something else."""

    position: int
    name: str
    formula: str
    unit: str
    doubtful: bool

    @property
    def is_element(self) -> bool:
        return self.formula in NUMBERS


def read_header(position: int, name: str) -> AmountColumn | None:
    """Read a header such as `Fe`, `Fe (at%)`, `wt% Fe`, `x_Fe` or `SiO2 (mol%)`."""
    words = " ".join(re.sub(r"[][()_,]|/ ", " ", name[:100].translate(NARROW)).split())
    # Compounds come first, or MgO would be oxygen in milligrams.
    for unit, text in _beside_units(_COMPOUND, words):
        if _is_salt(text):
            return AmountColumn(position, name, text, unit, not unit)
    for unit, text in _beside_units(_OXIDE_IN_CAPITALS, words):
        metal, _, oxygen = text.rpartition("O")
        if unit and _is_salt(oxide := f"{metal.capitalize()}O{oxygen}"):
            return AmountColumn(position, name, oxide, unit, False)
    for unit, text in _beside_units("([A-Za-z]{1,2}?)", words):
        symbol = text.capitalize()
        # Elements past californium are in no sample: No is a number, and Mg is not M in grams.
        if NUMBERS.get(symbol, 999) <= 98 and (not unit or words.title() not in NUMBERS):
            other = symbol in OFTEN_OTHER | _SOMETIMES_OTHER or text in ("NO", "CO")
            return AmountColumn(position, name, symbol, unit, other and not unit)
    return None


def read_any_compound(position: int, name: str) -> AmountColumn | None:
    """Read any formula beside a unit, such as `KI (mol%)`. So would `PVP (wt%)` be, a polymer."""
    header = name[:100].translate(NARROW).strip()
    for unit, pattern in UNITS.items():
        if match := re.fullmatch(rf"(\S+?)[ _,/]*[(\[]?(?i:{pattern})[)\]]?", header):
            for text in (match[1], header if not unit else ""):
                if (compound := _plain(text)) and len(compound) > 1:
                    return AmountColumn(position, name, text, unit, not unit)
    return None


def _beside_units(subject: str, words: str) -> list[tuple[str, str]]:
    """Return each way to read `words` as a unit and a match of `subject`."""
    return [
        (unit, match[1])
        for unit, pattern in UNITS.items()
        for form in (rf"{subject} ?(?i:{pattern})", rf"(?i:{pattern}) ?{subject}")
        if (match := re.fullmatch(form, words))
    ]


def _plain(text: str) -> Composition | None:
    try:
        compound = parse(text)
    except FormulaError:
        return None
    return None if compound.notes else compound


def _is_salt(text: str) -> bool:
    compound = _plain(text)
    return compound is not None and list(compound)[-1] in ANIONS
