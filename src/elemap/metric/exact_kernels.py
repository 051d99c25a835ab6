"""The exact distance of one pair under each kind of metric, and the loops that call it.

Of `positions`, `costs` and `vectors`, two are always None, and Numba compiles only the branch
that is left.
"""

import numpy as np
from numpy.typing import NDArray

from elemap.metric.base import Floats, Rows, Window
from elemap.metric.tree import Sketches, Tree
from elemap.runtime.jit import inner_kernel, kernel

Ints = NDArray[np.int64]

# Rows of the solver's work arrays, below one row of flows for each source.
SIDE = 128
SUPPLY, DEMAND, SOURCE_PRICE, TARGET_PRICE, SOURCE_PATH, TARGET_PATH = range(SIDE, SIDE + 6)
SOURCE_FROM, TARGET_FROM, SETTLED = range(3)
BLOCK = 16  # Sketch widths are multiples of this.
UNFILLED = 2**62


@kernel
def _work_arrays() -> tuple[Floats, Ints]:
    # An odd row length keeps the rows from competing for the same cache sets.
    return np.empty((SIDE + 6, SIDE + 9)), np.empty((3, SIDE + 9), np.int64)


@inner_kernel
def _along_scale(a: Rows, row: int, b: Rows, column: int, positions: Floats) -> float:
    """Sum the overlaps of all pairs of elements, which beats a merge by having no branches."""
    total = low = 0.0
    for j in range(np.uint64(b.offsets[column]), np.uint64(b.offsets[column + 1])):
        high, q, start = low + b.fractions[j], positions[b.elements[j]], 0.0
        for i in range(np.uint64(a.offsets[row]), np.uint64(a.offsets[row + 1])):
            stop = start + a.fractions[i]
            total += max(0.0, min(stop, high) - max(start, low)) * abs(positions[a.elements[i]] - q)
            start = stop
        low = high
    return total


@inner_kernel
def _between_means(a: Rows, row: int, b: Rows, column: int, vectors: Floats) -> float:
    total = 0.0
    for axis in range(vectors.shape[1]):
        gap = 0.0
        for i in range(a.offsets[row], a.offsets[row + 1]):
            gap += a.fractions[i] * vectors[a.elements[i], axis]
        for j in range(b.offsets[column], b.offsets[column + 1]):
            gap -= b.fractions[j] * vectors[b.elements[j], axis]
        total += gap * gap
    return float(np.sqrt(total))


@inner_kernel
def _transport(
    a: Rows, row: int, b: Rows, column: int, costs: Floats, limit: float, work: Floats, links: Ints
) -> float:
    """Solve by successive shortest paths, leaving the plan in `work[source, target]`.

    Prices keep every reduced cost non-negative, so each path is found by Dijkstra's method and
    degenerate or tied problems cannot cycle. The cost only grows from a valid lower bound, so
    the solver returns early, with a value above `limit`, once the answer must exceed that.
    """
    i0, j0 = a.offsets[row], b.offsets[column]
    m, n = a.offsets[row + 1] - i0, b.offsets[column + 1] - j0
    for i in range(m):
        work[SUPPLY, i], work[SOURCE_PRICE, i] = a.fractions[i0 + i], 0.0
    total = 0.0
    # Each target is priced at its cheapest source, and takes what it can from it.
    for j in range(n):
        best, price = 0, np.inf
        for i in range(m):
            work[i, j] = 0.0
            cost = costs[a.elements[i0 + i], b.elements[j0 + j]]
            if cost < price:
                best, price = i, cost
        work[best, j] = amount = min(work[SUPPLY, best], b.fractions[j0 + j])
        work[SUPPLY, best] -= amount
        work[DEMAND, j], work[TARGET_PRICE, j] = b.fractions[j0 + j] - amount, price
        total += b.fractions[j0 + j] * price

    for root in range(m):
        while work[SUPPLY, root] > 0 and total <= limit:
            for i in range(m):
                work[SOURCE_PATH, i] = np.inf
            for j in range(n):
                work[TARGET_PATH, j], links[SETTLED, j] = np.inf, 0
            end, length = -1, 0.0
            while True:
                # Reach the root, or the sources that could take back what they send to `end`.
                for i in range(m):
                    if work[SOURCE_PATH, i] == np.inf and (
                        work[i, end] > 0 if end >= 0 else i == root
                    ):
                        work[SOURCE_PATH, i], links[SOURCE_FROM, i] = length, end
                        base = length - work[SOURCE_PRICE, i]
                        for j in range(n):
                            cost = costs[a.elements[i0 + i], b.elements[j0 + j]]
                            path = base + cost - work[TARGET_PRICE, j]
                            if path < work[TARGET_PATH, j] and not links[SETTLED, j]:
                                work[TARGET_PATH, j], links[TARGET_FROM, j] = path, i
                end, length = -1, np.inf
                for j in range(n):
                    if work[TARGET_PATH, j] < length and not links[SETTLED, j]:
                        end, length = j, work[TARGET_PATH, j]
                if end < 0:  # All demand is met, and the supply left is rounding error.
                    return float(total)
                if work[DEMAND, end] > 0:
                    break
                links[SETTLED, end] = 1

            # Every target with demand keeps its first price, so this is what a unit adds.
            unit_cost = length + work[SOURCE_PRICE, root]
            for i in range(m):
                work[SOURCE_PRICE, i] += max(0.0, length - work[SOURCE_PATH, i])
            for j in range(n):
                work[TARGET_PRICE, j] -= max(0.0, length - work[TARGET_PATH, j])

            amount, i = min(work[SUPPLY, root], work[DEMAND, end]), links[TARGET_FROM, end]
            while i != root:
                j = links[SOURCE_FROM, i]
                amount, i = min(amount, work[i, j]), links[TARGET_FROM, j]
            work[SUPPLY, root] -= amount
            work[DEMAND, end] -= amount
            total += amount * unit_cost
            i = links[TARGET_FROM, end]
            work[i, end] += amount
            while i != root:
                j = links[SOURCE_FROM, i]
                work[i, j] -= amount
                i = links[TARGET_FROM, j]
                work[i, j] += amount
    return float(total)


@inner_kernel
def _exact(
    a: Rows,
    row: int,
    b: Rows,
    column: int,
    positions: Floats | None,
    costs: Floats | None,
    vectors: Floats | None,
    steps: float,
    limit: float,
    work: Floats,
    links: Ints,
) -> float:
    """Return the rounded distance or, where that is above `limit`, any value above it."""
    distance = 0.0
    if positions is not None:
        distance = _along_scale(a, row, b, column, positions)
    if costs is not None:
        distance = _transport(a, row, b, column, costs, limit + 2 / steps, work, links)
    if vectors is not None:
        distance = _between_means(a, row, b, column, vectors)
    return float(np.rint(distance * steps) / steps)


@kernel
def paired(
    a: Rows,
    rows: Ints,
    b: Rows,
    columns: Ints,
    positions: Floats | None,
    costs: Floats | None,
    vectors: Floats | None,
    steps: float,
) -> Floats:
    """Return the distance of each of `rows` to the matching one of `columns`."""
    work, links = _work_arrays()
    distances = np.empty(len(rows))
    for k in range(len(rows)):
        distances[k] = _exact(
            a, rows[k], b, columns[k], positions, costs, vectors, steps, np.inf, work, links
        )
    return distances


@kernel
def first_to_second_plan(rows: Rows, costs: Floats) -> Floats:
    """Return how much goes from each element of row 0 to each element of row 1."""
    work, links = _work_arrays()
    # Typed as in other calls: bare literals would compile the solver a second time.
    _transport(rows, np.int64(0), rows, np.int64(1), costs, np.inf, work, links)  # type: ignore[arg-type]
    return work


@kernel
def fill_pairs(
    window: Window,
    a: Rows,
    b: Rows,
    positions: Floats | None,
    costs: Floats | None,
    vectors: Floats | None,
    steps: float,
) -> None:
    """Fill `window` with the distances of `a` to `b`, one pair at a time."""
    work, links = _work_arrays()
    for r in range(len(window.origins)):
        row = window.first_row + r
        for column in range(window.first_columns[r], len(b.offsets) - 1):
            window.cells[window.origins[r] + column] = _exact(
                a, row, b, column, positions, costs, vectors, steps, np.inf, work, links
            )


@inner_kernel
def _bounds(
    sketches: Sketches,
    query: int,
    lower: Sketches,
    upper: Sketches | None,
    block: int,
    norm: int,
    out: Sketches,
) -> None:
    """Write the distance from a query's sketch to each box of a block, or to each point."""
    zero = np.float32(0)
    for child in range(len(out)):
        out[child] = zero
    for group in range(sketches.shape[1] // BLOCK):
        first = np.uint64(group * BLOCK)
        for child in range(len(out)):
            total = zero
            for step in range(BLOCK):  # Unrolled, which leaves the children to vectorise over.
                axis = first + np.uint64(step)
                value = sketches[query, axis]
                if upper is None:
                    gap = abs(lower[block, axis, child] - value)
                else:
                    gap = max(
                        zero, lower[block, axis, child] - value, value - upper[block, axis, child]
                    )
                total += gap * gap if norm == 2 else gap
            out[child] += total
    if norm == 2:
        for child in range(len(out)):
            out[child] = np.sqrt(out[child])


@inner_kernel
def _within(bounds: Sketches, count: int, limit: float, near: NDArray[np.uint32]) -> int:
    """List in `near`, nearest first, the children that are within `limit`, and count them."""
    ceiling, found = np.float32(limit), np.uint32(0)
    for child in range(np.uint32(count)):
        near[found] = child
        found = np.uint32(found + (bounds[child] <= ceiling))
    for end in range(1, found):
        child, place = near[end], end
        while place and bounds[near[place - 1]] > bounds[child]:
            near[place] = near[place - 1]
            place -= 1
        near[place] = child
    return np.int64(found)  # type: ignore[return-value]


@inner_kernel
def _after(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    """Order by distance and then by row, without a branch."""
    return (distance > other_distance) | ((distance == other_distance) & (row > other_row))


@inner_kernel
def _replace_worst(distances: Floats, rows: Ints, size: int, distance: float, row: int) -> None:
    """Replace the top of a heap whose top is the furthest, and the last row among those."""
    parent = 0
    while 2 * parent + 1 < size:
        child = 2 * parent + 1
        other = min(child + 1, size - 1)
        child += _after(distances[other], rows[other], distances[child], rows[child])
        if not _after(distances[child], rows[child], distance, row):
            break
        distances[parent], rows[parent] = distances[child], rows[child]
        parent = child
    distances[parent], rows[parent] = distance, row


@inner_kernel
def _any(among: NDArray[np.bool_], members: Ints, offsets: Ints, start: int, stop: int) -> bool:
    """Say whether any of the points from `start` to `stop` stands for a row of `among`."""
    member = offsets[start]
    while member < offsets[stop] and not among[members[member]]:
        member += 1
    return bool(member < offsets[stop])


@kernel
def search(
    queries: Rows,
    sketches: Sketches,
    chosen: Ints,
    tree: Tree,
    points: Rows,
    members: Ints,
    member_offsets: Ints,
    among: NDArray[np.bool_],
    norm: int,
    slack: float,
    positions: Floats | None,
    costs: Floats | None,
    vectors: Floats | None,
    steps: float,
    radius: float,
    distances: Floats,
    rows: Ints,
) -> None:
    """Write the nearest rows within `radius` of each `chosen` query, by distance and then by row.

    Point `p` stands for the identical rows `members[member_offsets[p]:member_offsets[p + 1]]`.
    Only the rows that are true in `among` count, unless it is empty.
    Places that are left over hold `radius` and `UNFILLED`.
    """
    work, links = _work_arrays()
    fan = tree.points.shape[2]
    bounds, near = np.empty(fan, np.float32), np.empty(fan, np.uint32)
    stack, stack_bounds = np.empty(16 * fan, np.int64), np.empty(16 * fan, np.float32)
    k, nodes, count = rows.shape[1], len(tree.counts), len(points.offsets) - 1
    for query in chosen:
        best, best_rows = distances[query], rows[query]
        for place in range(k):
            best[place], best_rows[place] = radius, UNFILLED
        stack[0], stack_bounds[0], top = 0, 0, 1
        while top:
            top -= 1
            # A sketch distance never exceeds the true one, bar `slack` for float32 rounding, so
            # whatever is beyond the k-th best is safe to skip.
            limit, node = best[0] + slack, stack[top]
            if stack_bounds[top] > limit:
                continue
            if node < nodes:
                _bounds(sketches, query, tree.lower, tree.upper, node, norm, bounds)
                for place in range(_within(bounds, tree.counts[node], limit, near) - 1, -1, -1):
                    stack[top] = tree.first_children[node] + near[place]
                    stack_bounds[top] = bounds[near[place]]
                    top += 1
                continue
            first = (node - nodes) * fan
            if len(among) and not _any(
                among, members, member_offsets, first, min(first + fan, count)
            ):
                continue
            _bounds(sketches, query, tree.points, None, node - nodes, norm, bounds)
            for place in range(_within(bounds, min(fan, count - first), limit, near)):
                if bounds[near[place]] > limit:
                    break
                point = first + near[place]
                if len(among) and not _any(among, members, member_offsets, point, point + 1):
                    continue
                distance = _exact(
                    queries,
                    query,
                    points,
                    point,
                    positions,
                    costs,
                    vectors,
                    steps,
                    best[0],
                    work,
                    links,
                )
                for member in range(member_offsets[point], member_offsets[point + 1]):
                    if _after(distance, members[member], best[0], best_rows[0]):
                        break
                    if not len(among) or among[members[member]]:
                        _replace_worst(best, best_rows, k, distance, members[member])
                        limit = best[0] + slack
        for last in range(k - 1, 0, -1):
            distance, row = best[last], best_rows[last]
            best[last], best_rows[last] = best[0], best_rows[0]
            _replace_worst(best, best_rows, last, distance, row)
