"""Reads amounts: numbers, fractions and sums of variables.

Arithmetic is exact and is rounded once, at the end, so that 1 - 0.15 is the float 0.85.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import TypeAlias

from elemap.chemistry.formula import advice
from elemap.chemistry.formula.errors import Refusal
from elemap.chemistry.formula.markup import END_SUB, SUB
from elemap.chemistry.formula.options import MAX_DEPTH
from elemap.chemistry.formula.tokens import CLOSING, END, NUMBER, VARIABLE, Token

Exact: TypeAlias = int | Fraction
# A float stands for the decimal that it prints as.
Variables: TypeAlias = Mapping[str, float | Fraction]

SIGNS = ("+", "-", "±")
_ARITHMETIC = frozenset((NUMBER, VARIABLE, "/", *SIGNS))
_MAX_DIGITS = 40
_MAX_FACTORS = 4
# What is left of 1 - 3x when x is the float nearest to a third.
_ROUNDING = Fraction(1, 10**14)


class Arithmetic:
    """A cursor over tokens that can read the amount in front of it.

    sum    = term {("+" | "-") term}
    term   = factor {variable | "(" sum ")"} ["/" number] [variable]
    factor = number | variable | "(" sum ")"
    """

    def __init__(self, tokens: list[Token], variables: Variables) -> None:
        self.tokens = tokens
        self.variables = variables
        self.index = 0
        self.token = tokens[0]

    def take(self) -> Token:
        taken = self.token
        if taken.kind != END:
            self.index += 1
            self.token = self.tokens[self.index]
        return taken

    def move(self, index: int) -> None:
        self.index, self.token = index, self.tokens[index]

    def peek(self, steps: int = 1) -> Token:
        return self.tokens[min(self.index + steps, len(self.tokens) - 1)]

    def bracketed(self, index: int) -> list[Token]:
        """Return what the bracket at `index` holds if that is arithmetic, and else nothing."""
        if self.tokens[index].kind not in CLOSING:
            return []
        depth = 0
        for end in range(index, len(self.tokens)):
            kind = self.tokens[end].kind
            if kind in CLOSING:
                depth += 1
                if depth > MAX_DEPTH:
                    break
            elif kind in CLOSING.values():
                depth -= 1
                if not depth:
                    return self.tokens[index + 1 : end]
            elif kind not in _ARITHMETIC:
                break
        return []

    def at_term(self) -> bool:
        return self.token.kind in (NUMBER, VARIABLE) or bool(self.bracketed(self.index))

    def at_variable(self, index: int) -> bool:
        """Tell whether a variable, or a bracket of arithmetic with one, stands at `index`."""
        return any(t.kind == VARIABLE for t in self.bracketed(index) or [self.tokens[index]])

    def names_since(self, index: int) -> set[str]:
        """Return the variables that were read from `index` on."""
        return {token.text for token in self.tokens[index : self.index] if token.kind == VARIABLE}

    def subscript(self) -> Exact:
        """Read a fenced subscript."""
        self.take()
        value = self.sum()
        self.skip_uncertainty()
        if self.token.kind != END_SUB:
            raise Refusal("the subscript is not one amount.", self.token.start)
        self.take()
        return value

    def skip_uncertainty(self) -> None:
        """Pass the (3) or ±0.003 that may follow a decimal."""
        if self.token.kind not in ("(", "±") or "." not in self.tokens[self.index - 1].text:
            return
        inside = self.bracketed(self.index)
        if len(inside) == 1 and inside[0].text.isdigit() and len(inside[0].text) <= 2:
            self.move(self.index + 3)
        elif self.token.kind == "±" and self.peek().kind == NUMBER:
            self.move(self.index + 2)

    def sum(self) -> Exact:
        """Read a sum that a bracket or a fence delimits."""
        first = self.index
        value = self.term()
        while self.token.kind in SIGNS:
            sign = self.take()
            term = self.term()
            if self.names_since(first):
                value = self.add(value, sign, term)
            elif sign.kind != "±":
                raise Refusal("the amount is a range or a charge. Give one number.", sign.start)
        return value

    def add(self, value: Exact, sign: Token, term: Exact) -> Exact:
        if sign.kind == "±" and term:
            raise Refusal("± does not say whether to add or subtract. Write + or -.", sign.start)
        total = value - term if sign.kind == "-" else value + term
        return 0 if term and max(total, -total) < _ROUNDING * max(term, -term) else total

    def term(self) -> Exact:
        value = self._factor()
        for _ in range(_MAX_FACTORS):
            if self.token.kind == "/" and self.peek().kind == NUMBER:
                slash = self.take()
                if not (divisor := self._number()):
                    raise Refusal("the amount divides by zero.", slash.start)
                value *= Fraction(1, divisor)
            elif self.token.kind in (VARIABLE, "(") and self.at_variable(self.index):
                value *= self._factor()
            else:
                break
        return value

    def _factor(self) -> Exact:
        if self.token.kind == NUMBER:
            return self._number()
        if not self.at_term():
            negative = self.token.kind == "-" and self.tokens[self.index - 1].kind in (SUB, "(")
            reason = "the amount is negative." if negative else "an amount is missing."
            raise Refusal(reason, self.token.start)
        token = self.take()
        if token.kind == VARIABLE:
            if token.text not in self.variables:
                raise advice.no_value(token.text, token.start)
            given = self.variables[token.text]
            if not isinstance(given, float):
                return given
            if not math.isfinite(given):
                raise Refusal(f"the value of {token.text} is not finite.", token.start)
            return Fraction(repr(given))
        value = self.sum()
        if self.take().kind != CLOSING[token.kind]:
            raise Refusal("the bracket does not hold one amount.", token.start)
        return value

    def _number(self) -> Exact:
        token = self.take()
        digits, _, exponent = token.text.lower().partition("e")
        if len(token.text) > _MAX_DIGITS or len(exponent.lstrip("+-")) > 3:
            raise Refusal("the number is too long to be an amount.", token.start)
        if exponent:
            return Fraction(token.text)
        whole, _, decimals = digits.partition(".")
        return Fraction(int(whole + decimals), 10 ** len(decimals)) if decimals else int(whole)
