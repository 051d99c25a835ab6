"""The loops that weigh known compounds for and against each candidate.

Each feature kernel fills a row of non-negative numbers for each candidate, named by the table
above it, which also gives the floor to add before taking a logarithm. A candidate that is itself
known is not evidence for itself.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elemap.recommend.models.known import SLOTS
from elemap.runtime.jit import kernel

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]

# What a key lists. Each is added to the key, to keep the kinds apart in one directory.
ARRANGED = 1  # By stoichiometry: rows of `sites`.
PATTERN = 2  # By stoichiometry: ordered compounds.
CHARGED = 3  # By stoichiometry and charges: ordered compounds.
SYSTEM = 4  # By set of elements: compounds.
ORDERED = 5  # By set of elements: ordered compounds.
ONE_MORE = 6  # By set of elements: compound * SLOTS + slot, where that slot is its one other.
NEXT_SYSTEM = 7  # The same, with one compound for each system.
BUCKETS = 1 << 19


class Evidence(NamedTuple):
    """Known compounds, with a directory from keys to lists of them."""

    buckets: NDArray[np.int32]  # Where the keys with the same leading bits start in `entries`.
    entries: Ints  # Sorted keys, each with the start of its list in `members`.
    members: NDArray[np.int32]
    elements: NDArray[np.uint8]  # By compound and slot, in order of electronegativity.
    fractions: Floats
    ordered: NDArray[np.bool_]
    sites: NDArray[np.int16]  # Species by falling amount: see `evidence._arrangements`.
    owners: NDArray[np.int32]  # The compound of each row of `sites`.
    element_of: Ints  # By species.
    similarity: Floats  # By two species: see `similarity.similarities`.
    element_similarity: Floats
    element_pairs: Floats
    species_pairs: Floats
    habits: Floats
    rows: Ints  # Each compound's row in its database.


class Candidates(NamedTuple):
    """A `reduced` batch with its oxidation states."""

    elements: NDArray[np.uint8]
    amounts: Ints
    offsets: Ints
    species: NDArray[np.int16]
    charges: Ints


# These four take whole arrays when tables are built, and single numbers in kernels.
def mix(value: Any) -> Any:
    value = (value + 1) * 0x2545F4914F6CDD1D
    return (value ^ (value >> 29)) * 0x5851F42D4C957F2D


def share_key(amount: Any, atoms: Any) -> Any:
    value = ((amount << 24) // atoms + 999) * 0x2545F4914F6CDD1D
    return (value ^ (value >> 29)) * 0x5851F42D4C957F2D


def ratio_key(first: Any, second: Any, first_amount: Any, second_amount: Any) -> Any:
    return (
        ((first_amount << 16) // second_amount * 128 + first) * 128 + second
    ) * 0x2545F4914F6CDD1D


def bucket_of(key: Any) -> Any:
    return (key >> 45) + BUCKETS // 2


_mix, _share_key = kernel(mix), kernel(share_key)
_ratio_key, _bucket_of = kernel(ratio_key), kernel(bucket_of)


@kernel
def _find(buckets: NDArray[np.int32], entries: Ints, key: int) -> tuple[int, int]:
    """Return the start and stop of the key's list in `members`."""
    bucket = _bucket_of(key)
    for entry in range(buckets[bucket], buckets[bucket + 1]):
        if entries[entry, 0] == key:
            return entries[entry, 1], entries[entry + 1, 1]
    return 0, 0


@kernel
def _arrange(amounts: Ints, start: int, size: int, order: Ints) -> int:
    """Put the row's places in `order` by falling amount, and return its stoichiometry's key."""
    atoms, key = 0, 0
    for i in range(size):
        atoms += amounts[start + i]
        j = i
        while j and amounts[order[j - 1]] < amounts[start + i]:
            order[j] = order[j - 1]
            j -= 1
        order[j] = start + i
    for i in range(size):
        key += _share_key(amounts[start + i], atoms)
    return key


_WEIGHTS = ("cosine", "share", "ridge")
_SUMS = ("1_swap", "2_swaps", "more_swaps", "all", "best")
_SITES = ("anion", "least_site", "most_site")
ANALOGY = {
    **{f"{weight}_{name}": 1e-3 for weight in _WEIGHTS for name in _SUMS},
    # By site: the analogues that differ only there, and those that keep the candidate's element.
    **{f"{weight}_{name}": 1e-3 for weight in _WEIGHTS for name in _SITES},
    **{f"kept_{name}": 3e-3 for name in _SITES},
    "count_1_swap": 0.5,  # Column 27.
    "count_2_swaps": 0.5,
    "disordered_analogues": 1e-2,
    "swap_density": 1e-7,
    # The candidate AB is the fourth corner of a square if A'B, AB' and A'B' are known.
    "count_squares": 3e-3,
    "squares": 3e-3,
    "half_squares": 3e-3,
}


@kernel
def analogy_features(rows: Candidates, known: Evidence, itself: Ints, out: Floats) -> None:
    """Weigh the known compounds of the same stoichiometry by the product of site similarities.

    `itself` is each candidate's place among the known compounds, or -1.
    """
    _, amounts, offsets, species, _ = rows
    buckets, entries, members = known.buckets, known.entries, known.members
    sites, owners, ordered, similarity = known.sites, known.owners, known.ordered, known.similarity
    element_of = known.element_of
    order, mine = np.empty(128, np.int64), np.empty(SLOTS, np.int64)
    by_site = np.empty((SLOTS, 4), np.float32)
    # A swap is the number element * SLOTS + site. Each is marked with the last row that met it
    # in an analogue of one swap, and those of analogues of two are listed with their weights.
    met, doubles = np.empty(128 * SLOTS, np.int64), np.empty((len(sites), 3), np.float32)
    for swap in range(len(met)):
        met[swap] = -1
    one = np.float32(1)
    for row in range(len(out)):
        start, size = offsets[row], offsets[row + 1] - offsets[row]
        first, stop = _find(buckets, entries, ARRANGED + _arrange(amounts, start, size, order))
        if first == stop:
            continue
        for i in range(size):
            mine[i] = species[order[i]]
            for kind in range(4):
                by_site[i, kind] = 0
        density, listed = np.float32(0), 0
        for site_row in range(members[first], members[first] + stop - first):
            cosine, chance, swaps = one, one, 0
            theirs = np.uint64(site_row)  # Unsigned indices need no test for being negative.
            for i in range(size):
                a, b = np.uint64(mine[i]), np.uint64(sites[theirs, i])
                swaps += similarity[a, b, 0] < one
                cosine *= similarity[a, b, 0]
                chance *= similarity[a, b, 3]
            if not swaps or owners[theirs] == itself[row]:
                continue
            if not ordered[np.uint64(owners[theirs])]:
                out[row, 29] += cosine
                continue
            density += chance
            if cosine < 1e-3 and swaps > 1:
                continue
            share, ridge, swap, other = one, one, 0, 0
            for i in range(size):
                a, b = np.uint64(mine[i]), np.uint64(sites[theirs, i])
                share *= similarity[a, b, 1]
                ridge *= similarity[a, b, 2]
                kept = similarity[a, b, 0] == one
                by_site[i, 3] += cosine * np.float32(kept)
                swap, other = (swap, other) if kept else (element_of[b] * SLOTS + i, swap)
            for kind, weight in enumerate((cosine, share, ridge)):
                out[row, 5 * kind + min(swaps - 1, 2)] += weight
                out[row, 5 * kind + 3] += weight
                out[row, 5 * kind + 4] = max(out[row, 5 * kind + 4], weight)
                if swaps == 1:
                    by_site[swap % SLOTS, kind] += weight
            if swaps == 1:
                out[row, 27] += 1
                met[swap] = row
            elif swaps == 2:
                doubles[listed, 0], doubles[listed, 1], doubles[listed, 2] = swap, other, cosine
                listed += 1
        out[row, 28], out[row, 30] = listed, density
        for n in range(listed):
            sides = (met[int(doubles[n, 0])] == row) + (met[int(doubles[n, 1])] == row)
            out[row, 31] += sides == 2
            out[row, 32] += doubles[n, 2] * (sides == 2)
            out[row, 33] += doubles[n, 2] * (sides == 1)
        for kind in range(4):
            at = 15 + 3 * kind
            out[row, at + 1] = 1e6 * (size > 1)
            for i in range(size):
                if order[i] == start + size - 1:
                    out[row, at] = by_site[i, kind]
                else:
                    out[row, at + 1] = min(out[row, at + 1], by_site[i, kind])
                    out[row, at + 2] = max(out[row, at + 2], by_site[i, kind])


STUDY = {
    "rarest_element": 0.5,
    "commonest_cation": 0.01,
    "rarest_pair": 0.5,
    "typical_pair": 0.01,
    "least_pair_lift": 0.01,
    "system_compounds": 0.5,
    "system_ordered": 0.5,
    "least_subsystem": 0.5,
    "most_subsystem": 0.5,
    "anion_free_subsystem": 0.5,
    "supersystems": 0.5,
    "similar_systems": 0.01,
    "least_similar_systems": 0.01,
}


@kernel
def study_features(rows: Candidates, known: Evidence, out: Floats) -> None:
    """Count how well the candidate's elements, their pairs and their systems have been studied."""
    elements, _, offsets, _, _ = rows
    buckets, entries, members = known.buckets, known.entries, known.members
    pairs, theirs, alike = known.element_pairs, known.elements, known.element_similarity
    previous = 0
    for row in range(len(out)):
        start, stop, system = offsets[row], offsets[row + 1], 0
        for i in range(start, stop):
            system += _mix(np.int64(elements[i]))
        if system == previous:
            for column in range(out.shape[1]):
                out[row, column] = out[row - 1, column]
            continue
        previous = system
        out[row, 0] = 1e6
        for column in (2, 4, 7, 12):
            out[row, column] = 1e6 * (stop - start > 1)
        for i in range(start, stop):
            a = elements[i]
            out[row, 0] = min(out[row, 0], pairs[a, a])
            for j in range(start, i):
                b = elements[j]
                lift = (pairs[a, b] + 0.5) / (pairs[a, a] * pairs[b, b] / len(theirs) + 0.5)
                out[row, 2] = min(out[row, 2], pairs[a, b])
                out[row, 3] += np.log1p(pairs[a, b]) / ((stop - start) * (stop - start - 1))
                out[row, 4] = min(out[row, 4], lift)
            rest, similar = system - _mix(np.int64(a)), 0.0
            first, last = _find(buckets, entries, NEXT_SYSTEM + rest)
            for place in range(first, last):
                b = theirs[members[place] // SLOTS, members[place] % SLOTS]
                similar += alike[a, b] * (a != b)
            out[row, 11] += similar
            first, last = _find(buckets, entries, SYSTEM + rest)
            if i == stop - 1:
                out[row, 9] = last - first
            else:
                out[row, 1] = max(out[row, 1], pairs[a, a])
                out[row, 7] = min(out[row, 7], last - first)
                out[row, 8] = max(out[row, 8], last - first)
                out[row, 12] = min(out[row, 12], similar)
        for column, kind in ((5, SYSTEM), (6, ORDERED), (10, NEXT_SYSTEM)):
            first, last = _find(buckets, entries, kind + system)
            out[row, column] = last - first


RATIOS = {
    "stoichiometry_count": 0.5,
    "charge_pattern_count": 0.5,
    "merged_stoichiometry": 0.01,
    "rarest_ion": 0.5,
    "rarest_ion_pair": 0.5,
    "least_ion_lift": 0.01,
    "least_anion_ratio": 0.5,
    "most_anion_ratio": 0.5,
    "least_anion_ratio_share": 0.001,
    "most_anion_ratio_share": 0.001,
    "least_cation_ratio_share": 0.001,
    "most_cation_ratio_share": 0.001,
}


@kernel
def ratio_features(rows: Candidates, known: Evidence, own: Floats, out: Floats) -> None:
    """Count how usual the candidate's ions and proportions are. `own` is 1 if it is known."""
    elements, amounts, offsets, species, charges = rows
    buckets, entries, similarity = known.buckets, known.entries, known.similarity
    element_pairs, ion_pairs = known.element_pairs, known.species_pairs
    for row in range(len(out)):
        start, stop, atoms, pattern, charged = offsets[row], offsets[row + 1], 0, 0, 0
        for i in range(start, stop):
            atoms += amounts[i]
        for i in range(start, stop):
            share = _share_key(amounts[i], atoms)
            pattern += share
            charged += _mix(share + charges[i])
        for column, key in ((0, PATTERN + pattern), (1, CHARGED + charged)):
            first, last = _find(buckets, entries, key)
            out[row, column] = max(last - first - own[row], 0)
        for column, least_size in ((3, 1), (4, 2), (5, 2), (6, 2), (8, 2), (10, 3)):
            out[row, column] = 1e6 * (stop - start >= least_size)
        for j in range(start, stop):
            b = species[j]
            out[row, 3] = min(out[row, 3], ion_pairs[b, b])
            for i in range(start, j):
                a = species[i]
                expected = ion_pairs[a, a] * ion_pairs[b, b] / len(known.rows)
                out[row, 4] = min(out[row, 4], ion_pairs[a, b])
                out[row, 5] = min(out[row, 5], (ion_pairs[a, b] + 0.5) / (expected + 0.5))
                key = _ratio_key(
                    np.int64(elements[i]), np.int64(elements[j]), amounts[i], amounts[j]
                )
                first, last = _find(buckets, entries, key)
                count = max(last - first - own[row], 0)
                share = (count + 0.05) / (element_pairs[elements[i], elements[j]] + 5)
                column = 8 if j == stop - 1 else 10
                out[row, column] = min(out[row, column], share)
                out[row, column + 1] = max(out[row, column + 1], share)
                if j == stop - 1:
                    out[row, 6], out[row, 7] = min(out[row, 6], count), max(out[row, 7], count)
                if stop - start > 2 and similarity[a, b, 0] > 0.1:
                    merged = pattern + _share_key(amounts[i] + amounts[j], atoms)
                    merged -= _share_key(amounts[i], atoms) + _share_key(amounts[j], atoms)
                    first, last = _find(buckets, entries, PATTERN + merged)
                    out[row, 2] += (last - first) * similarity[a, b, 0] ** 2


NEIGHBOURS = {
    "ordered_gap": 0.01,
    "disordered_gap": 0.01,
    "doped_forms": 0.01,
    "least_doped_form": 0.01,
    "ordered_derivatives": 0.01,
    "parents": 0.01,
    "tie_lines": 0.01,
}


@kernel
def neighbour_features(rows: Candidates, known: Evidence, itself: Ints, out: Floats) -> None:
    """Look for the candidate in known compounds with one element more, the same, or one fewer.

    Where it is known, `itself` gets its place.
    """
    elements, amounts, offsets, _, _ = rows
    buckets, entries, members = known.buckets, known.entries, known.members
    theirs, ordered, alike = known.fractions, known.ordered, known.element_similarity
    mine, lists = np.empty(128, np.float32), np.empty((128, 2), np.int64)
    for row in range(len(out)):
        start, size, atoms, system = offsets[row], offsets[row + 1] - offsets[row], 0, 0
        for i in range(size):
            atoms += amounts[start + i]
            system += _mix(np.int64(elements[start + i]))
        for i in range(size):
            mine[i] = amounts[start + i] / atoms
        out[row, 0], out[row, 1] = 2, 2
        first, last = _find(buckets, entries, SYSTEM + system)
        for place in range(first, last):
            other, gap = members[place], 0.0
            for i in range(size):
                gap += abs(theirs[other, i] - mine[i])
            if gap > 1e-6:
                column = 0 if ordered[other] else 1
                out[row, column] = min(out[row, column], gap)
            else:
                itself[row] = other
        # A doped form has another element on one of the candidate's sites.
        first, last = _find(buckets, entries, ONE_MORE + system)
        for place in range(first, last):
            other, extra = members[place] // SLOTS, members[place] % SLOTS
            gap, lacking, host = 0.0, 0.0, 0
            for i in range(size):
                lack = mine[i] - theirs[other, i + (i >= extra)]
                gap += abs(lack)
                if lack > lacking:
                    lacking, host = lack, i
            if gap - lacking + abs(lacking - theirs[other, extra]) < 0.015:
                kept = 1 - lacking / mine[host]
                out[row, 4 if ordered[other] else 2] += kept * kept
                out[row, 3] = max(out[row, 3], kept)
        for j in range(size):
            rest = system - _mix(np.int64(elements[start + j]))
            lists[j, 0], lists[j, 1] = _find(buckets, entries, ORDERED + rest)
            for place in range(lists[j, 0], lists[j, 1]):
                p = members[place]  # It lacks element j.
                for i in range(size):
                    # A parent has element i on the sites of both i and j.
                    if i != j and abs(theirs[p, i - (i > j)] - mine[i] - mine[j]) < 1e-6:
                        gap = 0.0
                        for k in range(size):
                            if k != i and k != j:
                                gap += abs(theirs[p, k - (k > j)] - mine[k])
                        out[row, 5] += (gap < 1e-5) * alike[
                            elements[start + i], elements[start + j]
                        ]
                    if i >= j:
                        continue
                    # On a tie line, the candidate is a mixture of p and of a q that lacks i.
                    weight = mine[i] / theirs[p, i]
                    for partner in range(lists[i, 0], lists[i, 1] if weight < 1 else 0):
                        q = members[partner]
                        if abs((1 - weight) * theirs[q, j - 1] - mine[j]) < 1e-6:
                            gap = 0.0
                            for k in range(size):
                                if k != i and k != j:
                                    mixed = weight * theirs[p, k - (k > j)]
                                    mixed += (1 - weight) * theirs[q, k - (k > i)]
                                    gap += abs(mixed - mine[k])
                            out[row, 6] += gap < 1e-5


@kernel
def best_analogues(
    rows: Candidates, known: Evidence, found: Ints, swaps: NDArray[np.int16]
) -> None:
    """Fill `found` with each candidate's closest ordered analogues, as rows of `sites`.

    `swaps` gets the candidate's own species in the same order of sites.
    """
    _, amounts, offsets, species, _ = rows
    sites, owners, similarity = known.sites, known.owners, known.similarity
    order, weights = np.empty(128, np.int64), np.empty(found.shape[1])
    for row in range(len(found)):
        start, size = offsets[row], offsets[row + 1] - offsets[row]
        key = ARRANGED + _arrange(amounts, start, size, order)
        first, stop = _find(known.buckets, known.entries, key)
        for place in range(len(weights)):
            weights[place] = 3e-4
        for place in range(first, stop):
            site_row, weight, changed = known.members[place], 1.0, 0
            for i in range(size):
                a, b = species[order[i]], sites[site_row, i]
                swaps[row, i] = a
                if similarity[a, b, 0] < 1:
                    weight *= 0.5 * np.sqrt(similarity[a, b, 0] * similarity[a, b, 1])
                    changed += 1
            if not 0 < changed <= min(size - 1, 3) or not known.ordered[owners[site_row]]:
                continue
            for j in range(len(weights)):  # Sinks through the list, which stays sorted.
                again = found[row, j] >= 0 and owners[found[row, j]] == owners[site_row]
                if weight > weights[j]:
                    weights[j], weight = weight, weights[j]
                    found[row, j], site_row = site_row, found[row, j]
                if again or site_row < 0:
                    break
