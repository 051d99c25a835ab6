"""One composition: how much there is of each element."""

import math
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Self

from elemap.chemistry.elements import NUMBERS
from elemap.runtime.errors import InputError

# Far beyond any real amount, and narrow enough that no sum overflows and no fraction is 0.
MIN_AMOUNT, MAX_AMOUNT = 1e-100, 1e100


class Composition(Mapping[str, float]):
    """An immutable mapping from element symbol to amount, in the order and scale written.

    Amounts of 0 are left out, and `D` counts as `H`. `notes` lists the conventions that reading
    the formula relied on.

    >>> import elemap as em
    >>> dict(em.parse("Ca(OH)2"))
    {'Ca': 1.0, 'O': 2.0, 'H': 2.0}
    """

    __slots__ = ("_amounts", "_notes")

    def __init__(self, amounts: Mapping[str, float], notes: Iterable[str] = ()) -> None:
        if not isinstance(amounts, Mapping):
            raise InputError("Composition takes a mapping of amounts. To read text, use parse.")
        self._amounts: dict[str, float] = {}
        self._notes = tuple(notes)
        for name, given in amounts.items():
            symbol = "H" if name == "D" else name
            if symbol not in NUMBERS:
                raise InputError(f"{name!r} is not an element symbol.")
            try:
                amount = float(given)
            except (TypeError, ValueError, OverflowError):
                amount = math.nan
            if amount:
                total = self._amounts[str(symbol)] = self._amounts.get(symbol, 0.0) + amount
                if not (amount >= MIN_AMOUNT and total <= MAX_AMOUNT):
                    raise InputError(
                        f"the amount of {name} must be 0 or a number from {MIN_AMOUNT} to "
                        f"{MAX_AMOUNT}, not {given!r}."
                    )
        if not self._amounts:
            raise InputError("a composition needs an element with an amount above 0.")

    @classmethod
    def unchecked(cls, amounts: dict[str, float], notes: tuple[str, ...] = ()) -> Self:
        """Take over a dict that is known to hold only element symbols and positive floats."""
        composition = object.__new__(cls)
        composition._amounts = amounts
        composition._notes = notes
        return composition

    def __getitem__(self, symbol: str) -> float:
        return self._amounts[symbol]

    def __iter__(self) -> Iterator[str]:
        return iter(self._amounts)

    def __len__(self) -> int:
        return len(self._amounts)

    def __hash__(self) -> int:
        return hash(frozenset(self._amounts.items()))

    def __str__(self) -> str:
        return self.formula

    def __repr__(self) -> str:
        return f"Composition({self.formula!r})"

    # The dict's own views are several times quicker than those that `Mapping` supplies.
    def keys(self) -> KeysView[str]:
        return self._amounts.keys()

    def values(self) -> ValuesView[float]:
        return self._amounts.values()

    def items(self) -> ItemsView[str, float]:
        return self._amounts.items()

    @property
    def notes(self) -> tuple[str, ...]:
        return self._notes

    @property
    def fractions(self) -> dict[str, float]:
        """Atomic fractions, which sum to 1."""
        total = math.fsum(self._amounts.values())
        return {symbol: amount / total for symbol, amount in self._amounts.items()}

    @property
    def reduced(self) -> "Composition":
        """The smallest whole numbers in the same proportions, if all amounts are whole.

        >>> Composition({"Fe": 4, "O": 6}).reduced
        Composition('Fe2O3')
        """
        if not all(amount.is_integer() for amount in self._amounts.values()):
            return self
        divisor = math.gcd(*map(int, self._amounts.values()))
        amounts = {symbol: amount / divisor for symbol, amount in self._amounts.items()}
        return Composition.unchecked(amounts, self._notes)

    @property
    def formula(self) -> str:
        """Text that parses back to this composition, to 14 significant digits or better."""
        # The printer asks the parser, which makes compositions.
        from elemap.chemistry.formula.printing import formula_text

        return formula_text(self._amounts)
