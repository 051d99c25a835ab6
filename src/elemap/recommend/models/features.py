"""What the default model knows about a candidate: analogy, how well studied it is, descriptors."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.charges import Assignment, all_species, assign
from elemap.chemistry.compositions import Compositions
from elemap.chemistry.descriptors import descriptor_matrix
from elemap.chemistry.properties import property_names, property_table
from elemap.recommend.models import kernels
from elemap.recommend.models.kernels import Candidates, Evidence

Floats = NDArray[np.float32]

_GROUPS = (kernels.ANALOGY, kernels.STUDY, kernels.RATIOS, kernels.NEIGHBOURS)
# The first features are logarithms of these counts and weights, each with its floor added.
FLOORS = {name: floor for group in _GROUPS for name, floor in group.items()}
SITE_PROPERTIES = ("allen_electronegativity", "covalent_radius", "group")


def candidates_of(batch: Compositions, found: Assignment) -> Candidates:
    charges = all_species().charge[found.species]
    return Candidates(
        batch.elements, batch.amounts.astype(np.int64), batch.offsets, found.species, charges
    )


def features(batch: Compositions, known: Evidence) -> Floats:
    """Return a row of features for each composition of a `reduced` batch."""
    found = assign(batch, known.habits)
    rows = candidates_of(batch, found)
    weighed = counts(rows, known)
    weighed += np.array(list(FLOORS.values()), np.float32)
    last = batch.offsets[1:] - 1
    sites = (batch.offsets[:-1], np.maximum(last - 1, batch.offsets[:-1]), last)
    parts = [
        np.log(weighed, out=weighed),
        _shape(batch, rows.charges, found),
        *(_site_table()[batch.elements[site]] for site in sites),
        descriptor_matrix(batch, covariances=False),
    ]
    return np.ascontiguousarray(np.hstack(parts))


def counts(rows: Candidates, known: Evidence) -> Floats:
    """Return the counts and weights that `FLOORS` names, for each candidate."""
    size = len(rows.offsets) - 1
    analogy, study, ratios, neighbours = (np.zeros((size, len(g)), np.float32) for g in _GROUPS)
    itself = np.full(size, -1)
    kernels.neighbour_features(rows, known, itself, neighbours)
    own = ((itself >= 0) & known.ordered[itself]).astype(np.float32)
    kernels.analogy_features(rows, known, itself, analogy)
    kernels.study_features(rows, known, study)
    kernels.ratio_features(rows, known, own, ratios)
    for name in ("system_compounds", "system_ordered"):
        study[:, list(kernels.STUDY).index(name)] -= own
    return np.hstack([analogy, study, ratios, neighbours])


def swap_density(table: Floats) -> NDArray[np.float64]:
    """Return, from `features`, how often swaps in all ordered compounds would give each row."""
    logs = table[:, list(FLOORS).index("swap_density")].astype(float)
    return np.asarray(np.maximum(np.exp(logs) - FLOORS["swap_density"], 0))


def _shape(batch: Compositions, charges: NDArray[np.int64], found: Assignment) -> Floats:
    """Describe each row's size, proportions and charges. Its anion, if any, is last."""
    starts, last = batch.offsets[:-1], batch.offsets[1:] - 1
    amounts, atoms = batch.amounts, batch.row_sums(batch.amounts)
    former, second = (amounts[np.maximum(last - n, starts)] for n in (1, 2))
    cations = amounts * (charges > 0)
    columns = [
        batch.sizes,
        np.log(atoms),
        batch.row_sums(np.log(amounts)),
        np.log(np.minimum.reduceat(amounts, starts)),
        amounts[last] / atoms,
        np.log(amounts[last] / former),
        np.log(amounts[last] / (former + second)),
        charges[last] < 0,
        found.imbalance != 0,
        found.imbalance,
        found.surprise,
        batch.row_sums((charges < 0) * 1),
        np.maximum.reduceat(charges, starts),
        charges[starts],
        batch.row_sums(cations * charges) / (batch.row_sums(cations) + 1e-9),
    ]
    return np.array(columns, np.float32).T


@cache
def _site_table() -> Floats:
    columns = [property_names().index(name) for name in SITE_PROPERTIES]
    return np.ascontiguousarray(property_table()[:, columns], np.float32)
