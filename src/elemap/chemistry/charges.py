"""Guesses oxidation states, with the habits of each element learned from known compounds."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions, offsets_of
from elemap.chemistry.elements import CODES, NUMBERS
from elemap.chemistry.ions import ANION_FORMERS, WEAK_ANION_FORMERS, shipped_ions
from elemap.chemistry.properties import property_names, property_table
from elemap.runtime.jit import kernel

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]


class Species(NamedTuple):
    """Every element at charge 0, as in an alloy, followed by its common ions."""

    element: Ints
    charge: Ints
    first: Ints  # Where each atomic number's species start.
    anion_strength: Ints  # By atomic number: 0 never an anion, 1 if charges cancel, 2 always.


class Assignment(NamedTuple):
    """The likeliest species of each element, laid out as a batch's `amounts`, and for each row:"""

    species: NDArray[np.int16]
    imbalance: Floats  # The net charge per atom.
    surprise: Floats  # Minus the log probability of these charges.


@cache
def all_species() -> Species:
    charges = [(0, *shipped_ions("common").get(number, ())) for number in range(CODES)]
    sizes = [len(row) for row in charges]
    strength = [2 * (n in ANION_FORMERS) + (n in WEAK_ANION_FORMERS) for n in range(CODES)]
    element = np.repeat(np.arange(CODES), sizes)
    return Species(element, np.concatenate(charges), offsets_of(sizes), np.array(strength))


def learn_habits(known: Compositions) -> Floats:
    """Return minus the log probability of each species (columns), by the row's last element.

    `known` is `reduced`. Compounds with one possible assignment decide those with several.
    """
    table = all_species()
    habits = np.zeros((CODES, len(table.element)), np.float32)
    last = np.repeat(known.elements[known.offsets[1:] - 1], known.sizes)
    for _ in range(3):
        found = assign(known, habits)
        counted = np.repeat(found.imbalance == 0, known.sizes) & (table.charge[found.species] != 0)
        counts = np.zeros(habits.shape)
        np.add.at(counts, (last[counted], found.species[counted]), 1)
        overall = _shares(counts.sum(axis=0, keepdims=True) + 0.5 * (table.charge != 0) + 1e-9)
        habits = -np.log(_shares(counts + 5 * overall)).astype(np.float32)
    return habits


def _shares(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    table = all_species()
    return np.asarray(counts / np.add.reduceat(counts, table.first[:-1], axis=1)[:, table.element])


def assign(batch: Compositions, habits: Floats) -> Assignment:
    """Return the likeliest oxidation states of a `reduced` batch, neutral or nearly so."""
    rows = len(batch)
    species = np.empty(len(batch.elements), np.int16)
    found = Assignment(species, np.zeros(rows, np.float32), np.zeros(rows, np.float32))
    scratch = np.empty((3, CODES), np.int64)
    _assign(batch.elements, batch.amounts, batch.offsets, all_species(), habits, found, scratch)
    return found


def customary(batch: Compositions, habits: Floats) -> Compositions:
    """Return a `reduced` batch in the order that chemists write: NiFe2O4, La2CuO4, BaTaO2N.

    Groups 1 to 3 lead, other cations follow by charge, and oxygen is the first anion.
    """
    charges = all_species().charge[assign(batch, habits).species]
    groups = property_table()[batch.elements, property_names().index("group")]
    leads = (groups <= 3) & (batch.elements != NUMBERS["H"])
    kinds = np.where(charges < 0, 2 + (batch.elements != NUMBERS["O"]), ~leads)
    rows = np.repeat(np.arange(len(batch)), batch.sizes)
    order = np.lexsort((charges.clip(min=0), kinds, rows))
    return Compositions.from_arrays(batch.elements[order], batch.amounts[order], batch.offsets)


@kernel
def _assign(
    elements: NDArray[np.uint8],
    amounts: NDArray[np.float64],
    offsets: Ints,
    table: Species,
    habits: Floats,
    found: Assignment,
    scratch: Ints,
) -> None:
    low, high, state = scratch[0], scratch[1], scratch[2]
    charge, first, species = table.charge, table.first, found.species
    for row in range(len(offsets) - 1):
        start, size = offsets[row], offsets[row + 1] - offsets[row]
        last = elements[start + size - 1]
        atoms, ways, best, best_net, best_surprise = 0.0, 1, np.inf, 0.0, 0.0
        for i in range(size):
            element = elements[start + i]
            atoms += amounts[start + i]
            high[i] = first[element + 1]
            low[i] = min(first[element] + 1, high[i] - 1)
            if i == size - 1:
                high[i] = low[i] + 1  # The anion's charge is its lowest.
            elif ways * (high[i] - low[i]) > 4096:  # Too many to try: keep the usual charge.
                for option in range(low[i], high[i]):
                    if habits[last, option] < habits[last, low[i]]:
                        low[i] = option
                high[i] = low[i] + 1
            ways *= high[i] - low[i]
            state[i] = low[i]
        ionic = size > 1 and table.anion_strength[last] > 0
        for _ in range(ways if ionic else 0):
            net, surprise = 0.0, 0.0
            for i in range(size):
                net += charge[state[i]] * amounts[start + i]
                surprise += habits[last, state[i]]
                if i and charge[state[i - 1]] < 0 < charge[state[i]]:
                    surprise += 3  # An anion less electronegative than a cation.
            cost = surprise + (5 + 20 * abs(net) / atoms if net else 0)
            if cost < best:
                best, best_net, best_surprise = cost, net, surprise
                for i in range(size):
                    species[start + i] = state[i]
            for i in range(size):
                state[i] += 1
                if state[i] < high[i]:
                    break
                state[i] = low[i]
        if ionic and (best_net == 0 or table.anion_strength[last] == 2):
            found.imbalance[row], found.surprise[row] = best_net / atoms, best_surprise
        else:
            for i in range(size):
                species[start + i] = first[elements[start + i]]
