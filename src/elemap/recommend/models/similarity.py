"""Learns which elements, and which ions, stand in for each other in known compounds."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.charges import all_species
from elemap.chemistry.elements import CODES
from elemap.chemistry.properties import LAST_ELEMENT, standard_properties
from elemap.recommend.models.kernels import mix
from elemap.recommend.models.known import Known

Floats = NDArray[np.float64]

RIDGE = 100
PRIOR_FORMULAS = 20


def similarities(known: Known) -> NDArray[np.float32]:
    """Return four numbers for each two species: how well the first can replace the second.

    0. The cosine between the sets of formulas that their elements complete.
    1. The share of the second's formulas that the first completes too.
    2. The second's weight in a ridge regression for the first, which counts a row of near-equal
       elements such as the lanthanides about once.
    3. The chance that `Sampler` makes that swap.

    The first three are 1 for one element, and below 1 otherwise.
    """
    element, charge = all_species().element, all_species().charge
    by_species = np.ix_(element, element)
    # Properties stand in for one formula's worth of counts, which a small database needs.
    of_elements = _swaps(known, known.elements, CODES) + _resemblance()
    of_species = _swaps(known, known.species, len(element))
    counts = np.diag(of_elements)
    cosines = of_elements / np.sqrt(counts * counts[:, None])
    prior = (of_elements / (counts + 4))[by_species] * np.where(charge[:, None] == charge, 1, 0.3)
    shares = (of_species + PRIOR_FORMULAS * prior) / (np.diag(of_species) + PRIOR_FORMULAS)
    precision = np.linalg.inv(of_species + RIDGE * np.eye(len(element)))
    weights = -precision / np.diag(precision)[:, None]
    table = np.stack([cosines[by_species], shares, weights], axis=-1).clip(0, 0.999)
    table[table < 1e-4] = 0  # Products stay clear of subnormal numbers, which are slow.
    table[element[:, None] == element] = 1
    chances = _swap_chances(known, cosines).T[by_species]
    return np.dstack([table, chances]).astype(np.float32)


def _swaps(known: Known, kinds: NDArray[np.integer], count: int) -> Floats:
    """Count the formulas with one open site that each two kinds both complete."""
    from scipy.sparse import csr_array

    sites = (known.amounts > 0) & (known.ordered & (known.batch.sizes > 1))[:, None]
    terms = mix(known.elements) * known.amounts
    rest = terms.sum(axis=1, keepdims=True) - terms + mix(known.amounts + CODES)
    _, context = np.unique(rest[sites], return_inverse=True)
    shape = (context.max(initial=0) + 1, count)
    completes = csr_array((np.ones(len(context)), (context, kinds[sites])), shape)
    return np.asarray((completes.T @ completes).toarray())


@cache
def _resemblance() -> Floats:
    """Return a similarity of elements, from 0 to 1, that rests on their properties alone."""
    scores = standard_properties()
    alike = np.nan_to_num(np.exp(-2 * ((scores[:, None] - scores) ** 2).mean(axis=2)))
    return np.asarray(np.maximum(alike, np.eye(CODES)))


def abundances(known: Known) -> Floats:
    """Return the chance of drawing each element: mostly as often as it is known, partly evenly."""
    counts = np.bincount(known.batch.elements, minlength=CODES).astype(float)
    counts[1 : LAST_ELEMENT + 1] += 0.002 * counts.sum()
    return np.asarray(counts / counts.sum())


def _swap_chances(known: Known, cosines: Floats) -> Floats:
    """Return the chance that each element (rows) is kept or replaced by each other (columns)."""
    others = (cosines * (1 - np.eye(CODES))) ** 1.5 + 1e-3 * abundances(known)
    others /= others.sum(axis=1, keepdims=True)
    return np.asarray(0.55 * np.eye(CODES) + 0.35 * others + 0.1 * abundances(known))
