"""Writes amounts as a formula that reads back as the same composition."""

from collections.abc import Mapping
from fractions import Fraction

from elemap.chemistry.formula.errors import FormulaError
from elemap.chemistry.formula.options import DEFAULTS
from elemap.chemistry.formula.parser import parse_fully
from elemap.chemistry.formula.quick import read_plain

# Differences this small are floating-point error, as in 0.1 + 0.2, and are not printed.
_NOISE = 1e-14
_MAX_DENOMINATOR = 12  # A chemist writes 1/3 and 5/12, but not 167/300.


def amount_text(amount: float) -> str:
    """Return an amount as a formula shows it: nothing for 1, and a fraction for a third."""
    short = f"{amount:.12g}"
    if abs(float(short) - amount) <= _NOISE * amount:
        return "" if short == "1" else short
    fraction = Fraction(amount).limit_denominator(_MAX_DENOMINATOR)
    if amount < 100 and abs(float(fraction) - amount) <= _NOISE * amount:
        return str(fraction)
    return repr(amount)


def formula_text(amounts: Mapping[str, float]) -> str:
    """Return the shortest of three styles that the parser reads as meant: NaN, Na1N1, Na1.0N1.0."""
    written = {symbol: amount_text(amount) for symbol, amount in amounts.items()}
    for one in ("", "1"):
        text = "".join([symbol + (number or one) for symbol, number in written.items()])
        if _reads_plainly(text):
            return text
    return "".join(symbol + _decimal(written[symbol], amounts[symbol]) for symbol in written)


def _reads_plainly(text: str) -> bool:
    # Any reading but the plain one leaves a note.
    try:
        return bool(read_plain(text)) or not parse_fully(text, {}, DEFAULTS).notes
    except FormulaError:
        return False


def _decimal(number: str, amount: float) -> str:
    text = repr(amount if "/" in number else float(number or 1))
    # An ending such as 0.102 would pass for 0.1O2.
    return text + "0" if "e" not in text and text[-2] == "0" else text
