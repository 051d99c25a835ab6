"""Decides which compositions are the same, through 64-bit keys that sort and join quickly.

Two different compositions share a key with probability 5e-20.
"""

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions, offsets_of

Keys = NDArray[np.uint64]


def scramble(values: Keys) -> Keys:
    """Return a well-mixed one-to-one function of `values` (the SplitMix64 finaliser)."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def composition_keys(batch: Compositions) -> Keys:
    """Return keys that are equal where elements and proportions are: Fe2O3, O6Fe4, Fe0.4O0.6."""
    # Keeping 30 bits of each fraction forgives floating-point error, and still tells apart
    # dopants of any size.
    rounded = (batch.fractions.view(np.uint64) + np.uint64(1 << 21)) >> np.uint64(22)
    return batch.row_sums(scramble(rounded << np.uint64(8) | batch.elements))


def bitwise_keys(batch: Compositions) -> Keys:
    """Return keys that are equal only where the fractions are, to the last bit."""
    return batch.row_sums(scramble(scramble(batch.fractions.view(np.uint64)) + batch.elements))


def system_keys(batch: Compositions) -> Keys:
    """Return keys that are equal where the set of elements is."""
    return batch.row_sums(scramble(batch.elements.astype(np.uint64)))


def distinct(keys: Keys) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the first row with each key, in row order, and every row's place in that list."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    return first[order], place[inverse]


def locate(keys: Keys, among: Keys) -> NDArray[np.int64]:
    """Return the first row of `among` that holds each key, or -1."""
    if not len(among):
        return np.full(len(keys), -1)
    order = np.argsort(among, kind="stable")
    rows = order[np.searchsorted(among[order], keys).clip(max=len(among) - 1)]
    return np.where(among[rows] == keys, rows, -1)


def members_of(groups: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the rows of each group, numbered from 0, joined in order, and the groups' offsets."""
    return np.argsort(groups, kind="stable"), offsets_of(np.bincount(groups))
