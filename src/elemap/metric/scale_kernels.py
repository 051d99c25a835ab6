"""Kernels that prepare rows for a one-dimensional scale: sorting them, and their sketches."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from elemap.metric.base import Floats, Rows
from elemap.runtime.jit import kernel

SLICES = 16


@kernel
def sort_rows(rows: Rows, positions: Floats) -> tuple[Any, ...]:
    """Return the fields of `rows` with each row in scale order."""
    elements, fractions = np.empty_like(rows.elements), np.empty_like(rows.fractions)
    for row in range(len(rows.offsets) - 1):
        start = rows.offsets[row]
        for item in range(start, rows.offsets[row + 1]):
            element, place = rows.elements[item], item
            while place > start and positions[elements[place - 1]] > positions[element]:
                elements[place], fractions[place] = elements[place - 1], fractions[place - 1]
                place -= 1
            elements[place], fractions[place] = element, rows.fractions[item]
    return elements, fractions, rows.offsets


@kernel
def slice_integrals(rows: Rows, positions: Floats) -> NDArray[np.float32]:
    """Integrate each row's quantile function over equal slices of mass.

    The distance is the integral of the absolute difference of two quantile functions, so the L1
    distance of these integrals never exceeds it.
    """
    sketches = np.empty((len(rows.offsets) - 1, SLICES), np.float32)
    for row in range(len(sketches)):
        item, last = rows.offsets[row], rows.offsets[row + 1] - 1
        left = rows.fractions[item]
        for piece in range(SLICES):
            wanted, total = 1 / SLICES, 0.0
            while left < wanted and item < last:
                total += left * positions[rows.elements[item]]
                wanted -= left
                item += 1
                left = rows.fractions[item]
            left -= wanted
            sketches[row, piece] = total + wanted * positions[rows.elements[item]]
    return sketches
