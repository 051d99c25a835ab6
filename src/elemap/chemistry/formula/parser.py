"""Takes text through each stage of reading: markup, conventions, grammar and letter case."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

from elemap.chemistry.composition import MAX_AMOUNT, MIN_AMOUNT, Composition
from elemap.chemistry.elements import NUMBERS
from elemap.chemistry.formula.conventions import apply_conventions, clean
from elemap.chemistry.formula.errors import FormulaError, Refusal, UnknownWord
from elemap.chemistry.formula.grammar import Grammar
from elemap.chemistry.formula.letter_case import Case, case_of, spellings
from elemap.chemistry.formula.lookalikes import MISSING, lookalike
from elemap.chemistry.formula.markup import END_SUP, SUP, VACANCY, remove_markup, unfenced
from elemap.chemistry.formula.options import (
    DEFAULTS,
    MAX_LENGTH,
    FormulaOptions,
    OptionChanges,
    variable_values,
)
from elemap.chemistry.formula.quick import read_plain
from elemap.chemistry.formula.source import Source

_OXIDATION_STATE = re.compile(rf"\([IV]+\)|{SUP}[^{END_SUP}]*{END_SUP}")
_TWO_LETTER_SYMBOL = re.compile("|".join(symbol for symbol in NUMBERS if len(symbol) == 2))
_WORD = re.compile(r"(?:^|[-+·:(\[{ ])[0-9.x ]*(?P<word>[A-Z][A-Za-z]{2,})(?=$|[-+·:)\]} ])")


def parse(
    text: str,
    variables: Mapping[str, float] | None = None,
    options: FormulaOptions = DEFAULTS,
    **changes: Unpack[OptionChanges],
) -> Composition:
    """Return the composition that a formula states, with amounts as written.

    `variables` gives values to letters such as x. Other keywords set fields of `FormulaOptions`.
    Text with no single clear meaning raises `FormulaError`.

    >>> parse("CuSO4·5H2O")
    Composition('CuSO9H10')
    >>> parse("La2-xSrxCuO4", variables={"x": 0.15})
    Composition('La1.85Sr0.15CuO4')
    >>> parse("NaN", literal=True)
    Composition('Na1N1')
    """
    if changes:
        options = replace(options, **changes)
    if not isinstance(text, str):
        raise FormulaError(str(text), f"a formula is text, not {type(text).__name__}.")
    if amounts := read_plain(text):
        return Composition.unchecked(amounts)
    return parse_fully(text, variable_values(variables or {}), options)


def parse_fully(
    text: str, values: Mapping[str, float], options: FormulaOptions, column: Case | None = None
) -> Composition:
    """Read `text` by the grammar. `column` is the letter case that its whole column is typed in."""
    if len(text) > MAX_LENGTH:
        raise FormulaError(text, f"it is longer than {MAX_LENGTH:,} characters.")
    source = Source(text)
    try:
        remove_markup(source)
        if not source.text:
            raise Refusal("the formula is empty.")
        if options.literal:
            values = {**values, **clean(source, literal=True)}
            amounts = _read(source, values, options)
        else:
            amounts = _read_as_typed(source, values, options, column)
    except Refusal as refusal:
        reason, position = refusal.reason, source.origin(refusal.position)
    else:
        return Composition.unchecked(amounts, tuple(source.notes))
    raise FormulaError(text, reason, position)


def _read_as_typed(
    source: Source, values: Mapping[str, float], options: FormulaOptions, column: Case | None
) -> dict[str, float]:
    """Read what a person typed, allowing for the habits and slips of people."""
    # Na, Nd and NaN aside, no marker of a missing value spells elements with the right capitals.
    if source.text.lower() in MISSING and source.text not in ("Na", "Nd", "NaN"):
        raise Refusal("it marks a missing value.")
    stated = clean(source, literal=False)
    for name, value in stated.items():
        if values.get(name, value) != value:
            raise Refusal(f"it says {name} = {value:g}, but {name} is given as {values[name]:g}.")
        if name not in _TWO_LETTER_SYMBOL.sub("", source.text):
            raise Refusal(f"it gives {name} a value, but no amount uses it. Write ({name}) there.")
    values = {**values, **stated}
    typed = source.text
    case = case_of(typed)
    in_column = case is not None and case == column
    if in_column and len(ways := spellings(typed)) > 1:
        raise Refusal(f"its column is all in {case} case, so it could be {_either(ways)}.")
    try:
        amounts = _read(source, values, options)
    except Refusal as refusal:
        if not (isinstance(refusal, UnknownWord) or case == "lower"):
            raise
        ways = [way for way in spellings(typed) if way != typed]
        if not ways or not (case or (isinstance(refusal, UnknownWord) and refusal.maybe_case)):
            raise
        # One symbol and a number, such as sn2, is more often a sample than tin.
        telling = re.search("[0-9]", typed) and len(re.findall("[A-Z]", ways[0])) > 1
        if not (case and len(ways) == 1 and (in_column or telling)):
            raise Refusal(
                f"the capitals do not spell elements. Did you mean {_either(ways)}?",
                refusal.position,
            ) from None
        source.text = ways[0]
        source.note(f"the letter case is read as {unfenced(ways[0])}")
        try:
            apply_conventions(source, literal=False)
            amounts = _read(source, values, options)
        except Refusal:
            raise refusal from None
    _refuse_lookalikes(source.text)
    return amounts


def _read(source: Source, values: Mapping[str, float], options: FormulaOptions) -> dict[str, float]:
    exact = Grammar(source, values, options).read()
    amounts = {}
    for symbol, amount in exact.items():
        if amount and symbol != VACANCY:
            try:
                amounts[symbol] = float(amount)
            except OverflowError:
                amounts[symbol] = 0.0
            if not MIN_AMOUNT <= amounts[symbol] <= MAX_AMOUNT:
                raise Refusal(f"the amount of {symbol} is outside {MIN_AMOUNT} to {MAX_AMOUNT}.")
    if not amounts:
        raise Refusal("it holds no atoms: only vacancies, or amounts of 0.")
    return amounts


def _refuse_lookalikes(text: str) -> None:
    """Check the whole text, and then each word that is a bracket or a part of a mixture."""
    text = _OXIDATION_STATE.sub(lambda mark: "'" * len(mark[0]), text)
    if refusal := lookalike(text):
        raise refusal
    for word in _WORD.finditer(text):
        if refusal := lookalike(word["word"], alone=False):
            raise Refusal(refusal.reason, word.start("word"))


def _either(ways: list[str]) -> str:
    return " or ".join(unfenced(way[:60]) for way in ways)
