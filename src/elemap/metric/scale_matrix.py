"""The distance matrix on a one-dimensional scale, in time that is linear in a row's elements.

With cumulative fractions A(x) of a column and B(x) of a row, the distance is
2 ∫ max(0, B - A) - ∫ (B - A). Between two of the row's elements, at q and r, B is a constant d,
and is above A up to the point x where A reaches d. With I the integral of A, that *step* adds

    d (clamp(x, q, r) - q) - (clamp(I(x), I(q), I(r)) - I(q)).

That takes no branch, so it runs across a tile of columns at once. I(q) and I(r) come from a table.
Steps are taken in rising order of d, so a column's x moves only when d passes one of its own steps.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.identity import Keys, composition_keys
from elemap.metric.base import Floats, Rows, Window
from elemap.runtime.jit import inner_kernel, kernel
from elemap.runtime.threads import spans

Ints = NDArray[np.int64]
# The columns of a tile and the rows of a block, whose sums and tables stay in the second cache.
WIDTH, HEIGHT = 384, 96


class Steps(NamedTuple):
    """The steps of a batch, in rising order of `heights` within each tile or block.

    A step leads up to item `items[s]` of the batch, in row `rows[s]`. Row `r` has
    `offsets[r] - r` steps before it. `areas` is I at the item's position.
    """

    heights: Floats
    areas: Floats
    items: Ints
    rows: Ints


class Levels(NamedTuple):
    """Each element's position, the distinct positions in order, and its place among those."""

    positions: Floats
    levels: Floats
    level_of: Ints


def _sorted_steps(rows: Rows, positions: Floats, first: int, count: int, group: int) -> Steps:
    """Return the steps of `count` rows from `first` on, sorted within each `group` of rows."""
    steps = Steps(*_steps(rows, positions, first, count))
    order = np.empty(len(steps.rows), np.int64)
    before = rows.offsets[first : first + count + 1] - rows.offsets[first] - np.arange(count + 1)
    for start, stop in before[np.array(spans(count, group), np.int64).reshape(-1, 2)].tolist():
        order[start:stop] = steps.heights[start:stop].argsort() + start
    return Steps._make(field[order] for field in steps)


@kernel
def _steps(
    rows: Rows, positions: Floats, first: int, count: int
) -> tuple[Floats, Floats, Ints, Ints]:
    total = rows.offsets[first + count] - rows.offsets[first] - count
    heights, areas = np.empty(total), np.empty(total)
    items, owners = np.empty(total, np.int64), np.empty(total, np.int64)
    step = 0
    for row in range(first, first + count):
        height = area = 0.0
        for item in range(rows.offsets[row] + 1, rows.offsets[row + 1]):
            height += rows.fractions[item - 1]
            area += height * (positions[rows.elements[item]] - positions[rows.elements[item - 1]])
            heights[step], areas[step], items[step], owners[step] = height, area, item, row - first
            step += 1
    return heights, areas, items, owners


def scale_filler(
    a: Rows, b: Rows, positions: Floats, steps: float, dtype: np.dtype[Any]
) -> Callable[[Window], None]:
    """Return a function that fills a window with the distances of `a` to `b`."""
    levels = np.unique(positions[~np.isnan(positions)])
    scale = Levels(positions, levels, levels.searchsorted(positions))
    b_steps = _sorted_steps(b, positions, 0, len(b.offsets) - 1, WIDTH)
    # Float32 is too coarse to round equal compositions to 0, so there they are told by their keys.
    keys = None if dtype == np.float64 else (_keys(a), _keys(b))

    def fill(window: Window) -> None:
        a_steps = _sorted_steps(a, positions, window.first_row, len(window.origins), HEIGHT)
        _fill(window, a, a_steps, b, b_steps, scale, steps, keys)

    return fill


def _keys(rows: Rows) -> Keys:
    return composition_keys(Compositions.from_arrays(*rows))


@kernel
def _aligned_zeros(height: int, like: NDArray[Any]) -> NDArray[Any]:
    """Return rows of a tile that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(height * WIDTH + 16, like.dtype)
    skip = (64 - np.int64(spare.ctypes.data) % 64) // like.itemsize
    return spare[skip : skip + height * WIDTH].reshape(height, WIDTH)


@inner_kernel
def _tabulate(
    b: Rows,
    start: int,
    stop: int,
    scale: Levels,
    integrals: NDArray[Any],
    masses: Floats,
    moments: Floats,
) -> None:
    """Write I at each level for a tile of columns, and their mean position in the last row.

    `masses` and `moments` are room to work in, which is left as zeros.
    """
    width, spare = np.uint64(stop - start), len(scale.levels)
    for column in range(start, stop):
        for item in range(b.offsets[column], b.offsets[column + 1]):
            level, mass = scale.level_of[b.elements[item]], b.fractions[item]
            masses[level, column - start] += mass
            moments[level, column - start] += mass * scale.positions[b.elements[item]]
    # I(x) is x times the mass up to x, less that mass's moment. The whole moment is the mean.
    for level in range(spare):
        position = scale.levels[level]
        for k in range(width):
            mass, moment = (
                masses[spare, k] + masses[level, k],
                moments[spare, k] + moments[level, k],
            )
            integrals[level, k] = mass * position - moment
            masses[spare, k], moments[spare, k] = mass, moment
            masses[level, k] = moments[level, k] = 0.0
    for k in range(width):
        integrals[spare, k] = moments[spare, k]
        masses[spare, k] = moments[spare, k] = 0.0


@kernel
def _row_terms(a: Rows, first: int, count: int, positions: Floats) -> Floats:
    """Return what depends on a row alone: its mean position, less twice its last one."""
    terms = np.zeros(count)
    for r in range(count):
        start, stop = a.offsets[first + r], a.offsets[first + r + 1]
        for item in range(start, stop):
            terms[r] += a.fractions[item] * positions[a.elements[item]]
        terms[r] -= 2 * positions[a.elements[stop - 1]]
    return terms


# Sums keep their order, so that a pair's distance does not depend on where it stands.
@partial(kernel, fastmath={"nnan", "nsz", "contract"})
def _fill(
    window: Window,
    a: Rows,
    a_steps: Steps,
    b: Rows,
    b_steps: Steps,
    scale: Levels,
    steps: float,
    keys: tuple[Keys, Keys] | None,
) -> None:
    positions, levels, level_of = scale
    count, columns, first = len(window.origins), len(b.offsets) - 1, window.first_row
    cells, real, depth = window.cells, window.cells.dtype.type, len(levels) + 1
    masses, moments = _aligned_zeros(depth, positions), _aligned_zeros(depth, positions)
    integrals, crossing = _aligned_zeros(depth, cells), _aligned_zeros(3, cells)
    sums = _aligned_zeros(min(HEIGHT, count), cells)
    starts, xs, areas, means = crossing[0], crossing[1], crossing[2], integrals[len(levels)]
    terms = _row_terms(a, first, count, positions)
    steps_before = a.offsets[first : first + count + 1] - a.offsets[first] - np.arange(count + 1)

    for start in range(window.first_columns[0] // WIDTH * WIDTH, columns, WIDTH):
        stop = min(start + WIDTH, columns)
        width = np.uint64(stop - start)  # Signed indices would not vectorise.
        _tabulate(b, start, stop, scale, integrals, masses, moments)
        for column in range(start, stop):
            starts[column - start] = positions[b.elements[b.offsets[column]]]
        for top in range(0, count, HEIGHT):
            if window.first_columns[top] >= stop:
                break
            bottom = min(top + HEIGHT, count)
            for k in range(width):
                xs[k], areas[k] = starts[k], 0.0
            passed, last = b.offsets[start] - start, b.offsets[stop] - stop
            for s in range(steps_before[top], steps_before[bottom]):
                d, row = a_steps.heights[s], np.uint64(a_steps.rows[s] - top)
                while passed < last and b_steps.heights[passed] < d:
                    lane = b_steps.rows[passed] - start
                    # Two steps of one column may tie in height, and so come in either order.
                    xs[lane] = max(xs[lane], positions[b.elements[b_steps.items[passed]]])
                    areas[lane] = max(areas[lane], b_steps.areas[passed])
                    passed += 1
                low = np.uint64(level_of[a.elements[a_steps.items[s] - 1]])
                high = np.uint64(level_of[a.elements[a_steps.items[s]]])
                left, right, height = real(levels[low]), real(levels[high]), real(d)
                for k in range(width):
                    below = integrals[low, k]
                    area = min(max(areas[k], below), integrals[high, k])
                    sums[row, k] += height * (min(max(xs[k], left), right) - left) - (area - below)
            for r in range(top, bottom):
                # Past the row's last element d is 1, and that step is I there, plus the means.
                final = np.uint64(level_of[a.elements[a.offsets[first + r + 1] - 1]])
                skipped = np.uint64(min(max(start, window.first_columns[r]), stop) - start)
                row, cell, term = (
                    np.uint64(r - top),
                    np.uint64(window.origins[r] + start),
                    real(terms[r]),
                )
                key = np.uint64(0) if keys is None else keys[0][first + r]
                for k in range(skipped):
                    sums[row, k] = 0.0
                for k in range(skipped, width):
                    distance = abs(
                        real(2) * (sums[row, k] + integrals[final, k]) + (means[k] + term)
                    )
                    if keys is None:
                        cells[cell + k] = np.rint(distance * steps) / steps
                    else:
                        equal = keys[1][np.uint64(start) + k] == key
                        cells[cell + k] = real(0) if equal else distance
                    sums[row, k] = 0.0
