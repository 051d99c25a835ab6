"""Puts a compound's ions into every structure type of its stoichiometry, each type once."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from importlib.metadata import version
from itertools import permutations
from typing import NamedTuple

import numpy as np

from elemap.chemistry.elements import CODES, SYMBOLS
from elemap.stability.cells import Cell, Reals, neighbors
from elemap.stability.compounds import Compound, compounds_in
from elemap.stability.names import MAX_ATOMS
from elemap.stability.relaxation import collapsed
from elemap.stability.structures.aflow import aflow_entries
from elemap.stability.structures.entries import Entry, Start
from elemap.stability.structures.reading import Source
from elemap.stability.symmetry import primitive, space_group

# A compound's own structure is one relaxation, so it may be larger than a borrowed one.
MAX_OWN_ATOMS = 200
# Cells with the same sites are one type if their edges, at equal volume, agree within this.
SHAPE_TOLERANCE = 0.15


class Prototype(NamedTuple):
    name: str
    compound: Compound
    cell: Cell
    group: int
    sites: tuple[frozenset[tuple[tuple[str, int], int]], ...]  # Symmetry and coordination.
    shape: Reals


class Library:
    """The user's structures, then the AFLOW prototypes."""

    def __init__(self, sources: Sequence[Source] = ()) -> None:
        self.digest = " ".join([version("kim-tools"), *(source.digest for source in sources)])
        self.skipped = [reason for source in sources for reason in source.skipped]
        self._entries: dict[tuple[int, ...], list[Entry]] = defaultdict(list)
        self._prototypes: dict[tuple[int, ...], list[Prototype]] = {}
        for entry in [*(e for source in sources for e in source.entries), *aflow_entries()]:
            self._entries[_stoichiometry(entry.counts.values())].append(entry)

    def own(self, compound: Compound) -> list[Prototype]:
        """Return the structures of this very compound."""
        wanted = dict(zip(compound.numbers, compound.amounts, strict=True))
        entries = (
            entry
            for entry in self._entries[_stoichiometry(compound.amounts)]
            if wanted == {z: n // math.gcd(*entry.counts.values()) for z, n in entry.counts.items()}
        )
        return _described(entries, MAX_OWN_ATOMS)

    def substituted(self, compound: Compound, groups: Container[int] = range(231)) -> list[Start]:
        """Return each type of other compounds, from the member whose ions are most like these."""
        key = _stoichiometry(compound.amounts)
        if key not in self._prototypes:
            self._prototypes[key] = [
                prototype
                for prototype in _described(self._entries[key], MAX_ATOMS)
                if not collapsed(prototype.cell)
            ]
        options = [
            (_unlikeness(compound, prototype.compound, order), order, prototype)
            for prototype in self._prototypes[key]
            if prototype.compound != compound and prototype.group in groups
            for order in _assignments(compound, prototype.compound)
        ]
        shapes: dict[object, list[Reals]] = defaultdict(list)
        starts = []
        for _, order, prototype in sorted(options, key=lambda option: option[0]):
            seen = shapes[prototype.group, *(prototype.sites[place] for place in order)]
            if all(np.abs(shape - prototype.shape).max() > SHAPE_TOLERANCE for shape in seen):
                seen.append(prototype.shape)
                replaced = [prototype.compound.numbers[place] for place in order]
                cell = prototype.cell.substituted(
                    dict(zip(replaced, compound.numbers, strict=True))
                )
                starts.append(Start(prototype.name, _fitted(cell, compound)))
        return [start for start in starts if not collapsed(start.cell)]


def _stoichiometry(amounts: Iterable[int]) -> tuple[int, ...]:
    ordered = sorted(amounts)
    return tuple(amount // math.gcd(*ordered) for amount in ordered)


def _described(given: Iterable[Entry], most_atoms: int) -> list[Prototype]:
    entries = list(given)
    compounds = compounds_in({SYMBOLS[z]: n for z, n in e.counts.items()} for e in entries)
    prototypes = []
    for entry, compound in zip(entries, compounds, strict=True):
        cell = primitive(entry.build())
        if len(cell.numbers) > most_atoms:
            continue
        group = space_group(cell)
        bonds, _ = _bonds(cell, compound)
        coordination = (bonds < 1.25 * bonds.min(axis=1, keepdims=True)).sum(axis=1).tolist()
        kinds = list(zip(cell.numbers.tolist(), group.sites, coordination, strict=True))
        sites = tuple(
            frozenset(Counter((site, count) for z, site, count in kinds if z == number).items())
            for number in compound.numbers
        )
        shape = np.log(np.sort(np.linalg.norm(cell.lattice, axis=1)) / cell.volume ** (1 / 3))
        name = f"{compound.formula} ({entry.name})"
        prototypes.append(Prototype(name, compound, cell, group.number, sites, shape))
    return prototypes


def _bonds(cell: Cell, compound: Compound) -> tuple[Reals, Reals]:
    """Return a row for each atom: distances to ions of the other sign, and their sums of radii."""
    signs, radii = np.zeros(CODES), np.zeros(CODES)
    signs[list(compound.numbers)] = np.sign(compound.charges)
    radii[list(compound.numbers)] = compound.radii()
    pairs = neighbors(cell, 2 * cell.volume ** (1 / 3))
    first, second = cell.numbers[pairs.first], cell.numbers[pairs.second]
    slots = pairs.first, np.arange(len(first)) - pairs.offsets[pairs.first]
    lengths = np.full((len(cell.numbers), np.diff(pairs.offsets).max() + 1), np.inf)
    ideal = np.ones(lengths.shape)
    lengths[slots] = np.where(signs[first] * signs[second] > 0, np.inf, pairs.lengths)
    ideal[slots] = radii[first] + radii[second]
    return lengths, np.maximum(ideal, 0.7)


def _fitted(cell: Cell, compound: Compound) -> Cell:
    """Scale a cell so that its shortest bonds have about the lengths that the radii give."""
    lengths, ideal = _bonds(cell, compound)
    shortest = (lengths / ideal).min(axis=1)
    shortest = shortest[np.isfinite(shortest)]
    return cell.scaled(0.95 * float(np.mean(shortest**-4)) ** 0.25) if len(shortest) else cell


def _assignments(compound: Compound, model: Compound) -> list[tuple[int, ...]]:
    """Return, for each way to put ions in the model by role, the element that each replaces."""
    orders = list(_by_amount(compound.amounts, model.amounts))
    if not compound.ionic:
        return orders
    if not model.ionic:
        return [order for order in orders if order[-1] == len(order) - 1]
    signs = {order: np.take(model.charges, order) * compound.charges for order in orders}
    same = [order for order in orders if (signs[order] > 0).all()]
    # Failing that, the antitype: Li2O from CaF2.
    return same or [order for order in orders if (signs[order] < 0).all()]


def _by_amount(wanted: tuple[int, ...], given: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    for order in permutations(range(len(given))):
        if tuple(given[place] for place in order) == wanted:
            yield order


def _unlikeness(compound: Compound, model: Compound, order: tuple[int, ...]) -> float:
    sizes = np.abs(compound.radii() - model.radii()[list(order)])
    charges = np.abs(np.array(compound.charges) - np.take(model.charges, order))
    return float((sizes + 0.15 * charges).sum())
