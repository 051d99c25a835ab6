"""Explains a token that stands where the grammar allows none of its kind."""

from elemap.chemistry.formula import mixtures
from elemap.chemistry.formula.arithmetic import Arithmetic
from elemap.chemistry.formula.errors import Refusal
from elemap.chemistry.formula.markup import SUB, unfenced
from elemap.chemistry.formula.tokens import CLOSING, ELEMENT, END, NUMBER, Token


def no_formula(cursor: Arithmetic, separator: Token | None, lead: Token) -> Refusal:
    before = cursor.tokens[cursor.index - 1] if cursor.index else cursor.token
    if separator and separator.kind in "+-":
        previous = cursor.tokens[cursor.tokens.index(separator) - 1]
        ends = cursor.token is lead and previous.kind == NUMBER
        if ends or (previous.kind == ELEMENT and cursor.token is lead and separator.kind == "+"):
            return mixtures.charge_or_amount(separator)
        if previous.kind == NUMBER and lead.kind == NUMBER:
            return Refusal("the amount is a range or a charge. Give one number.", lead.start)
    if cursor.token is not lead:
        if cursor.token.kind == "-" and cursor.peek().kind == NUMBER and separator:
            return Refusal("the amount is a range. Give one number.", lead.start)
        return Refusal("the number has no element to count.", lead.start)
    if separator:
        return Refusal(f"no formula follows {separator.text}.", separator.start)
    if before.kind in CLOSING and cursor.token.kind in CLOSING.values():
        return Refusal("the brackets are empty.", before.start)
    return out_of_place(cursor, before if before.kind in CLOSING else None)


def out_of_place(cursor: Arithmetic, opening: Token | None) -> Refusal:
    token = cursor.token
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
    elif token.kind in (NUMBER, SUB) and cursor.index:
        reason = "two amounts stand in a row. Put each straight after its element."
    elif token.kind == "/" and opening:
        reason = "the elements around / share a site in unstated proportions. Give each an amount."
    elif token.kind == "/":
        reason = "/ joins phases without proportions. Write them, as in 0.9LiFePO4·0.1C."
    else:
        reason = f"{unfenced(token.text) or 'the subscript'} is out of place."
    return Refusal(reason, token.start)
