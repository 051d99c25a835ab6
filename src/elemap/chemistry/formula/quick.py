"""Reads plain formulas without the grammar, and hands anything doubtful back to it.

Floats are added and multiplied only while they are whole, so results equal the grammar's exactly.
"""

import re
from functools import lru_cache

from elemap.chemistry.elements import NUMBERS
from elemap.chemistry.formula.lookalikes import LISTED, is_watched, lookalike

# From here on, a 0 among the digits may be the letter O.
WHOLE_LIMIT = 200
MAX_PLAIN_LENGTH = 400
MAX_PLAIN_DEPTH = 4

_CLOSING = {"(": ")", "[": "]"}
_BRACKETS = frozenset("()[]")
_terms = re.compile(r".[^A-Z()\[\]]*", re.DOTALL).findall
_spaced = re.compile(r"(?:[A-Z][a-z]?[0-9.]* )+[A-Z][a-z]?[0-9.]*").fullmatch
_decimal = re.compile(r"(?:0|[1-9][0-9]{0,5})\.[0-9]{1,12}").fullmatch
# An ending such as 0.102 for 0.1O2, or a full stop before a solvent.
_doubtful_point = re.compile(
    r"\.(?:[0-9]{1,2}0[2-4](?![0-9A-Z])|[0-9]+\(?(?:H2[O0]|NH3|CO2|CH3|C2H))"
).search
# A full stop between two salts, as in PbI2.2CsBr.
_doubtful_anion = re.compile(
    r"(?:[OSFIN]|[ST]e|Cl|Br)[1-9][0-9]*\.[1-9][0-9]?(?!Cl|Br|Se|[OSFIP](?![a-z]))[A-Z]"
).search
# Brackets that may hold a remark, a shared site, an abbreviation or a hydrate that lost its dot.
_doubtful_bracket = re.compile(
    r"""[(\[](?:
        (?!OH\))[A-Za-z]+[)\]](?![0-9]) | (?:(?:[A-Z][a-z]?){3,}|[IV]+|[A-Za-z]+Ac)[)\]]
      | (?!OH|C[NO])[A-Za-z]+[)\]](?![0-9]+$)
      | [A-Z][a-z]?2O3[)\]](?![0-9])
    ) | [0-9]H2O[)\]]""",
    re.VERBOSE,
).search
_WHOLE = {"": 1.0, **{str(amount): float(amount) for amount in range(1, WHOLE_LIMIT)}}


def read_plain(text: str) -> dict[str, float] | None:
    """Return the amounts in a formula of symbols, numbers and brackets, or else None."""
    if len(text) > MAX_PLAIN_LENGTH:
        return None
    if (text in LISTED or text.isupper() or is_watched(text)) and lookalike(text):
        return None
    if " " in text:
        if not _spaced(text):
            return None
        text = text.replace(" ", "")
    if text[-3:] == "H2O" or ("." in text and (_doubtful_point(text) or _doubtful_anion(text))):
        return None
    terms = _terms(text)
    if text.isalnum() or _BRACKETS.isdisjoint(text):
        amounts = dict(map(_term, terms))
        if len(amounts) == len(terms) and "" not in amounts:
            return amounts if len(terms) > 1 or text in NUMBERS else None
    return _add_up(text, terms)


@lru_cache(maxsize=8192)
def _term(term: str) -> tuple[str, float]:
    """Return the symbol or bracket of a term such as Fe2 or )3, if it is plain, and its amount."""
    symbol = term.rstrip("0123456789.")
    written = term[len(symbol) :]
    amount = _WHOLE.get(written) or (float(written) if _decimal(written) else 0.0)
    plain = symbol in NUMBERS or term in _CLOSING or (symbol in (")", "]") and written in _WHOLE)
    return symbol if amount and plain else "", amount


def _add_up(text: str, terms: list[str]) -> dict[str, float] | None:
    """Read a formula with brackets, or with an element that is written twice."""
    amounts: dict[str, float] = {}
    outside: list[tuple[str, dict[str, float]]] = []
    repeats = brackets = False
    for symbol, amount in map(_term, terms):
        if symbol in NUMBERS:
            if symbol in amounts:
                repeats = True
                amount += amounts[symbol]
            amounts[symbol] = amount
        elif symbol in _CLOSING and len(outside) < MAX_PLAIN_DEPTH:
            outside.append((_CLOSING[symbol], amounts))
            amounts, brackets = {}, True
        elif outside and symbol == outside[-1][0] and len(amounts) > 1:
            group, amounts = amounts, outside.pop()[1]
            for member, inner in group.items():
                if inner % 1 and amount > 1:
                    return None
                if member in amounts:
                    repeats = True
                    amounts[member] += inner * amount
                else:
                    amounts[member] = inner * amount
        else:
            return None
    # A bracket in a formula of about 100 atoms or more may be a percentage.
    if brackets and (outside or sum(amounts.values()) > 98 or _doubtful_bracket(text)):
        return None
    return None if len(amounts) < 2 or (repeats and "." in text) else amounts
