"""The convex hull, one composition at a time: the mixture of phases with the lowest energy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog

from elemap.stability.cells import Reals
from elemap.stability.compounds import Compound


class Mixture(NamedTuple):
    energy: float  # Per atom. Infinite where the phases cannot make the composition.
    shares: Reals  # Of the atoms, in each phase.


def fractions_of(compounds: Sequence[Compound], numbers: Sequence[int]) -> Reals:
    """Return a row of atomic fractions for each compound, with a column for each of `numbers`."""
    table = np.zeros((len(compounds), len(numbers)))
    for row, compound in zip(table, compounds, strict=True):
        row[list(map(numbers.index, compound.numbers))] = (
            np.array(compound.amounts) / compound.atoms
        )
    return table


def lowest_mixture(phases: Reals, energies: Reals, wanted: Reals) -> Mixture:
    """Mix the rows of `phases` to the fractions `wanted`. One without an energy is left out.

    >>> phases = np.array([[1, 0], [0.5, 0.5], [0, 1]])
    >>> lowest_mixture(phases, np.array([0, -1.0, 0]), np.array([0.75, 0.25]))
    Mixture(energy=-0.5, shares=array([0.5, 0.5, 0. ]))
    """
    usable, shares = np.isfinite(energies), np.zeros(len(phases))
    if usable.any():
        best = linprog(energies[usable], A_eq=phases[usable].T, b_eq=wanted)
        if best.success and best.fun is not None:
            shares[usable] = best.x
            return Mixture(float(best.fun), np.where(shares > 1e-7, shares, 0.0))
    return Mixture(np.inf, shares)


def heights_above_others(phases: Reals, energies: Reals) -> Reals:
    """Return how far each phase lies above the hull of the rest; -inf if they cannot make it."""
    heights = np.full(len(phases), np.nan)
    for place in np.flatnonzero(np.isfinite(energies)):
        others = np.where(np.arange(len(phases)) == place, np.nan, energies)
        heights[place] = energies[place] - lowest_mixture(phases, others, phases[place]).energy
    return heights
