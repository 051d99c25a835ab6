"""What the grammar builds: parts of a mixture, each a run of elements and bracketed groups."""

from dataclasses import dataclass

from elemap.chemistry.formula.arithmetic import Exact
from elemap.chemistry.formula.tokens import Token

# Elements that end the formula of a salt, so that another formula may begin after them.
ANIONS = frozenset(("O", "S", "Se", "Te", "F", "Cl", "Br", "I", "N"))
NONMETALS = ANIONS | {"H", "B", "C", "P", "As"}


@dataclass(slots=True)
class Unit:
    """An element, a vacancy or a bracketed group (whose `symbol` is empty), with its amount.

    `text` is the unit without its amount, and `written` the amount as typed, if it was.
    """

    symbol: str
    content: dict[str, Exact]
    text: str
    first: Token
    amount: Exact = 1
    written: str = ""
    written_at: int = 0


@dataclass(slots=True)
class Part:
    """One formula of a mixture or hydrate. `lead` is its first token.

    `text` leaves out the coefficient.
    """

    separator: Token | None
    lead: Token
    coefficient: Exact | None
    units: list[Unit]
    text: str

    @property
    def start(self) -> int:
        return self.units[0].first.start

    @property
    def symbols(self) -> set[str]:
        return {symbol for unit in self.units for symbol in unit.content}


def is_hundred(total: Exact) -> bool:
    """Tell whether percentages with this sum make a whole, give or take their rounding."""
    return 99 <= total <= 101


def add_up(parts: list[Part]) -> dict[str, Exact]:
    """Return the amount of each element, in the order written."""
    amounts: dict[str, Exact] = {}
    for part in parts:
        for unit in part.units:
            factor = unit.amount if part.coefficient is None else unit.amount * part.coefficient
            for symbol, inner in unit.content.items():
                amount = factor if inner == 1 else factor * inner
                amounts[symbol] = amounts[symbol] + amount if symbol in amounts else amount
    return amounts
