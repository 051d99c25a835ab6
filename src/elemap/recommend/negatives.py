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
from elemap.recommend.kernels import Evidence
from elemap.recommend.known import SLOTS, Known
from elemap.recommend.similarity import abundances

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
        self._abundances = abundances(known)

    def draw(self, random: np.random.Generator) -> Compositions:
        """Return `reduced` compositions, among them repeats and known ones."""
        known, (swapped, same, replaced, free) = self._known, self._draws
        parents = random.choice(np.flatnonzero(known.ordered), swapped)
        neutral = all_species().first[:-1]
        chances = self._evidence.similarity[neutral[:, None], neutral, 3].T.astype(float)
        # Row e of this running total lies between e and e + 1, so one search serves all rows.
        totals = (chances / chances.sum(axis=1, keepdims=True)).cumsum()
        old = known.elements[parents]
        new = old.copy()
        new[old > 0] = totals.searchsorted(old[old > 0] + random.random((old > 0).sum())) % CODES

        systems = known.elements[random.integers(len(known), size=same + replaced)]
        slots = random.integers((systems[same:] > 0).sum(axis=1))
        systems[same + np.arange(replaced), slots] = random.choice(
            CODES, replaced, p=self._abundances
        )
        sizes = random.choice(SLOTS + 1, free, p=SIZE_CHANCES)
        anything = np.zeros((free, SLOTS), np.int64)
        anything[np.arange(SLOTS) < sizes[:, None]] = random.choice(
            CODES, sizes.sum(), p=self._abundances
        )
        systems = np.concatenate([systems, anything])
        amounts = np.zeros_like(systems)
        amounts[systems > 0] = random.choice(
            len(AMOUNT_CHANCES), (systems > 0).sum(), p=AMOUNT_CHANCES
        )

        elements = np.concatenate([new, systems])
        amounts = np.concatenate([known.amounts[parents], amounts])
        ascending = np.sort(elements, axis=1)
        repeats = ((ascending[:, 1:] == ascending[:, :-1]) & (ascending[:, 1:] > 0)).any(axis=1)
        valid = ~repeats & (np.gcd.reduce(amounts, axis=1) == 1)
        batch = reduced(Compositions.from_padded(elements[valid], amounts[valid]))
        return batch[random.random(len(batch)) < self._kept(batch)]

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


def _without_each(batch: Compositions) -> Keys:
    """Return the key of each row's system less each of its elements, laid out as `amounts`."""
    return np.repeat(system_keys(batch), batch.sizes) - scramble(batch.elements.astype(np.uint64))


def _counts(keys: Keys, among: Keys) -> Ints:
    values, counts = np.unique(among, return_counts=True)
    return np.append(counts, 0)[locate(keys, values)]
