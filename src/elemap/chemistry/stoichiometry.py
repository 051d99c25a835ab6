"""Writes compositions in smallest whole numbers, with the most electronegative element last."""

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions, offsets_of
from elemap.chemistry.properties import electronegativity_ranks
from elemap.runtime.jit import kernel


def reduced(batch: Compositions, tolerance: float = 1e-9) -> Compositions:
    """Return `batch` in smallest whole numbers, its elements in order of electronegativity.

    Where a row's amounts are not whole, each may move by the relative `tolerance`.

    >>> import elemap as em
    >>> reduced(em.Compositions(["O6Fe4", "Li19.984Ge2P4S24"]), 0.005).formulas.tolist()
    ['Fe2O3', 'Li10GeP2S12']
    """
    elements, amounts = batch.elements.copy(), batch.amounts.copy()
    _reduce(elements, amounts, batch.offsets, electronegativity_ranks(), tolerance)
    return Compositions.from_arrays(elements, amounts, batch.offsets)


def parents(batch: Compositions) -> Compositions:
    """Return the undoped form of each formula: its amounts rounded so that their sum is kept.

    A formula that this would leave with fewer than two elements stays as it is.

    >>> import elemap as em
    >>> parents(em.Compositions(["La1.85Sr0.15CuO4", "Fe0.7Ni0.3"])).formulas.tolist()
    ['La2CuO4', 'Fe0.7Ni0.3']
    """
    rows = np.repeat(np.arange(len(batch)), batch.sizes)
    rest, amounts = np.modf(batch.amounts)
    # The largest remainders of each row are rounded up.
    order = np.lexsort((-rest, rows))
    amounts[order] += (
        np.arange(len(rows)) - batch.offsets[rows] < np.rint(batch.row_sums(rest))[rows]
    )
    amounts = np.where((batch.row_sums(np.sign(amounts)) > 1)[rows], amounts, batch.amounts)
    kept = amounts > 0
    return Compositions.from_arrays(
        batch.elements[kept], amounts[kept], offsets_of(kept)[batch.offsets]
    )


@kernel
def _reduce(
    elements: NDArray[np.uint8],
    amounts: NDArray[np.float64],
    offsets: NDArray[np.int64],
    ranks: NDArray[np.int64],
    tolerance: float,
) -> None:
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        least, whole = amounts[start], True
        for i in range(start, stop):
            least = min(least, amounts[i])
            whole &= amounts[i] == np.rint(amounts[i])
            j = i
            while j > start and ranks[elements[j]] < ranks[elements[j - 1]]:
                elements[j], elements[j - 1] = elements[j - 1], elements[j]
                amounts[j], amounts[j - 1] = amounts[j - 1], amounts[j]
                j -= 1
        allowed = 1e-12 if whole else tolerance
        scarcest, fits = 0, False
        while not fits and scarcest < 10_000:
            scarcest += 1
            fits = True
            for i in range(start, stop):
                count = amounts[i] / least * scarcest
                fits &= abs(count - np.rint(count)) <= allowed * count
        for i in range(start, stop):
            amounts[i] = min(np.rint(amounts[i] / least * scarcest), 1e9)
