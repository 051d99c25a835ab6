"""The paper's descriptors: means, standard deviations and covariances of element properties."""

from itertools import combinations
from math import comb
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from elemap.chemistry.compositions import Compositions, CompositionsLike, as_batch
from elemap.chemistry.elements import CODES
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


def descriptor_matrix(
    batch: Compositions, dtype: DTypeLike = np.float32, covariances: bool = True
) -> NDArray[Any]:
    """Return the descriptors as a plain array, computed on the calling thread."""
    width = len(property_names())
    values = np.empty((len(batch), 2 * width + covariances * comb(width, 2)), dtype)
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
    mean, offset = np.empty(width), np.empty((CODES, width))
    products = np.empty(width)
    for row in range(len(out)):
        start, size = offsets[row], offsets[row + 1] - offsets[row]
        # Working from the first element keeps a property that all elements share exact.
        origin = table[elements[start]]
        for p in range(width):
            mean[p], products[p] = origin[p], 0.0
        for item in range(start + 1, start + size):
            values, fraction = table[elements[item]], fractions[item]
            for p in range(width):
                mean[p] += fraction * (values[p] - origin[p])
        for i in range(size):
            values, fraction = table[elements[start + i]], fractions[start + i]
            for p in range(width):
                offset[i, p] = values[p] - mean[p]
                products[p] += fraction * offset[i, p] * offset[i, p]
        for p in range(width):
            out[row, p], out[row, width + p] = mean[p], np.sqrt(products[p])
        column = 2 * width
        for p in range(width - 1 if out.shape[1] > column else 0):
            for q in range(width):
                products[q] = 0.0
            for i in range(size):
                weight = fractions[start + i] * offset[i, p]
                for q in range(width):
                    products[q] += weight * offset[i, q]
            for q in range(p + 1, width):
                out[row, column] = products[q]
                column += 1
