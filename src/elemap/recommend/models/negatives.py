"""Draws unreported compositions to learn from, each with a known chance of being drawn.

Nearly all compositions are obviously absent, so the draws favour those that look real. Because
the chance of each draw is known, training can correct for that exactly, and its scores are
probabilities that hold for any number of elements, with or without charges.
"""

from math import factorial

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.charges import all_species, assign
from elemap.chemistry.compositions import Compositions
from elemap.chemistry.elements import CODES
from elemap.chemistry.identity import Keys, locate, scramble, system_keys
from elemap.chemistry.stoichiometry import reduced
from elemap.recommend.models.kernels import Evidence
from elemap.recommend.models.known import SLOTS, Known
from elemap.recommend.models.similarity import abundances

Doubles = NDArray[np.float64]
Ints = NDArray[np.int64]

AMOUNT_CHANCES = np.append(0, (np.arange(1, 257) + 1.0) ** -1.7)
AMOUNT_CHANCES /= AMOUNT_CHANCES.sum()
SIZE_CHANCES = np.array([0, 0.002, 0.038, 0.36, 0.4, 0.13, 0.04, 0.02, 0.01])
# Of all draws: a known compound with swaps; random amounts of a known system, of one with an
# element replaced, and of random elements.
SHARES = np.array([0.45, 0.17, 0.25, 0.13])
KEPT_UNLESS_NEUTRAL = 0.15


class Sampler:
    """Makes `draws` attempts, of which about a fifth give a composition."""

    def __init__(self, known: Known, evidence: Evidence, draws: int) -> None:
        self._known, self._evidence = known, evidence
        self._draws = (SHARES * draws).astype(int)
        self._abundances, self._systems = abundances(known), known.elements.astype(np.uint8)

    def draw(self, random: np.random.Generator) -> Compositions:
        """Return `reduced` compositions, among them repeats and known ones."""
        parts = [self._swapped(random), self._with_random_amounts(random)]
        batch = reduced(Compositions.concatenate(parts))
        return batch[random.random(len(batch)) < self._kept(batch)]

    def _swapped(self, random: np.random.Generator) -> Compositions:
        parents = random.choice(np.flatnonzero(self._known.ordered), self._draws[0])
        neutral = all_species().first[:-1]
        chances = self._evidence.similarity[neutral[:, None], neutral, 3].T.astype(float)
        # Row e of this running total lies between e and e + 1, so one search serves all rows.
        totals = (chances / chances.sum(axis=1, keepdims=True)).cumsum()
        elements = self._systems[parents]
        present = elements > 0
        old = elements[present]
        elements[present] = totals.searchsorted(old + random.random(len(old))) % CODES
        return _valid(elements, self._known.amounts.astype(np.int32)[parents])

    def _with_random_amounts(self, random: np.random.Generator) -> Compositions:
        _, same, replaced, free = self._draws
        systems = np.zeros((same + replaced + free, SLOTS), np.uint8)
        systems[:-free] = self._systems[random.integers(len(self._known), size=same + replaced)]
        slots = random.integers((systems[same:-free] > 0).sum(axis=1))
        systems[same + np.arange(replaced), slots] = random.choice(
            CODES, replaced, p=self._abundances
        )
        sizes = random.choice(SLOTS + 1, free, p=SIZE_CHANCES)
        systems[-free:][np.arange(SLOTS) < sizes[:, None]] = random.choice(
            CODES, sizes.sum(), p=self._abundances
        )
        present = systems > 0
        amounts = np.zeros(systems.shape, np.int16)
        amounts[present] = random.choice(len(AMOUNT_CHANCES), present.sum(), p=AMOUNT_CHANCES)
        return _valid(systems, amounts)

    def _kept(self, batch: Compositions) -> Doubles:
        found = assign(batch, self._known.habits)
        ionic = all_species().charge[found.species[batch.offsets[:-1]]] != 0
        return np.where(ionic & (found.imbalance == 0), 1, KEPT_UNLESS_NEUTRAL)

    def chances(self, batch: Compositions, swap_density: NDArray[np.floating]) -> Doubles:
        """Return the chance that `draw` returns each composition, given that feature of theirs."""
        known = self._known
        abundance = self._abundances[batch.elements]
        same = _counts(system_keys(batch), system_keys(known.batch)) / len(known)
        others = _counts(_without_each(batch), _without_each(known.batch))
        replaced = batch.row_sums(others * abundance) / (len(known) * batch.sizes)
        orders = SIZE_CHANCES * [factorial(size) for size in range(SLOTS + 1)]
        free = orders[batch.sizes] * np.exp(batch.row_sums(np.log(abundance)))
        of_amounts = np.append(AMOUNT_CHANCES, 0)[
            batch.amounts.astype(int).clip(max=len(AMOUNT_CHANCES))
        ]
        amounts = np.multiply.reduceat(of_amounts, batch.offsets[:-1])
        ways = (
            swap_density / known.ordered.sum(),
            same * amounts,
            replaced * amounts,
            free * amounts,
        )
        expected = sum(draws * way for draws, way in zip(self._draws, ways, strict=True))
        return np.asarray(-np.expm1(-expected * self._kept(batch)))


def _valid(elements: NDArray[np.uint8], amounts: NDArray[np.integer]) -> Compositions:
    """Return the rows in which no element repeats, and whose amounts have no common factor."""
    valid = np.gcd.reduce(amounts, axis=1) == 1
    columns = elements.T.copy()
    for slot in range(1, SLOTS):
        valid &= (columns[slot] == 0) | (columns[slot] != columns[:slot]).all(axis=0)
    return Compositions.from_padded(elements[valid], amounts[valid])


def _without_each(batch: Compositions) -> Keys:
    """Return the key of each row's system less each of its elements, laid out as `amounts`."""
    return np.repeat(system_keys(batch), batch.sizes) - scramble(batch.elements.astype(np.uint64))


def _counts(keys: Keys, among: Keys) -> Ints:
    values, counts = np.unique(among, return_counts=True)
    return np.append(counts, 0)[locate(keys, values)]
