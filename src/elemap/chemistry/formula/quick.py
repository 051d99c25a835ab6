"""Reads plain formulas without the grammar, and hands anything doubtful back to it.

Floats are added and multiplied only while they are whole, so results equal the grammar's exactly.
"""

import re

from elemap.chemistry.elements import NUMBERS
from elemap.chemistry.formula.lookalikes import LISTED, WATCHED_PAIRS, lookalike

# From here on, a 0 among the digits may be the letter O.
WHOLE_LIMIT = 200
MAX_PLAIN_LENGTH = 400

_split = re.compile(r"([A-Z][a-z]?|[()])").split
_decimal = re.compile(r"(?:0|[1-9][0-9]{0,5})\.[0-9]{1,12}").fullmatch
_watched = re.compile("|".join(WATCHED_PAIRS)).search
_solvent = re.compile(r"\.[0-9]+\(?(?:H2|NH|C[OH2])").search
_doubtful_bracket = re.compile(
    r"(?<!\(OH)\)$|\((?:[A-Za-z]{3,}|[A-Z][a-z]?[0-9.]*|)\)|\((?:[0-9.(])"
).search
_whole = {"": 1.0, **{str(amount): float(amount) for amount in range(1, WHOLE_LIMIT)}}.get


def read_plain(text: str) -> dict[str, float] | None:
    """Return the amounts in a formula of symbols, numbers and round brackets, or else None."""
    if len(text) > MAX_PLAIN_LENGTH:
        return None
    if (text in LISTED or text.isupper() or _watched(text)) and lookalike(text):
        return None
    pieces = iter(_split(text))
    if next(pieces):
        return None
    amounts: dict[str, float] = {}
    outside = None
    decimals = repeats = False
    for symbol in pieces:
        written = next(pieces)
        amount = _whole(written)
        if amount is None:
            if not (_decimal(written) and (amount := float(written))):
                return None
            decimals = True
        if symbol in NUMBERS:
            if symbol in amounts:
                repeats = True
                amount += amounts[symbol]
            amounts[symbol] = amount
        elif symbol == "(" and outside is None:
            outside, amounts = amounts, {}
        elif symbol == ")" and outside is not None and "." not in written:
            for member, inner in amounts.items():
                if written and inner % 1:
                    return None
                repeats |= member in outside
                outside[member] = outside.get(member, 0.0) + inner * amount
            outside, amounts = None, outside
        else:
            return None
    if (decimals and (repeats or text[-2] == "0" or _solvent(text))) or text.endswith("H2O"):
        return None
    # A bracket in a formula of about 100 atoms or more may be a percentage.
    if "(" in text and (
        outside is not None or sum(amounts.values()) > 90 or _doubtful_bracket(text)
    ):
        return None
    return amounts if len(amounts) > 1 or text in NUMBERS else None
