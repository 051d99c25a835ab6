"""Arranges known compounds so that all which bear on a candidate are found in a few look-ups."""

from itertools import combinations, groupby, permutations, product
from math import factorial, prod

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.charges import all_species
from elemap.chemistry.elements import CODES
from elemap.chemistry.identity import distinct
from elemap.recommend.models import kernels
from elemap.recommend.models.kernels import Evidence, mix, ratio_key, share_key
from elemap.recommend.models.known import SLOTS, Known
from elemap.recommend.models.similarity import similarities

Ints = NDArray[np.int64]
MAX_ARRANGEMENTS = 24


def gather(known: Known) -> Evidence:
    """Return the tables that the features of `kernels` read."""
    present = known.amounts > 0
    compounds = np.arange(len(known))
    ordered = compounds[known.ordered]
    atoms = known.amounts.sum(axis=1, keepdims=True)
    shares = share_key(known.amounts, atoms) * present
    pattern = shares.sum(axis=1)
    charged = (mix(shares + all_species().charge[known.species]) * present).sum(axis=1)
    element_keys = mix(known.elements) * present
    system = element_keys.sum(axis=1)
    rest = system[:, None] - element_keys
    places = compounds[:, None] * SLOTS + np.arange(SLOTS)
    systems, _ = distinct(system.view(np.uint64))
    ratios = [
        ratio_key(*(table[rows, n] for table in (known.elements, known.amounts) for n in pair))
        for pair in combinations(range(SLOTS), 2)
        for rows in [ordered[present[ordered, pair[1]]]]
    ]
    owners, sites = _arrangements(known)
    by_pattern = np.argsort(pattern[owners], kind="stable")
    owners, sites = owners[by_pattern], sites[by_pattern]
    lists = [
        (kernels.ARRANGED + pattern[owners], np.arange(len(owners))),
        (kernels.PATTERN + pattern[ordered], ordered),
        (kernels.CHARGED + charged[ordered], ordered),
        (kernels.SYSTEM + system, compounds),
        (kernels.ORDERED + system[ordered], ordered),
        (kernels.ONE_MORE + rest[present], places[present]),
        (kernels.NEXT_SYSTEM + rest[systems][present[systems]], places[systems][present[systems]]),
        *((keys, np.zeros(len(keys), np.int64)) for keys in ratios),
    ]
    similarity, neutral = similarities(known), all_species().first[:-1]
    return Evidence(
        *_directory(*map(np.concatenate, zip(*lists, strict=True))),
        elements=known.elements.astype(np.uint8),
        fractions=(known.amounts / atoms).astype(np.float32),
        ordered=known.ordered,
        sites=sites,
        owners=owners.astype(np.int32),
        element_of=all_species().element,
        similarity=similarity,
        element_similarity=similarity[neutral[:, None], neutral, 0],
        element_pairs=_pair_counts(known.elements, present, CODES),
        species_pairs=_pair_counts(known.species, present, len(all_species().element)),
        habits=known.habits,
        rows=known.rows,
    )


def _directory(keys: Ints, members: Ints) -> tuple[NDArray[np.int32], Ints, NDArray[np.int32]]:
    """Return buckets, entries and members, as `kernels.Evidence` describes them."""
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    entries = np.column_stack([np.append(keys[starts], 0), np.append(starts, len(keys))])
    sizes = np.bincount(kernels.bucket_of(keys[starts]), minlength=kernels.BUCKETS)
    buckets = np.concatenate([[0], np.cumsum(sizes)])
    return buckets.astype(np.int32), entries, members[order].astype(np.int32)


def _arrangements(known: Known) -> tuple[Ints, NDArray[np.int16]]:
    """Return each compound's species by falling amount, once for each order of equal amounts.

    A candidate then meets every way of matching its sites to the compound's in one plain scan.
    """
    order = np.argsort(-known.amounts, axis=1, kind="stable")
    amounts = np.take_along_axis(known.amounts, order, axis=1)
    species = np.take_along_axis(known.species, order, axis=1)
    ties = (amounts[:, 1:] == amounts[:, :-1]) & (amounts[:, 1:] > 0)
    kinds = ties @ (1 << np.arange(SLOTS - 1))
    owners, sites = [], []
    for kind in np.unique(kinds):
        rows = np.flatnonzero(kinds == kind)
        run_of = np.concatenate([[0], np.cumsum(~ties[rows[0]])])
        runs = [tuple(run) for _, run in groupby(range(SLOTS), run_of.__getitem__)]
        if prod(factorial(len(run)) for run in runs) > MAX_ARRANGEMENTS:
            runs = [(slot,) for slot in range(SLOTS)]
        orders = [sum(parts, ()) for parts in product(*map(permutations, runs))]
        owners.append(np.repeat(rows, len(orders)))
        sites.append(species[rows][:, orders].reshape(-1, SLOTS))
    return np.concatenate(owners), np.concatenate(sites)


def _pair_counts(
    kinds: NDArray[np.integer], present: NDArray[np.bool_], count: int
) -> NDArray[np.float32]:
    """Count the compounds that hold each two kinds. The diagonal counts those with one."""
    rows, slots = np.nonzero(present)
    pairs = (kinds[rows, slots, None].astype(np.int32) * count + kinds[rows])[present[rows]]
    return np.bincount(pairs, minlength=count**2).reshape(count, count).astype(np.float32)
