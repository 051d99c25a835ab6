"""Finds refined forms: Li19.984Ge2P4S24, from a structure refinement, is Li10GeP2S12."""

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.elements import CODES
from elemap.chemistry.identity import system_keys
from elemap.metric.base import Rows
from elemap.runtime.jit import kernel

TOLERANCE = 0.01
Ints = NDArray[np.int64]


class RefinedForms:
    """Looks compositions up among `known` ones, preferring the first `preferred` of those."""

    def __init__(self, known: Compositions, preferred: int) -> None:
        keys = system_keys(known)
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]
        self._known = Rows(known.elements, known.fractions, known.offsets)
        self._preferred = preferred

    def locate(self, batch: Compositions) -> Ints:
        """Return the closest row with the same elements and every fraction within 1%, or -1."""
        keys = system_keys(batch)
        return _closest(
            Rows(batch.elements, batch.fractions, batch.offsets),
            self._known,
            self._order,
            np.searchsorted(self._keys, keys, "left"),
            np.searchsorted(self._keys, keys, "right"),
            self._preferred,
            np.empty(CODES),
        )


@kernel
def _closest(
    batch: Rows,
    known: Rows,
    order: Ints,
    starts: Ints,
    stops: Ints,
    preferred: int,
    wanted: NDArray[np.float64],
) -> Ints:
    found = np.full(len(starts), -1)
    for query in range(len(found)):
        for item in range(batch.offsets[query], batch.offsets[query + 1]):
            wanted[batch.elements[item]] = batch.fractions[item]
        least = TOLERANCE + 1e-12
        for row in order[starts[query] : stops[query]]:
            if 0 <= found[query] < preferred <= row:
                break
            deviation = 0.0
            for item in range(known.offsets[row], known.offsets[row + 1]):
                ratio = known.fractions[item] / wanted[known.elements[item]]
                deviation = max(deviation, abs(ratio - 1))
            if deviation < least:
                found[query], least = row, deviation
    return found
