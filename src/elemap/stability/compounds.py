"""A formula as a crystal needs it: whole amounts, each element's charge, and its size."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from ase.data import covalent_radii

from elemap.chemistry.charges import Floats, all_species, assign, learn_habits
from elemap.chemistry.composition import Composition
from elemap.chemistry.compositions import Compositions
from elemap.chemistry.elements import SYMBOLS
from elemap.chemistry.stoichiometry import reduced
from elemap.database.database import Database
from elemap.stability.cells import Reals


class Compound(NamedTuple):
    """Elements from least to most electronegative. In an alloy every charge is 0."""

    numbers: tuple[int, ...]
    amounts: tuple[int, ...]
    charges: tuple[int, ...]

    @property
    def composition(self) -> Composition:
        return Composition(dict(zip(self.symbols, self.amounts, strict=True)))

    @property
    def symbols(self) -> list[str]:
        return [SYMBOLS[number] for number in self.numbers]

    @property
    def formula(self) -> str:
        return self.composition.formula

    @property
    def atoms(self) -> int:
        return sum(self.amounts)

    @property
    def ionic(self) -> bool:
        return any(self.charges)

    @property
    def cation_share(self) -> float:
        """The share of atoms that are cations. In an alloy all count."""
        return float(np.dot(self.amounts, np.array(self.charges) >= 0)) / self.atoms

    def radii(self) -> Reals:
        return np.array(list(map(_radius, self.numbers, self.charges)))


def compounds_of(batch: Compositions) -> list[Compound]:
    batch = reduced(batch)
    charges = all_species().charge[assign(batch, _habits()).species]
    # Charges of one sign, as SeCl gets, are no ions: such a compound is treated as an alloy is.
    both = (batch.row_sums(charges > 0) > 0) & (batch.row_sums(charges < 0) > 0)
    charges = charges * np.repeat(both, batch.sizes)
    columns = (batch.elements, batch.amounts.astype(np.int64), charges)
    rows = (np.split(column, batch.offsets[1:-1]) for column in columns)
    found = [Compound(*(tuple(part.tolist()) for part in row)) for row in zip(*rows, strict=True)]
    return found[: len(batch)]


def compounds_in(formulas: Iterable[object]) -> list[Compound]:
    return compounds_of(Compositions(formulas))


@cache
def _habits() -> Floats:
    database = Database.bundled()
    return learn_habits(reduced(database.compositions[database.reference_rows()]))


@cache
def _radius(number: int, charge: int) -> float:
    """Return Shannon's crystal radius in Å, or an estimate; at charge 0, the covalent radius."""
    if not charge:
        return float(covalent_radii[number])
    if (number, charge) == (1, 1):
        return -0.24
    from pymatgen.core.periodic_table import Element

    listed = {q: r for q, r in Element.from_Z(number).ionic_radii.items() if q * charge > 0}
    if not listed:
        return float(covalent_radii[number]) + (0.7 if charge < 0 else -0.6)
    nearest = min(listed, key=lambda q: abs(q - charge))
    return float(listed[nearest]) + 0.14 * (nearest - charge)
