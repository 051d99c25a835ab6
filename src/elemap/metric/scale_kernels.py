"""Kernels for a one-dimensional scale: sorting rows, the vectorised matrix, and sketches.

With positions p, q and cumulative fractions c, d, the optimal plan moves
max(0, min(c[i+1], d[j+1]) - max(c[i], d[j])) from element i to element j. That takes no branch,
so it runs across many columns at once.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elemap.metric.base import Floats, Rows, Window
from elemap.runtime.jit import fast_kernel, kernel

SLICES = 16
TILE_BYTES = 2048  # Of one array of one slot, so that a whole tile stays near the first cache.
RUN_BYTES = 64  # Runs are padded to whole vectors, so that no loop ends in scalar steps.


class Tiles(NamedTuple):
    """Columns in tiles. Within a tile, those with most elements come first.

    The columns that have a j-th element are then a prefix of the tile, stored as one run:
    `runs[j]:runs[j + 1]` of `positions`, `lower` and `upper` (cumulative fractions). Tile `t` owns
    runs `first_runs[t]:first_runs[t + 1]`, and `places[c]` is column `c`'s place in its tile.
    """

    positions: NDArray[Any]
    lower: NDArray[Any]
    upper: NDArray[Any]
    runs: NDArray[np.int64]
    first_runs: NDArray[np.int64]
    places: NDArray[np.uint16]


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
def _aligned_zeros(length: int, like: NDArray[Any]) -> NDArray[Any]:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(length + RUN_BYTES, like.dtype)
    skip = (RUN_BYTES - np.int64(spare.ctypes.data) % RUN_BYTES) // like.itemsize
    return spare[skip : skip + length]


@kernel
def lay_tiles(rows: Rows, positions: NDArray[Any]) -> tuple[Any, ...]:
    """Return the fields of the `Tiles` of `rows`, in the precision of `positions`."""
    width, lanes = TILE_BYTES // positions.itemsize, RUN_BYTES // positions.itemsize
    count, offsets = len(rows.offsets) - 1, rows.offsets
    tiles = (count + width - 1) // width
    longer = np.zeros((tiles, len(positions) + 1), np.int64)  # Columns with more than j elements.
    for column in range(count):
        for j in range(offsets[column + 1] - offsets[column]):
            longer[column // width, j] += 1

    runs, first_runs = np.zeros(longer.size + 1, np.int64), np.zeros(tiles + 1, np.int64)
    run = 0
    for tile in range(tiles):
        for length in longer[tile]:
            if length:
                runs[run + 1] = runs[run] + (length + lanes - 1) // lanes * lanes
                run += 1
        first_runs[tile + 1] = run

    # Padding has no mass, so it adds nothing.
    laid = _aligned_zeros(3 * runs[run], positions).reshape(3, runs[run])
    places = np.empty(count, np.uint16)
    for column in range(count):
        tile, size = column // width, offsets[column + 1] - offsets[column]
        places[column] = place = longer[tile, size]
        longer[tile, size] += 1
        mass = 0.0
        for j in range(size):
            cell = runs[first_runs[tile] + j] + place
            laid[0, cell] = positions[rows.elements[offsets[column] + j]]
            laid[1, cell] = mass
            mass += rows.fractions[offsets[column] + j]
            laid[2, cell] = mass
    return laid[0], laid[1], laid[2], runs, first_runs, places


@fast_kernel
def fill(window: Window, rows: Rows, tiles: Tiles, positions: NDArray[Any], steps: float) -> None:
    """Fill `window` with the distances of `rows` to the tiled columns."""
    real = positions.dtype.type
    zero, width = real(0), TILE_BYTES // positions.itemsize
    sums = _aligned_zeros(width, positions)
    for tile in range(len(tiles.first_runs) - 1):
        start = tile * width
        stop = min(start + width, len(tiles.places))
        for r in range(len(window.origins)):
            first = max(start, window.first_columns[r])
            if first >= stop:
                continue
            for k in range(width):
                sums[k] = zero
            mass = 0.0
            item, end = rows.offsets[window.first_row + r], rows.offsets[window.first_row + r + 1]
            # Two of the row's elements a pass halve the loads and stores. An odd last one is
            # paired with no mass.
            while item < end:
                second = min(item + 1, end - 1)
                p0, p1 = positions[rows.elements[item]], positions[rows.elements[second]]
                c0 = real(mass)
                mass += rows.fractions[item]
                c1 = real(mass)
                mass += rows.fractions[second] * (second - item)
                c2 = real(mass)
                item += 2
                for run in range(tiles.first_runs[tile], tiles.first_runs[tile + 1]):
                    # Unsigned indices need no check for wrapping round, which would not vectorise.
                    at = np.uint64(tiles.runs[run])
                    for j in range(np.uint64(tiles.runs[run + 1]) - at):
                        low, high = tiles.lower[at + j], tiles.upper[at + j]
                        q = tiles.positions[at + j]
                        m0 = max(zero, min(c1, high) - max(c0, low))
                        m1 = max(zero, min(c2, high) - max(c1, low))
                        sums[j] += m0 * abs(p0 - q) + m1 * abs(p1 - q)
            if positions.itemsize == 8:
                for k in range(width):
                    sums[k] = np.rint(sums[k] * steps) / steps
            cell, place = np.uint64(window.origins[r] + first), np.uint64(first)
            for j in range(np.uint64(stop - first)):
                window.cells[cell + j] = sums[tiles.places[place + j]]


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
