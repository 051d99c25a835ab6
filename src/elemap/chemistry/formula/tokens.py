"""Cuts cleaned text into tokens, and refuses any character or word that is none."""

import re
from collections.abc import Container
from typing import NamedTuple

from elemap.chemistry.elements import NUMBERS
from elemap.chemistry.formula import advice
from elemap.chemistry.formula.errors import Refusal
from elemap.chemistry.formula.markup import END_SUB, END_SUP, SUB, SUP, VACANCY, unfenced

ELEMENT, NUMBER, VARIABLE, MARK, END = "element", "number", "variable", "mark", "end"
CLOSING = {"(": ")", "[": "]", "{": "}"}

_STATE = "(?:I{2,3}|IV|VI{1,3}|i{2,3}|iv|vi{1,3}|[1-8]?[-+]|[-+][1-8])"
_TOKEN = re.compile(
    rf"""(\ *)(?:
        (?P<word>[A-Z][a-z]*|[a-z]+|[α-ω])
      | (?P<number>(?:[0-9]+(?:\.[0-9]+)?|(?<!{END_SUB})\.[0-9]+)(?:e[-+]?[0-9]+|E[-+][0-9]+)?)
      | (?P<mark>\({_STATE}\)|\[{_STATE}\]|\{{{_STATE}\}})
      | (?P<raised>{SUP}[^{END_SUP}]*{END_SUP})
      | (?P<sign>[-+±/·.,:@=Σ()\[\]{{}}{SUB}{END_SUB}{VACANCY}])
      | (?P<other>[^ ])
    )""",
    re.VERBOSE,
)
_CHARGE = re.compile(r"(?:[0-9](?:\.[0-9]+)?)?[-+]|[-+][0-9]|0|\(?[IV]{1,4}\)?")
_SYMBOL = re.compile("[A-Z][a-z]?")
_USUAL_VARIABLES = frozenset("xyzdnmαβγδε")


class Token(NamedTuple):
    """`kind` is one of the names above, or else the sign itself."""

    kind: str
    text: str
    start: int
    spaced: bool


def tokenize(text: str, variables: Container[str], tritium: bool) -> list[Token]:
    """Return the tokens of `text`, closed by `END`."""
    tokens = []
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup or ""
        piece, start, spaced = match[kind], match.end(1), bool(match[1])
        if kind == "word":
            symbol = piece[:2] if piece[:2] in NUMBERS else piece[0] if piece[0].isupper() else ""
            letter = piece[len(symbol) :]
            known = symbol in NUMBERS or symbol in ("", "D") or (symbol == "T" and tritium)
            if not known or (letter and letter not in _USUAL_VARIABLES and letter not in variables):
                raise advice.unknown_word(text, piece, start)
            if symbol:
                tokens.append(Token(ELEMENT, symbol, start, spaced))
            if letter:
                tokens.append(Token(VARIABLE, letter, start + len(symbol), spaced and not symbol))
        elif kind == "raised":
            if all(map(_CHARGE.fullmatch, piece[1:-1].split(","))):
                tokens.append(Token(MARK, piece, start, spaced))
            elif not _is_mass_number(text, start, match.end()):
                raise Refusal(
                    f"the superscript {unfenced(piece[1:-1])!r} is no charge or mass number. "
                    "Write amounts as plain numbers or subscripts.",
                    start,
                )
        elif kind == "other":
            raise advice.unknown_character(text, start)
        else:
            tokens.append(Token(piece if kind == "sign" else kind, piece, start, spaced))
    tokens.append(Token(END, "", len(text), False))
    return tokens


def _is_mass_number(text: str, start: int, end: int) -> bool:
    """Tell the 18 of H2¹⁸O from the raised amounts of old books, as in Fe²O³."""
    digits, following = text[start + 1 : end - 1], _SYMBOL.match(text, end)
    if not (following and re.fullmatch("[0-9]{1,3}", digits)):
        return False
    number = NUMBERS.get(following[0], 0)
    if number == 1:
        return digits in ("1", "2", "3") and not text[start - 1 : start].isalpha()
    return 1.5 * number <= int(digits) <= 2.7 * number
