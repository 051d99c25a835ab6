"""What the default model knows about a candidate: analogy, how well studied it is, descriptors."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.charges import Assignment, all_species, assign
from elemap.chemistry.compositions import Compositions
from elemap.chemistry.descriptors import descriptor_matrix, descriptor_names
from elemap.chemistry.properties import property_names, property_table
from elemap.recommend import kernels
from elemap.recommend.kernels import Candidates, Evidence

Floats = NDArray[np.float32]

# Counts and weights, which enter as logarithms.
COUNTS = (*kernels.ANALOGY, *kernels.STUDY, *kernels.RATIOS, *kernels.NEIGHBOURS)
SHAPE = (
    "elements", "log_atoms", "log_amounts", "least_amount", "anion_share", "anion_per_former",
    "anion_per_two_formers", "ionic", "unbalanced", "imbalance", "surprise", "anions",
    "highest_charge", "first_charge", "mean_charge",
)  # fmt: skip
SITE_PROPERTIES = ("allen_electronegativity", "covalent_radius", "group")


@cache
def feature_names() -> list[str]:
    sites = [f"{site}_{name}" for site in ("first", "former", "anion") for name in SITE_PROPERTIES]
    return [*COUNTS, *SHAPE, *sites, *descriptor_names()[:44]]


def candidates_of(batch: Compositions, found: Assignment) -> Candidates:
    charges = all_species().charge[found.species]
    return Candidates(
        batch.elements, batch.amounts.astype(np.int64), batch.offsets, found.species, charges
    )


def features(batch: Compositions, known: Evidence) -> Floats:
    """Return a row for each feature and a column for each composition of a `reduced` batch."""
    found = assign(batch, known.habits)
    rows = candidates_of(batch, found)
    names = (kernels.ANALOGY, kernels.STUDY, kernels.RATIOS, kernels.NEIGHBOURS)
    analogy, study, ratios, neighbours = (np.zeros((len(batch), len(n)), np.float32) for n in names)
    kernels.analogy_features(rows, known, analogy)
    kernels.study_features(rows, known, study)
    kernels.ratio_features(rows, known, analogy[:, -1].copy(), ratios)
    kernels.neighbour_features(rows, known, neighbours)
    starts, last = batch.offsets[:-1], batch.offsets[1:] - 1
    former = np.maximum(last - 1, starts)
    second = np.maximum(last - 2, starts)
    amounts, atoms = batch.amounts, batch.row_sums(batch.amounts)
    positive = rows.charges > 0
    shape = [
        batch.sizes,
        np.log(atoms),
        batch.row_sums(np.log(amounts)),
        np.minimum.reduceat(amounts, starts),
        amounts[last] / atoms,
        np.log(amounts[last] / amounts[former]),
        np.log(amounts[last] / (amounts[former] + amounts[second])),
        rows.charges[last] < 0,
        found.imbalance != 0,
        found.imbalance,
        found.surprise,
        batch.row_sums((rows.charges < 0) * 1),
        np.maximum.reduceat(rows.charges, starts),
        rows.charges[starts],
        batch.row_sums(positive * rows.charges * amounts)
        / (batch.row_sums(positive * amounts) + 1e-9),
    ]
    table = property_table()[:, [property_names().index(name) for name in SITE_PROPERTIES]]
    sites = [table[batch.elements[site]].T for site in (starts, former, last)]
    counts = np.concatenate([analogy.T, study.T, ratios.T, neighbours.T])
    floor = np.full((len(counts), 1), 1e-2, np.float32)
    floor[COUNTS.index("swap_density")] = 1e-7
    for name in COUNTS:
        if name.endswith("share") or name.startswith(("ion_", "element_", "best_")):
            floor[COUNTS.index(name)] = 1e-3
        if name.startswith(("count", "system", "rarest", "super")) or name.endswith(
            ("system", "count", "_ratio")
        ):
            floor[COUNTS.index(name)] = 0.5
    return np.concatenate(
        [np.log(counts + floor), shape, *sites, descriptor_matrix(batch)[:, :44].T],
        dtype=np.float32,
    )
