"""Learns which elements, and which ions, stand in for each other in known compounds."""

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.charges import all_species
from elemap.chemistry.elements import CODES
from elemap.chemistry.properties import LAST_ELEMENT, property_table
from elemap.recommend.kernels import mix
from elemap.recommend.known import Known

Floats = NDArray[np.float64]


def similarities(known: Known) -> NDArray[np.float32]:
    """Return, for each pair of species, three similarities from 0 to 1 and a chance of swapping.

    The similarities are of the elements, of the species, and of the species' lists of partners,
    which also relates two that have never been seen to swap. The last number is the chance
    that `swap_chances` turns the second species' element into the first's.
    """
    element = all_species().element
    of_elements = _cosines(_swaps(known, known.elements, CODES))
    of_species = _cosines(_swaps(known, known.species, len(element)))
    # A species with few swaps leans on its element's, among species of the same charge.
    same_charge = all_species().charge[:, None] == all_species().charge
    lifted = of_elements[np.ix_(element, element)]
    partners = of_species + 0.05 * same_charge * (lifted + _resemblance()[np.ix_(element, element)])
    np.fill_diagonal(partners, 0)
    np.fill_diagonal(partners, partners.max(axis=1))
    of_partners = _cosines(np.einsum("ik,jk->ij", partners, partners)) ** 2
    chances = swap_chances(known, of_elements).T[np.ix_(element, element)]
    return np.stack([lifted, of_species, of_partners, chances], axis=-1).astype(np.float32)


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


def _cosines(products: Floats) -> Floats:
    norms = np.sqrt(np.diag(products)).clip(min=1e-9)
    cosines = (products / norms / norms[:, None]).clip(max=0.999)  # Only identity is 1.
    np.fill_diagonal(cosines, 1)
    return np.asarray(cosines)


def _resemblance() -> Floats:
    """Return a similarity of elements that rests on their properties alone."""
    table = property_table()
    scores = (table - np.nanmean(table, axis=0)) / np.nanstd(table, axis=0)
    return np.asarray(np.nan_to_num(np.exp(-2 * ((scores[:, None] - scores) ** 2).mean(axis=2))))


def abundances(known: Known) -> Floats:
    """Return the chance of drawing each element: mostly as often as it is known, partly evenly."""
    counts = np.bincount(known.batch.elements, minlength=CODES).astype(float)
    counts[1 : LAST_ELEMENT + 1] += 0.002 * counts.sum()
    return np.asarray(counts / counts.sum())


def swap_chances(known: Known, of_elements: Floats) -> Floats:
    """Return the chance that each element (rows) is kept or replaced by each other (columns)."""
    others = (of_elements - np.eye(CODES)) ** 1.5 + 1e-3 * abundances(known)
    others /= others.sum(axis=1, keepdims=True)
    return np.asarray(0.55 * np.eye(CODES) + 0.35 * others + 0.1 * abundances(known))
