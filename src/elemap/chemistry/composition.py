"""One composition: how much there is of each element."""

import math
from collections.abc import Iterable, Iterator, Mapping


class Composition(Mapping[str, float]):
    """An immutable mapping from element symbol to amount, in the order and scale written.

    `notes` lists the conventions that reading the formula relied on.

    >>> import elemap as em
    >>> dict(em.parse("Ca(OH)2"))
    {'Ca': 1.0, 'O': 2.0, 'H': 2.0}
    """

    __slots__ = ("_amounts", "_notes")

    def __init__(self, amounts: Mapping[str, float], notes: Iterable[str] = ()) -> None:
        self._amounts = {symbol: float(amount) for symbol, amount in amounts.items() if amount}
        self._notes = tuple(notes)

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

    @property
    def notes(self) -> tuple[str, ...]:
        return self._notes

    @property
    def fractions(self) -> dict[str, float]:
        """Atomic fractions, which sum to 1."""
        total = math.fsum(self._amounts.values())
        return {symbol: amount / total for symbol, amount in self._amounts.items()}

    @property
    def formula(self) -> str:
        """Text that parses back to this composition."""
        return "".join(s + ("" if a == 1 else f"{a:.12g}") for s, a in self._amounts.items())
