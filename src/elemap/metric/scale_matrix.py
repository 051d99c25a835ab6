"""The distance matrix on a one-dimensional scale, in time that is linear in a row's elements.

With cumulative fractions A(x) of a column and B(x) of a row, the distance is
2 ∫ max(0, B - A) - ∫ (B - A). Between two of the row's elements, at q and r, B is a constant
*height* d, and is above A up to the point x where A reaches d. With I the integral of A, that
*step* adds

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
from elemap.chemistry.identity import Keys, composition_keys, locate
from elemap.metric.base import Floats, Rows, Window
from elemap.runtime.jit import inner_kernel, kernel
from elemap.runtime.prefetch import prefetch
from elemap.runtime.threads import spans

Ints = NDArray[np.int64]
Kinds = NDArray[np.int32]

# The columns of a tile and the rows of a block, whose sums and tables stay in the second cache.
WIDTH, HEIGHT = 384, 96
AHEAD = 2  # How many steps before a row's last one its output is fetched.


class Steps(NamedTuple):
    """The step up to each element of some rows, by rising height within each tile or block.

    A *level* is a place among the scale's distinct positions. A row's first step has height 0.
    """

    offsets: Ints
    means: Floats  # The mean position of each row.
    rows: Ints
    ranks: NDArray[np.uint8]  # How many steps of the row come before it.
    lasts: NDArray[np.bool_]
    lows: NDArray[np.uint8]
    highs: NDArray[np.uint8]
    heights: Floats
    masses: Floats
    areas: Floats  # I at the step's end.


class Tables(NamedTuple):
    """Rows as long as a tile."""

    integrals: NDArray[Any]  # I at each level, and then half of each column's mean position.
    sums: NDArray[Any]  # Of each row of a block, so far.
    crossings: NDArray[Any]  # x, and I(x).
    masses: Floats  # Room to work in, which is left as zeros.


def scale_filler(
    a: Rows, b: Rows, positions: Floats, steps: float, dtype: np.dtype[Any]
) -> Callable[[Window], None]:
    """Return a function that fills a window with the distances of `a` to `b`."""
    places = np.unique(positions[~np.isnan(positions)])
    level_of = places.searchsorted(positions).astype(np.uint8)

    def sorted_steps(batch: Rows, first: int, count: int, group: int) -> Steps:
        found = Steps(*_steps(batch, first, count, positions, level_of))
        order = np.empty(len(found.rows), np.int64)
        for start, stop in found.offsets[np.array(spans(count, group))].tolist():
            order[start:stop] = found.heights[start:stop].argsort() + start
        return Steps._make([*found[:2], *(field[order] for field in found[2:])])

    columns = sorted_steps(b, 0, len(b.offsets) - 1, WIDTH)
    # Float32 is too coarse to round equal compositions to 0, so there they are told by their keys.
    kinds = None if dtype == np.float64 else _kinds(a, b)

    def fill(window: Window) -> None:
        rows = sorted_steps(a, window.first_row, len(window.origins), HEIGHT)
        depth = len(places)
        tables = Tables(*map(_zeros, (depth + 1, HEIGHT, 2, depth + 2), (*[dtype] * 3, np.float64)))
        _fill(window, rows, columns, places, tables, steps, kinds)

    return fill


def _kinds(a: Rows, b: Rows) -> tuple[Kinds, Kinds]:
    """Number the rows and columns, alike only where their compositions are."""
    ours = _keys(a)
    theirs = ours if b is a else _keys(b)
    fewer = min(ours, theirs, key=len)
    rows = locate(ours, fewer).astype(np.int32)
    # Only the longer side can have any that were not found.
    return rows, rows if b is a else locate(theirs, fewer).astype(np.int32)


def _keys(rows: Rows) -> Keys:
    return composition_keys(Compositions.from_arrays(*rows))


def _zeros(depth: int, dtype: Any) -> NDArray[Any]:
    """Return rows of a tile that start on a cache line, so that no vector straddles two."""
    spare = np.zeros((depth + 1) * WIDTH, dtype)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][: depth * WIDTH].reshape(depth, WIDTH)


@kernel
def _steps(
    batch: Rows, first: int, count: int, positions: Floats, level_of: NDArray[np.uint8]
) -> tuple[Any, ...]:
    total = batch.offsets[first + count] - batch.offsets[first]
    offsets, means = np.empty(count + 1, np.int64), np.empty(count)
    rows, ranks, lasts = (
        np.empty(total, np.int64),
        np.empty(total, np.uint8),
        np.empty(total, np.bool_),
    )
    lows, highs = np.empty(total, np.uint8), np.empty(total, np.uint8)
    heights, masses, areas = np.empty(total), np.empty(total), np.empty(total)
    offsets[0] = step = 0
    for row in range(count):
        start, stop = batch.offsets[first + row], batch.offsets[first + row + 1]
        height = moment = 0.0
        for item in range(start, stop):
            element, mass = batch.elements[item], batch.fractions[item]
            rows[step], ranks[step], lasts[step] = row, item - start, item == stop - 1
            lows[step] = level_of[batch.elements[max(start, item - 1)]]
            highs[step], heights[step], masses[step] = level_of[element], height, mass
            areas[step] = height * positions[element] - moment
            # However small a dopant is, the height must rise, or sorting could swap two steps.
            height += max(mass, 2.3e-16)
            moment, step = moment + mass * positions[element], step + 1
        offsets[row + 1], means[row] = step, moment
    return offsets, means, rows, ranks, lasts, lows, highs, heights, masses, areas


@inner_kernel
def _tabulate(b: Steps, start: int, stop: int, places: Floats, tables: Tables) -> None:
    integrals, masses, depth = tables.integrals, tables.masses, len(places)
    for step in range(b.offsets[start], b.offsets[stop]):
        masses[b.highs[step], b.rows[step] - start] += b.masses[step]
    # I(x) is x times the mass below x, less that mass's moment. The whole moment is the mean.
    for level in range(depth):
        place = places[level]
        for k in range(WIDTH):
            here, mass, moment = masses[level, k], masses[depth, k], masses[depth + 1, k]
            integrals[level, k], masses[level, k] = mass * place - moment, 0.0
            masses[depth, k], masses[depth + 1, k] = mass + here, moment + here * place
    for k in range(WIDTH):
        integrals[depth, k] = masses[depth + 1, k] / 2
        masses[depth, k] = masses[depth + 1, k] = 0.0


@inner_kernel
def _step(tables: Tables, k: int, low: int, high: int, q: float, r: float, d: float) -> Any:
    below, above = tables.integrals[low, k], tables.integrals[high, k]
    x, area = tables.crossings[0, k], tables.crossings[1, k]
    return d * (min(max(x, q), r) - q) - (min(max(area, below), above) - below)


# Sums keep their order, so that a pair's distance does not depend on where it stands.
@partial(kernel, fastmath={"nnan", "nsz", "contract"})
def _fill(
    window: Window,
    a: Steps,
    b: Steps,
    places: Floats,
    tables: Tables,
    steps: float,
    kinds: tuple[Kinds, Kinds] | None,
) -> None:
    cells, count, columns = window.cells, len(window.origins), len(b.means)
    integrals, sums, crossings, _ = tables
    real, halves = cells.dtype.type, np.uint64(len(places))
    for start in range(window.first_columns[0] // WIDTH * WIDTH, columns, WIDTH):
        stop = min(start + WIDTH, columns)
        width = np.uint64(stop - start)  # Signed indices would not vectorise.
        _tabulate(b, start, stop, places, tables)
        for top in range(0, count, HEIGHT):
            if window.first_columns[top] >= stop:
                break
            passed, last = b.offsets[start], b.offsets[stop]
            for s in range(a.offsets[top], a.offsets[min(top + HEIGHT, count)]):
                row, rank, closes = a.rows[s], a.ranks[s], a.lasts[s]
                if not (rank or closes):
                    continue
                while passed < last and b.heights[passed] <= a.heights[s]:
                    lane = b.rows[passed] - start
                    crossings[0, lane], crossings[1, lane] = (
                        places[b.highs[passed]],
                        b.areas[passed],
                    )
                    passed += 1
                if s + AHEAD < len(a.rows) and a.lasts[s + AHEAD]:
                    coming = window.origins[a.rows[s + AHEAD]]
                    for column in range(start, stop, 64 // cells.itemsize):
                        prefetch(cells, coming + column)
                own, low, high = np.uint64(row - top), a.lows[s], a.highs[s]
                q, r, d = real(places[low]), real(places[high]), real(a.heights[s])
                if rank > 1 and not closes:
                    for k in range(width):
                        sums[own, k] += _step(tables, k, low, high, q, r, d)
                    continue
                if not closes:
                    for k in range(width):
                        sums[own, k] = integrals[halves, k] + _step(tables, k, low, high, q, r, d)
                    continue
                # Past the row's last element d is 1, and that step is I there, plus `term`.
                term, cell = real(a.means[row] - 2 * places[high]), window.origins[row] + start
                so_far = sums[own] if rank > 1 else integrals[halves]
                kind = np.int32(0) if kinds is None else kinds[0][window.first_row + row]
                for k in range(np.uint64(max(0, window.first_columns[row] - start)), width):
                    total = so_far[k] + _step(tables, k, low, high, q, r, d)
                    distance = abs(real(2) * (total + integrals[high, k]) + term)
                    if kinds is None:
                        cells[np.uint64(cell) + k] = np.rint(distance * steps) / steps
                    else:
                        equal = kinds[1][np.uint64(start) + k] == kind
                        cells[np.uint64(cell) + k] = real(0) if equal else distance
