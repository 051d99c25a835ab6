"""The grammar of a formula, read by recursive descent.

mixture = part {("·" | "." | "-" | "+" | ":" | "@") part}
part    = [coefficient] unit {unit}
unit    = (element | vacancy | "(" mixture ")") [mark] [amount] [mark]
"""

import re
from collections.abc import Mapping

from elemap.chemistry.formula import advice, ambiguity, mixtures, typos
from elemap.chemistry.formula.arithmetic import SIGNS, Arithmetic, Exact
from elemap.chemistry.formula.errors import Refusal
from elemap.chemistry.formula.markup import END_SUB, SUB, VACANCY, unfenced
from elemap.chemistry.formula.options import MAX_DEPTH, FormulaOptions
from elemap.chemistry.formula.source import Source
from elemap.chemistry.formula.tokens import (
    CLOSING,
    ELEMENT,
    END,
    MARK,
    NUMBER,
    VARIABLE,
    Token,
    tokenize,
)
from elemap.chemistry.formula.tree import ANIONS, Part, Unit, add_up

_SEPARATORS = frozenset("·.-+:@,")
_UNIT_STARTS = frozenset((ELEMENT, VACANCY, *CLOSING))
_AMOUNT_STARTS = frozenset((NUMBER, VARIABLE, SUB, "Σ", *CLOSING))
# (I) and (V) also spell elements. They are oxidation states after elements that have those.
_SHORT_STATES = {
    "I": ("Cu", "Ag", "Au", "Hg", "In", "Tl"),
    "V": ("V", "Nb", "Ta", "P", "As", "Sb", "Bi", "Mo", "W", "Re", "U"),
}


class Grammar(Arithmetic):
    """Reads one cleaned text."""

    def __init__(
        self, source: Source, variables: Mapping[str, float], options: FormulaOptions
    ) -> None:
        super().__init__(tokenize(source.text, variables, options.tritium), variables)
        self.source = source
        self.options = options

    def read(self) -> dict[str, Exact]:
        """Return the amount of each element, and of vacancies."""
        return self._mixture(None, 0)

    def _mixture(self, opening: Token | None, depth: int) -> dict[str, Exact]:
        if depth > MAX_DEPTH:
            raise Refusal(f"brackets are nested more than {MAX_DEPTH} deep.", self.token.start)
        parts = [self._part(None, depth)]
        while self.token.kind in _SEPARATORS:
            parts.append(self._part(self.take(), depth))
        if self.token.kind != (CLOSING[opening.kind] if opening else END):
            raise self._out_of_place(opening)
        self.take()
        mixtures.check(parts, self.source, in_brackets=opening is not None)
        if not self.options.literal:
            for part in parts:
                typos.check(part)
                ambiguity.check(part)
                ambiguity.settle_percent_groups(part, self.options.percent_groups)
        return add_up(parts)

    def _part(self, separator: Token | None, depth: int) -> Part:
        lead = self.token
        coefficient: Exact | None = None
        if lead.kind == SUB and separator:
            coefficient = self.subscript()
        elif self.at_term():
            coefficient = self.term()
            if coefficient < 0:
                raise Refusal("the amount is negative.", lead.start)
            if re.match("0[0-9]", lead.text) and not self.options.literal:
                raise typos.zero_for_oxygen(lead.start)
            if self.token.kind == "·" and not (separator and separator.kind in "·."):
                self.take()  # As in 0.7*Li2S + 0.3*P2S5.
        start = self.token.start
        units = []
        while self.token.kind in _UNIT_STARTS:
            units.append(self._unit(coefficient is not None, depth))
        if not units:
            raise self._no_formula(separator, lead)
        return Part(separator, coefficient, units, self._since(start))

    def _unit(self, in_mixture: bool, depth: int) -> Unit:
        if self.bracketed(self.index):
            raise Refusal(
                "a number in brackets could be a crystal face, a charge, a label or an amount. "
                "Remove it, or its brackets.",
                self.token.start,
            )
        first = self.take()
        if first.kind in CLOSING:
            unit = Unit("", self._mixture(first, depth + 1), self._since(first.start), first)
        else:
            symbol = "H" if first.text in ("D", "T") else first.text
            if symbol != first.text:
                self.source.note(f"{first.text} is read as hydrogen")
            unit = Unit(symbol, {symbol: 1}, first.text, first)
        if self.token.kind in (MARK, "("):
            self._skip_oxidation_state(unit)
        if self.token.kind in _AMOUNT_STARTS:
            self._amount(unit, in_mixture)
        if self.token.kind == MARK:
            self.take()
        return unit

    def _skip_oxidation_state(self, unit: Unit) -> None:
        if self.token.kind == MARK:
            self.take()
        elif unit.symbol in _SHORT_STATES.get(self.peek().text, ()) and self.peek(2).kind == ")":
            rest = self.peek(4) if self.peek(3).kind == NUMBER else self.peek(3)
            if rest.kind not in _UNIT_STARTS:
                raise Refusal(
                    f"({self.peek().text}) could be an oxidation state or an element. "
                    "Remove it, or its brackets.",
                    self.token.start,
                )
            self.source.note(f"({self.peek().text}) is read as an oxidation state")
            self.move(self.index + 3)

    def _amount(self, unit: Unit, in_mixture: bool) -> None:
        first = self.token
        if "Σ" in (first.kind, self.peek().kind) and first.kind in ("Σ", SUB):
            self._check_site_total(unit)
            return
        if first.kind == SUB:
            unit.amount = self.subscript()
        elif first.kind in CLOSING:
            inside = self.bracketed(self.index)
            if not inside or (len(inside) == 1 and inside[0].text.isdigit()):
                return
            unit.amount = self.term()
        else:
            unit.amount = self._open_sum(unit, in_mixture)
        unit.written, unit.written_at = self._since(first.start), first.start
        if unit.amount < 0:
            raise Refusal(f"the amount of {unfenced(unit.text)} is negative.", first.start)
        if first.spaced and self.token.kind == ELEMENT and not self.token.spaced:
            raise Refusal(
                f"{unfenced(unit.written)} could belong to what is before or after it. "
                "Remove the space, or write · between two formulas.",
                first.start,
            )
        if "." in unit.written:
            self._skip_uncertainty()

    def _open_sum(self, unit: Unit, in_mixture: bool) -> Exact:
        """Read an amount such as 2-x, where a sign may instead begin a mixture's next part."""
        value = self.term()
        while self.token.kind in SIGNS:
            back, sign = self.index, self.take()
            if not self.at_term():
                self.move(back)
                break
            term = self.term()
            varies = any(token.kind == VARIABLE for token in self.tokens[back : self.index])
            if not varies:
                # The 1 of O3n+1 is part of the amount; the 20 of Sx-20P2S5 is not.
                varies = self.tokens[back - 1].kind == VARIABLE and not in_mixture
            new_formula = (
                (unit.symbol in ANIONS or not unit.symbol)
                and self.token.kind in _UNIT_STARTS
                and self._next_element() not in ANIONS
            )
            if not varies or (new_formula and in_mixture):
                self.move(back)
                break
            if new_formula and unit.symbol and self.token.kind == ELEMENT:
                raise Refusal(
                    f"{sign.text} could be part of an amount or join two formulas. "
                    "Put the amount in brackets, as in O(1-x), or give each formula a coefficient.",
                    sign.start,
                )
            value = self.add(value, sign, term)
        return value

    def _next_element(self) -> str:
        rest = (self.tokens[index] for index in range(self.index, len(self.tokens)))
        return next((token.text for token in rest if token.kind == ELEMENT), "")

    def _skip_uncertainty(self) -> None:
        inside = self.bracketed(self.index)
        if len(inside) == 1 and inside[0].text.isdigit() and len(inside[0].text) <= 2:
            self.move(self.index + 3)
        elif self.token.kind == "±" and self.peek().kind == NUMBER:
            self.move(self.index + 2)

    def _check_site_total(self, unit: Unit) -> None:
        """Read the Σ6 of (As3.2Sb2.8)Σ6, which states a total and multiplies nothing."""
        first = self.take()
        if first.kind == SUB:
            self.take()
        if self.token.kind == "=":
            self.take()
        stated = self.term()
        closed = first.kind != SUB or self.take().kind == END_SUB
        if unit.symbol or not closed or abs(sum(unit.content.values()) - stated) * 50 > stated:
            raise Refusal("Σ is not the total of the bracket before it.", first.start)

    def _since(self, start: int) -> str:
        return self.source.text[start : self.token.start].rstrip()

    def _no_formula(self, separator: Token | None, lead: Token) -> Refusal:
        before = self.tokens[self.index - 1] if self.index else self.token
        if any(token.kind == ":" for token in self.tokens[: self.index - 1]):
            return advice.no_dopant_amount(lead.start)
        if separator and separator.kind in "+-":
            previous = self.tokens[self.tokens.index(separator) - 1]
            ends = self.token is lead and previous.kind == NUMBER
            if ends or (previous.kind == ELEMENT and self.token is lead and separator.kind == "+"):
                return mixtures.charge_or_amount(separator)
            if previous.kind == NUMBER and lead.kind == NUMBER:
                return Refusal("the amount is a range or a charge. Give one number.", lead.start)
        if self.token is not lead:
            return Refusal("the number has no element to count.", lead.start)
        if separator:
            return Refusal(f"no formula follows {separator.text}.", separator.start)
        if before.kind in CLOSING and self.token.kind in CLOSING.values():
            return Refusal("the brackets are empty.", before.start)
        return self._out_of_place(before if before.kind in CLOSING else None)

    def _out_of_place(self, opening: Token | None) -> Refusal:
        token = self.token
        if token.kind == END:
            if opening:
                return Refusal(f"the bracket {opening.text} is never closed.", opening.start)
            reason = "it holds no element."
        elif token.kind in CLOSING.values():
            reason = f"the bracket {token.text} " + (
                f"does not match {opening.text}." if opening else "was never opened."
            )
        elif token.kind == NUMBER and token.text[0] == "." and not token.spaced:
            reason = "the number has two decimal points. Write · between two formulas."
        elif token.kind in (NUMBER, SUB) and self.index:
            reason = "two amounts stand in a row. Put each straight after its element."
        elif token.kind == "/":
            reason = "/ joins phases without proportions. Write them, as in 0.9LiFePO4·0.1C."
        else:
            reason = f"{unfenced(token.text) or 'the subscript'} is out of place."
        return Refusal(reason, token.start)
