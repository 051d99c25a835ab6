"""Chooses the phases that a candidate competes with, from the Materials Project's listed energies.

Those energies only say which compositions matter. Every energy in a hull comes from the model.
"""

import math
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.elements import SYMBOLS
from elemap.chemistry.end_members import EndMembers
from elemap.database.database import Database
from elemap.runtime.folders import DATA
from elemap.stability.cells import Reals
from elemap.stability.compounds import Compound, compounds_in, compounds_of
from elemap.stability.hull import fractions_of, lowest_mixture

# In eV per atom. A phase competes if it would take part were it this much lower. One that has
# been made may lie this far above the listed hull; one that is only computed must lie on it.
MARGIN = 0.025
ON_HULL = 0.002
# Structures this close to a compound's lowest may each be its ground state in another model.
NEAR_GROUND = 0.010


class Listed(NamedTuple):
    """What the bundled data say of a composition. Energies are in eV per atom, or NaN."""

    formation: float = math.nan  # Of 2019.
    above_hull: float = math.nan  # Of a later year, so never part of the same hull.
    groups: tuple[int, ...] = ()  # The space groups of its lowest structures.
    experimental: bool = False


@cache
def _formation_energies() -> tuple[Compositions, Reals]:
    table = pq.read_table(DATA / "formation_energies.parquet")
    elements, amounts = (table[name].combine_chunks() for name in ("elements", "amounts"))
    arrays = (array.to_numpy() for array in (elements.values, amounts.values, elements.offsets))
    return Compositions.from_arrays(*arrays), table["energy"].to_numpy() / 1000


def _listed_in(numbers: Collection[int]) -> dict[Compound, Listed]:
    """Return the elements, and every computed compound that holds no others."""
    batch, energies = _formation_energies()
    rows = np.flatnonzero(batch.count(numbers) == batch.sizes)
    formation = dict.fromkeys(compounds_in(SYMBOLS[number] for number in numbers), 0.0)
    formation |= zip(compounds_of(batch[rows]), energies[rows].tolist(), strict=True)
    listed = {compound: Listed(energy) for compound, energy in formation.items()}
    database = Database.bundled()
    rows = np.flatnonzero(database.compositions.count(numbers) == database.compositions.sizes)
    computed = database.entries.loc[rows][["e_above_hull", "space_group"]].dropna()
    rows = np.unique(computed.index)
    for row, compound in zip(rows, compounds_of(database.compositions[rows]), strict=True):
        heights, groups = computed[computed.index == row].to_numpy(float).T
        listed[compound] = Listed(
            formation.get(compound, math.nan),
            float(heights.min()),
            tuple(sorted(set(map(int, groups[heights <= heights.min() + NEAR_GROUND])))),
            bool(row < database.experimental_count),
        )
    return listed


def end_members_of(compound: Compound) -> list[Compound]:
    """Return the binaries that add up to an ionic compound: Na2O and La2O3 for NaLaO2.

    Where there are none, as for a binary, an alloy or mixed valence, return its elements.
    """
    ions = list(zip(compound.symbols, compound.charges, strict=True))
    pairs = [{a: -r, b: q} for a, q in ions for b, r in ions if q > 0 > r]
    if len(pairs) == len(ions) - 1 > 1 and not np.dot(compound.amounts, compound.charges):
        return compounds_in(pairs)
    return compounds_in(compound.symbols)


def between(members: list[Compound], compounds: list[Compound]) -> Reals:
    """Return the mole fraction of each member in each compound; NaN for what they cannot make."""
    numbers = sorted({number for c in (*members, *compounds) for number in c.numbers})
    moles = EndMembers([member.composition for member in members]).coordinates(
        [compound.composition for compound in compounds]
    )
    atoms = moles * [member.atoms for member in members]
    made = atoms / atoms.sum(axis=1, keepdims=True) @ fractions_of(members, numbers)
    # Coordinates forgive the error of a refined formula, which a hull must not.
    exact = np.abs(made - fractions_of(compounds, numbers)).max(axis=1) < 1e-9
    return np.where(exact[:, None], moles, np.nan)


class System:
    """The listed phases of a candidate's elements, without the candidate itself."""

    def __init__(self, candidate: Compound, end_members_only: bool = False) -> None:
        self.candidate = candidate
        self.end_members = end_members_of(candidate)
        self.listed = dict.fromkeys(self.end_members, Listed()) | _listed_in(candidate.numbers)
        self.own = self.listed.pop(candidate, Listed())
        phases = list(self.listed)
        inside = np.isfinite(between(self.end_members, phases)[:, 0])
        if end_members_only:
            phases, inside = [p for p, i in zip(phases, inside, strict=True) if i], inside[inside]
        fractions = fractions_of(phases, candidate.numbers)
        formation = np.array([self.listed[phase].formation for phase in phases])
        self._energies: dict[Compound, float] = {}
        self._drawn = list(self.end_members)
        elemental = len(self.end_members) == len(candidate.numbers)
        for phase, point, within in zip(phases, fractions, inside, strict=True):
            listed = self.listed[phase]
            floor = lowest_mixture(fractions, formation, point).energy
            # A phase that only the later data call stable is taken to lie on the earlier hull.
            height = 0 if listed.above_hull <= ON_HULL else listed.formation - floor
            if height <= (MARGIN if listed.experimental else ON_HULL):
                self._energies[phase] = floor + height
                if within and height <= ON_HULL and len(self.end_members) <= 3:
                    self._drawn.append(phase)
        if elemental and len(candidate.numbers) > 2:  # All the rest of the system is far away.
            self._drawn = []

    def competitors(self, unavailable: Collection[Compound] = ()) -> list[Compound]:
        """Return the phases that may take part in the candidate's decomposition.

        With them come its end members, and the stable phases on their line or triangle.
        """
        phases = [phase for phase in self._energies if phase not in unavailable]
        *fractions, wanted = fractions_of([*phases, self.candidate], self.candidate.numbers)
        points, energies = (
            np.reshape(fractions, (-1, len(wanted))),
            np.array([self._energies[p] for p in phases]),
        )
        floor = lowest_mixture(points, energies, wanted).energy
        chosen = [
            phase
            for phase, lowered in zip(phases, energies - MARGIN * np.eye(len(phases)), strict=True)
            if lowest_mixture(points, lowered, wanted).energy < floor - 1e-5
        ]
        return [phase for phase in dict.fromkeys(self._drawn + chosen) if phase not in unavailable]
