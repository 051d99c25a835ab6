"""The grammar of a formula, read by recursive descent.

mixture = part {("·" | "." | "-" | "+" | ":" | "@") part}
part    = [coefficient] unit {unit}
unit    = (element | vacancy | "(" mixture ")") [mark] [amount] [mark]
"""

from itertools import pairwise

from elemap.chemistry.formula import ambiguity, groups, misplaced, mixtures, percentages, typos
from elemap.chemistry.formula.arithmetic import SIGNS, Arithmetic, Exact, Variables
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
_BEFORE_AMOUNT = frozenset((ELEMENT, SUB, "(", *CLOSING.values()))
# No second formula of a mixture begins with one of these.
_LAST_ANIONS = frozenset(("O", "F", "Cl", "Br", "I", "N"))
# (I) and (V) also spell elements. They are oxidation states after elements that have those.
_SHORT_STATES = {
    "I": ("Cu", "Ag", "Au", "Hg", "In", "Tl"),
    "V": ("V", "Nb", "Ta", "P", "As", "Sb", "Bi", "Mo", "W", "Re", "U"),
}


class Grammar(Arithmetic):
    """Reads one cleaned text."""

    def __init__(self, source: Source, variables: Variables, options: FormulaOptions) -> None:
        super().__init__(tokenize(source.text, variables, options.tritium), variables)
        self.source = source
        self.options = options
        self._has_coefficients = False
        self._coefficient_names: set[str] = set()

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
            raise misplaced.out_of_place(self, opening)
        self.take()
        parts = mixtures.close_up(parts)
        typed = [] if self.options.literal else parts
        typos.check(typed, self.source.text)
        if self.source.percent and not opening:
            percentages.settle(parts, self.source)
        else:
            mixtures.check(parts, self.source, in_brackets=opening is not None)
        for part in typed:
            ambiguity.check(part)
            groups.settle(part, self.options.percent_groups, self.source)
        return add_up(parts)

    def _part(self, separator: Token | None, depth: int) -> Part:
        lead = self.token
        coefficient: Exact | None = None
        if lead.kind == SUB and separator:
            coefficient = self.subscript()
        elif self.at_term():
            first = self.index
            coefficient = self.term()
            self._has_coefficients = True
            self._coefficient_names |= self.names_since(first)
            if coefficient < 0:
                raise Refusal("the amount is negative.", lead.start)
            if self.token.kind == "·" and not (separator and separator.kind in "·."):
                self.take()  # As in 0.7*Li2S + 0.3*P2S5.
        start = self.token.start
        units = []
        while self.token.kind in _UNIT_STARTS:
            units.append(self._unit(depth))
        if not units:
            raise misplaced.no_formula(self, separator, lead)
        return Part(separator, lead, coefficient, units, self._since(start))

    def _unit(self, depth: int) -> Unit:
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
            self._amount(unit)
        if self.token.kind == MARK:
            self._skip_mark()
        return unit

    def _skip_mark(self) -> None:
        if (mark := self.take().text)[1:-1] in ("IV", "VI"):
            self.source.note(f"{mark} is read as an oxidation state")

    def _skip_oxidation_state(self, unit: Unit) -> None:
        if self.token.kind == MARK:
            self._skip_mark()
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

    def _amount(self, unit: Unit) -> None:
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
            # The bracket of La(2/3)-x only sets off a fraction.
            unit.amount = self.term() if self.at_variable(self.index) else self._open_sum(unit)
        else:
            unit.amount = self._open_sum(unit)
        unit.written, unit.written_at = self._since(first.start), first.start
        if unit.amount < 0:
            raise Refusal(f"the amount of {unfenced(unit.text)} is negative.", first.start)
        if first.spaced and self.token.kind == ELEMENT and not self.token.spaced:
            raise Refusal(
                f"{unfenced(unit.written)} could belong to what is before or after it. "
                "Remove the space, or write · between two formulas.",
                first.start,
            )
        if first.spaced and self.token.kind == END:
            self.source.note("the number after the last space is read as an amount")
        self.skip_uncertainty()

    def _open_sum(self, unit: Unit) -> Exact:
        """Read an amount such as 2-x, where a sign may instead begin a mixture's next part."""
        value = self.term()
        while self.token.kind in SIGNS:
            back, sign = self.index, self.take()
            term = self.term() if self.at_term() else None
            if term is None or not self._continues_amount(unit, back):
                self.move(back)
                break
            value = self.add(value, sign, term)
        return value

    def _continues_amount(self, unit: Unit, sign: int) -> bool:
        """Tell whether the term just read after the token at `sign` is part of `unit`'s amount."""
        names = self.names_since(sign)
        if not names:
            # The 1 of O3n+1 is part of the amount; the 20 of 80GeSx-20LiI is not.
            return self.tokens[sign - 1].kind == VARIABLE and not self._has_coefficients
        if self.token.kind not in _UNIT_STARTS or names == {"δ"}:
            return True
        # What one site loses another gains, as in S4-xOx.
        partner = any(
            token.text in names and before.kind in _BEFORE_AMOUNT
            for before, token in pairwise(self.tokens[self.index :])
        )
        if names & self._coefficient_names:
            if not partner:
                return False
        elif partner or self.token.text in _LAST_ANIONS or unit.symbol not in ANIONS | {""}:
            return True
        raise Refusal(
            f"{self.tokens[sign].text} could be part of an amount or join two formulas. "
            "Put the amount in brackets, as in O(1-x), or write · between the formulas.",
            self.tokens[sign].start,
        )

    def _check_site_total(self, unit: Unit) -> None:
        """Read the Σ6 of (As3.2Sb2.8)Σ6, which states a total and multiplies nothing."""
        first = self.take()
        if first.kind == SUB:
            self.take()
        if self.token.kind == "=":
            self.take()
        stated = self.term()
        closed = first.kind != SUB or self.take().kind == END_SUB
        if (
            unit.symbol
            or not closed
            or not 49 * stated <= 50 * sum(unit.content.values()) <= 51 * stated
        ):
            raise Refusal("Σ is not the total of the bracket before it.", first.start)

    def _since(self, start: int) -> str:
        return self.source.text[start : self.token.start].rstrip()
