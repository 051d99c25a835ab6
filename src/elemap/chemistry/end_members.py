"""Mixtures of a few compounds, and the place of a composition between them."""

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions, CompositionsLike, as_batch
from elemap.chemistry.identity import composition_keys, distinct
from elemap.chemistry.stoichiometry import reduced
from elemap.runtime.errors import InputError

MAX_UNIT = 30  # The largest amount that clearing an end member's decimals may give.


class EndMembers:
    """Two or more different compounds. Proportions count formula units as they are written.

    >>> members = EndMembers(["Li2S", "GeS2", "P2S5"])
    >>> members.coordinates(["Li7GePS8"]).round(3).tolist()
    [[0.7, 0.2, 0.1]]
    """

    def __init__(self, members: CompositionsLike) -> None:
        self.compositions = batch = as_batch(members)
        self.formulas: list[str] = batch.formulas.tolist()
        first, places = distinct(composition_keys(batch))
        for row, same in enumerate(first[places]):
            if row != same:
                raise InputError(
                    f"the end members {self.formulas[same]} and {self.formulas[row]} have the same"
                    " composition. Give different ones."
                )
        self.elements = np.unique(batch.elements)
        self._atoms = batch.row_sums(batch.amounts)
        self._fractions = batch.dense()[:, self.elements]

    def __len__(self) -> int:
        return len(self.formulas)

    def __str__(self) -> str:
        return "–".join(self.formulas)

    def check_independent(self) -> None:
        """Refuse end members between which a composition has no single place."""
        if np.linalg.matrix_rank(self._fractions) < len(self):
            raise InputError(
                f"cannot place compositions in {self}: some mixtures can be made in more than one"
                " way. Leave out an end member that the others can make."
            )

    def mixtures(self, max_amount: int, least: int = 0) -> Compositions:
        """Return the distinct mixtures of `least` to `max_amount` units of each, `reduced`.

        A unit is the formula in smallest whole numbers. The end members themselves are left out.
        """
        units = reduced(self.compositions)
        doped = self.compositions.row_sums(self.compositions.amounts % 1) > 0
        for row in np.flatnonzero(doped):
            if max(units[row].values()) > MAX_UNIT:
                raise InputError(
                    f"cannot mix {self.formulas[row]}: candidates have small whole amounts, and it"
                    " is a doped or partly occupied formula. Give the simple compounds that it is"
                    " made of, or score doped formulas of your own (--table)."
                )
        counts = np.rint(units.dense()[:, self.elements] * units.row_sums(units.amounts)[:, None])
        grid = np.indices([max_amount + 1 - least] * len(self)).reshape(len(self), -1).T + least
        mixed = reduced(Compositions.from_padded(self.elements, grid[grid.any(axis=1)] @ counts))
        both = Compositions.concatenate([units, mixed])
        first, _ = distinct(composition_keys(both))
        return both[first[len(self) :]]

    def coordinates(self, compositions: CompositionsLike) -> NDArray[np.float64]:
        """Return the mole fraction of each end member; NaN for what they cannot make.

        An element's atomic fraction may be off by 0.003, as in a refined formula.
        """
        self.check_independent()
        dense = as_batch(compositions).dense()
        wanted = dense[:, self.elements]
        shares = wanted @ np.linalg.pinv(self._fractions)
        shares[shares < 1e-12] = 0  # Rounding leaves a trace of an end member that is absent.
        inside = np.abs(shares @ self._fractions - wanted).max(axis=1) <= 0.003
        inside &= np.count_nonzero(wanted, axis=1) == np.count_nonzero(dense, axis=1)
        moles = np.where(inside[:, None], shares / self._atoms, np.nan)
        return np.asarray(moles / moles.sum(axis=1, keepdims=True))
