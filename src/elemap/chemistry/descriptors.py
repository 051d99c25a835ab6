"""The paper's descriptors: means, standard deviations and covariances of element properties."""

from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from elemap.chemistry.compositions import Compositions, CompositionsLike, as_batch
from elemap.chemistry.properties import check_properties, property_names, property_table
from elemap.runtime.jit import kernel
from elemap.runtime.threads import map_spans

if TYPE_CHECKING:
    import pandas as pd


def descriptor_names() -> list[str]:
    names = property_names()
    return [
        *(f"mean_{name}" for name in names),
        *(f"std_{name}" for name in names),
        *(f"cov_{first}__{second}" for first, second in combinations(names, 2)),
    ]


def describe(compositions: CompositionsLike) -> "pd.DataFrame":
    """Return the 275 descriptors of each composition, in a table indexed by formula.

    They are the 22 means, 22 standard deviations and 231 covariances of the element properties,
    weighted by atomic fraction.

    >>> import elemap as em
    >>> table = em.describe(["NaCl", "Fe2O3"])
    >>> table.shape
    (2, 275)
    >>> table.loc["NaCl", ["mean_atomic_number", "std_atomic_number"]].tolist()
    [14.0, 3.0]
    """
    import pandas as pd

    batch = as_batch(compositions)
    check_properties(batch)
    names, table = descriptor_names(), property_table()
    values = np.empty((len(batch), len(names)))
    elements, fractions, offsets = batch.elements, batch.fractions, batch.offsets

    def fill(start: int, stop: int) -> None:
        _moments(elements, fractions, offsets[start : stop + 1], table, values[start:stop])

    map_spans(fill, len(batch), 8192)
    return pd.DataFrame(values, pd.Index(batch.formulas, name="formula"), names, copy=False)


def descriptor_matrix(batch: Compositions, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Return the descriptors as a plain array, computed on the calling thread."""
    width = len(property_names())
    values = np.empty((len(batch), width * (width + 3) // 2), dtype)
    _moments(batch.elements, batch.fractions, batch.offsets, property_table(), values)
    return values


@kernel
def _moments(
    elements: NDArray[np.uint8],
    fractions: NDArray[np.float64],
    offsets: NDArray[np.int64],
    table: NDArray[np.float64],
    out: NDArray[Any],
) -> None:
    width = table.shape[1]
    mean = np.empty(width)
    # Padded to a whole number of vectors, so that the innermost loop has no scalar tail.
    padded = (width + 7) // 8 * 8
    offset = np.zeros(padded)
    products = np.empty((width, padded))
    for row in range(len(out)):
        # Working from the first element keeps a property that all elements share exact.
        origin = elements[offsets[row]]
        for p in range(width):
            mean[p] = table[origin, p]
            for q in range(padded):
                products[p, q] = 0.0
        for item in range(offsets[row] + 1, offsets[row + 1]):
            for p in range(width):
                mean[p] += fractions[item] * (table[elements[item], p] - table[origin, p])
        for item in range(offsets[row], offsets[row + 1]):
            for p in range(width):
                offset[p] = table[elements[item], p] - mean[p]
            for p in range(width):
                weight = fractions[item] * offset[p]
                for q in range(padded):
                    products[p, q] += weight * offset[q]
        column = 2 * width
        for p in range(width):
            out[row, p] = mean[p]
            out[row, width + p] = np.sqrt(products[p, p])
            for q in range(p + 1, width):
                out[row, column] = products[p, q]
                column += 1
