"""Finds the formulas that text could be, had it been typed with the right capitals."""

import re
from collections.abc import Collection
from itertools import islice, product
from typing import Literal, TypeAlias

from elemap.chemistry.elements import NUMBERS
from elemap.chemistry.formula.lookalikes import LISTED, MISSING

Case: TypeAlias = Literal["upper", "lower"]

_NATURAL = {symbol.lower(): symbol for symbol, number in NUMBERS.items() if number <= NUMBERS["U"]}
_MAX_SPELLINGS = 4
_LETTERS = re.compile("([A-Za-z]+)")
_LARGE_AMOUNT = re.compile(r"(?<![0-9.])[0-9]{3}")
# Words that spell elements, alone or numbered, a numbered letter, and anything numbered 1.
_LABEL = re.compile(
    "(?:run|bin|cas|case|con|cat|cal|gdc|gen|lab(?!6)|no|pos|ref|rep|scan|spec|tab|bar|user|year|class"
    "|base|series|phase|batch|site|line|point|pin|can|cup|ver|blank|yes|other|pure|control|iron"
    "|tin|carbon|silicon|neon|xenon|copper|silver|arsenic|bismuth|phosphorus|krypton|brass|ice|air"
    "|water|coal|ash|bone|rock|resin)[-_ .#]?[0-9]*|[a-z]+[-_ .#]?1|[a-z][-_ ]?[0-9]+"
)
_SHORT_NAMES = frozenset(
    [name.lower() for name, reason in LISTED.items() if name.isupper() and "abbreviation" in reason]
    + ["ybco", "bscco", "bscf", "nasicon", "lisicon", "lipon", "sialon", "nca", "pan", "pla"]
)


def case_of(text: str) -> Case | None:
    return "upper" if text.isupper() else "lower" if text.islower() else None


def spellings(text: str) -> list[str]:
    """Return up to a few ways to spell `text` in elements up to uranium, likeliest first."""
    lower = text.lower().strip()
    if lower in MISSING or lower in _SHORT_NAMES or _LABEL.fullmatch(lower):
        return []
    if _LARGE_AMOUNT.search(text):
        return []
    pieces = _LETTERS.split(text)
    choices = [_symbols(piece) if index % 2 else [piece] for index, piece in enumerate(pieces)]
    return ["".join(choice) for choice in islice(product(*choices), _MAX_SPELLINGS)]


def column_case(texts: Collection[str], others: int) -> Case | None:
    """Return the one letter case in which a column was typed, if it was.

    `texts` are its distinct cells, apart from `others` that are known to mix the cases.
    """
    cells = [t for t in texts if t.lower() != t.upper() and t.lower().strip() not in MISSING]
    total = len(cells) + others
    cases: tuple[Case, ...] = ("upper", "lower")
    for case in cases:
        typed = [cell for cell in cells if case_of(cell) == case]
        if len(typed) < max(2, 0.8 * total):
            continue
        # A column of H2O, KOH and CO2 is in capitals too, but needs no others.
        spelt = [(cell, ways) for cell in typed if (ways := spellings(cell))]
        if 2 * len(spelt) >= len(typed) and any(_miscased(cell) for cell, _ in spelt):
            return case
    return None


def _miscased(text: str) -> bool:
    return any(letter.isalpha() and letter not in NUMBERS and letter != "D" for letter in text)


def _symbols(letters: str) -> list[str]:
    """Return up to a few ways to cut a run of letters into symbols, fewest symbols first."""
    letters = letters.lower()
    # ways[i] spells letters[i:].
    ways: list[list[str]] = [[] for _ in letters] + [[""], []]
    for start in reversed(range(len(letters))):
        for size in (2, 1):
            if symbol := _NATURAL.get(letters[start : start + size]):
                ways[start] += [symbol + rest for rest in ways[start + size]]
        del ways[start][_MAX_SPELLINGS:]
    return ways[0]
