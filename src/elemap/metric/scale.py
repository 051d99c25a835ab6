"""The element mover's distance on a one-dimensional scale, where no solver is needed."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.composition import Composition
from elemap.chemistry.compositions import Compositions
from elemap.chemistry.elements import SYMBOLS
from elemap.metric.base import Amounts, Floats, Metric, Rows, Window

# With no more rows or columns than this, the matrix kernel's tables cost more than they save.
FEW = 16


class Scale(Metric):
    """Moving an atom costs the gap between two elements' positions, `table[atomic number]`."""

    sketch_norm = 1
    rows_a_task = 768

    @cached_property
    def diameter(self) -> float:
        return float(np.nanmax(self.table) - np.nanmin(self.table))

    @cached_property
    def positions(self) -> Floats:
        """Counted from the first element, which keeps float32 precise wherever a scale starts."""
        return np.array(self.table - np.nanmin(self.table))

    @cached_property
    def _position_of(self) -> dict[str, float]:
        return {SYMBOLS[z]: float(self.positions[z]) for z in np.flatnonzero(self.covered)}

    @property
    def ground(self) -> tuple[Floats, None, None]:
        return self.positions, None, None

    def moves(self, a: Composition, b: Composition) -> list[tuple[str, str, float, float]]:
        """Pair off the two sides in scale order, which is optimal on a line.

        This is plain Python because one pair takes microseconds, and loading Numba does not.
        """
        sources, targets = self._from_the_top(a), self._from_the_top(b)
        p, source, supply = sources.pop()
        q, target, demand = targets.pop()
        moves = []
        while True:
            amount = supply if supply < demand else demand
            moves.append((source, target, amount, abs(p - q)))
            supply -= amount
            demand -= amount
            if not supply:
                if not sources:
                    return moves
                p, source, supply = sources.pop()
            if not demand:
                if not targets:
                    return moves
                q, target, demand = targets.pop()

    def _from_the_top(self, composition: Composition) -> list[tuple[float, str, float]]:
        position = self._position_of
        try:
            side = [(position[symbol], symbol, f) for symbol, f in composition.fractions.items()]
        except KeyError:
            raise self.lacks(composition) from None
        side.sort(reverse=True)
        return side

    def distance(self, a: Amounts, b: Amounts) -> float:
        """Add up, over each gap in the scale, the surplus of `a` that has to cross it."""
        position, changes = self._position_of, []
        gained, lost = 1 / sum(a.values()), -1 / sum(b.values())
        try:
            for symbol, amount in a.items():
                changes.append((position[symbol], amount * gained))
            for symbol, amount in b.items():
                changes.append((position[symbol], amount * lost))
        except KeyError:
            raise self.lacks(Composition(a if symbol in a else b)) from None
        changes.sort()
        total = surplus = previous = 0.0
        for place, change in changes:
            total += abs(surplus) * (place - previous)
            surplus += change
            previous = place
        return round(total * self.steps) / self.steps

    def rows(self, batch: Compositions) -> Rows:
        """Return `batch` for the kernels, with each row's elements in scale order."""
        from elemap.metric.scale_kernels import sort_rows

        return Rows(*sort_rows(super().rows(batch), self.positions))

    def filler(self, a: Rows, b: Rows, dtype: np.dtype[Any]) -> Callable[[Window], None]:
        if min(len(a.offsets), len(b.offsets)) <= FEW:
            from elemap.metric.exact_kernels import fill_pairs

            return lambda window: fill_pairs(window, a, b, *self.ground, self.steps)
        from elemap.metric.scale_matrix import scale_filler

        return scale_filler(a, b, self.positions, self.steps, dtype)

    def sketch(self, rows: Rows) -> NDArray[np.float32]:
        from elemap.metric.scale_kernels import slice_integrals

        return slice_integrals(rows, self.positions)
