"""Kernels over the mean of a composition's element vectors."""

import numpy as np
from numpy.typing import NDArray

from elemap.metric.base import Floats, Rows, Window
from elemap.runtime.jit import fast_kernel, kernel

TILE = 128


@kernel
def _mean(rows: Rows, row: int, vectors: Floats, mean: Floats) -> None:
    for axis in range(len(mean)):
        mean[axis] = 0.0
    for item in range(rows.offsets[row], rows.offsets[row + 1]):
        element, fraction = rows.elements[item], rows.fractions[item]
        for axis in range(len(mean)):
            mean[axis] += fraction * vectors[element, axis]


@kernel
def mean_vectors(rows: Rows, vectors: Floats) -> NDArray[np.float32]:
    """Return each row's mean vector."""
    means = np.empty((len(rows.offsets) - 1, vectors.shape[1]), np.float32)
    mean = np.empty(vectors.shape[1])
    for row in range(len(means)):
        _mean(rows, row, vectors, mean)
        for axis in range(len(mean)):
            means[row, axis] = mean[axis]
    return means


@kernel
def lay_vectors(rows: Rows, vectors: Floats) -> Floats:
    """Return the mean vectors indexed by tile, axis and place in the tile."""
    count = len(rows.offsets) - 1
    tiles = np.zeros(((count + TILE - 1) // TILE, vectors.shape[1], TILE))
    mean = np.empty(vectors.shape[1])
    for row in range(count):
        _mean(rows, row, vectors, mean)
        for axis in range(len(mean)):
            tiles[row // TILE, axis, row % TILE] = mean[axis]
    return tiles


@fast_kernel
def fill_euclidean(
    window: Window, rows: Rows, tiles: Floats, columns: int, vectors: Floats, steps: float
) -> None:
    """Fill `window` with the distances of `rows` to the tiled columns.

    Summing squared differences, unlike the quicker route through dot products, keeps small
    distances exact.
    """
    means = np.empty((len(window.origins), vectors.shape[1]))
    for r in range(len(means)):
        _mean(rows, window.first_row + r, vectors, means[r])
    sums = np.empty(TILE)
    for tile in range(len(tiles)):
        start, stop = tile * TILE, min(tile * TILE + TILE, columns)
        for r in range(len(means)):
            if window.first_columns[r] >= stop:
                continue
            for k in range(TILE):
                sums[k] = 0.0
            for axis in range(tiles.shape[1]):
                value = means[r, axis]
                for k in range(tiles.shape[2]):
                    sums[k] += (tiles[tile, axis, k] - value) ** 2
            for k in range(TILE):
                sums[k] = np.rint(np.sqrt(sums[k]) * steps) / steps
            for column in range(max(start, window.first_columns[r]), stop):
                window.cells[window.origins[r] + column] = sums[column - start]
