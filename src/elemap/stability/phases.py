"""A compound with the structures that were found for it, and whether its best was missed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from elemap.runtime.notebook import Shown
from elemap.stability.cells import Reals
from elemap.stability.competitors import MARGIN, Listed
from elemap.stability.compounds import Compound
from elemap.stability.hull import heights_above_others, lowest_mixture
from elemap.stability.search import Found, Structure
from elemap.stability.symmetry import SpaceGroup, space_group

if TYPE_CHECKING:
    from ase import Atoms

# In eV per atom: a phase this much higher than the listed energies imply lacks its structure.
MISSED = 0.015


@dataclass(frozen=True)
class Polymorph:
    """One relaxed structure. `energy` is the hull's, in eV per atom."""

    structure: Structure
    energy: float

    def __repr__(self) -> str:
        return f"<Polymorph {self.space_group.symbol}: {self.energy:.4f} eV/atom, {self.prototype}>"

    @property
    def prototype(self) -> str:
        return self.structure.prototype

    @property
    def atoms(self) -> "Atoms":
        return self.structure.relaxed.cell.atoms()

    @cached_property
    def space_group(self) -> SpaceGroup:
        return space_group(self.structure.relaxed.cell)


class Phase(Shown):
    """`polymorphs` are lowest first; there are none if every relaxation went wrong.

    `corrections` are added to the energies of the structures that were found.
    """

    def __init__(
        self, compound: Compound, listed: Listed, found: Found, corrections: Sequence[float]
    ) -> None:
        self.compound, self.listed, self.found = compound, listed, found
        polymorphs = [
            Polymorph(structure, structure.relaxed.energy + correction)
            for structure, correction in zip(found.structures, corrections, strict=True)
        ]
        self.polymorphs = sorted(polymorphs, key=lambda polymorph: polymorph.energy)

    def _headline(self) -> str:
        return f"Phase {self.formula}: {self.energy:.4f} eV/atom"

    def _main_table(self) -> pd.DataFrame:
        rows = [(p.prototype, p.space_group.symbol, p.energy) for p in self.polymorphs]
        return pd.DataFrame(rows, columns=["prototype", "space_group", "ev_per_atom"])

    @property
    def formula(self) -> str:
        return self.compound.formula

    @property
    def energy(self) -> float:
        return self.polymorphs[0].energy if self.polymorphs else math.nan

    def has_listed_group(self, own: bool = False) -> bool:
        """Say whether a structure, or one of its `own`, has a listed ground state's symmetry."""
        chosen = (p for p in self.polymorphs if p.structure.own or not own)
        return any(polymorph.space_group.number in self.listed.groups for polymorph in chosen)


def likely_energies(phases: list[Phase], fractions: Reals) -> Reals:
    """Return each phase's energy, or a lower guess where its structure was probably missed.

    The model's energies and the listed ones differ by an amount for each element. So their
    difference is linear in composition, and a missed structure stands out above the others.
    Elements are left out of this, since the two correct them differently.
    """
    energies = np.array([phase.energy for phase in phases])
    listed = np.array(
        [p.listed.formation if len(p.compound.numbers) > 1 else np.nan for p in phases]
    )
    excess = heights_above_others(fractions, energies - listed)
    likely = energies.copy()
    for place, phase in enumerate(phases):
        point = fractions[place]
        if phase.has_listed_group(own=True):
            continue
        if np.isfinite(excess[place]):
            likely[place] -= excess[place] * (excess[place] > MISSED)
        elif not phase.polymorphs:
            guess = listed[place] + lowest_mixture(fractions, energies - listed, point).energy
            if not np.isfinite(guess):
                guess = lowest_mixture(fractions, energies, point).energy - MARGIN
            likely[place] = guess
        elif phase.listed.groups and not phase.has_listed_group():
            likely[place] -= MARGIN  # No energy can tell, but the symmetry is not the listed one.
    return likely
