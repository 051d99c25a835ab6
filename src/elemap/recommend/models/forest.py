"""Breiman's random forest on binned features, for a million rows on a laptop.

Each tree has a bootstrap sample, tries the square root of the features at each node, splits by
Gini impurity and grows until its leaves are pure: scikit-learn's defaults. Thresholds are
restricted to 255 quantiles of each feature, which replaces sorting with counting.
"""

from math import isqrt

import numpy as np
from numpy.typing import NDArray

from elemap.recommend.models.trees import Trees, join
from elemap.runtime.executors import map_with_progress
from elemap.runtime.jit import kernel
from elemap.runtime.threads import map_threads

Bytes = NDArray[np.uint8]


def fit_forest(
    columns: NDArray[np.float32], labels: NDArray[np.bool_], trees: int, seed: int
) -> Trees:
    """Return trees whose answers add up to the probability of `labels`. Features are rows."""
    bins = np.empty(columns.shape, np.uint8)
    edges = np.empty((len(columns), 255), np.float32)

    def cut(feature: int) -> None:
        sample = np.sort(columns[feature, :: 1 + len(labels) // 50_000])
        edges[feature] = sample[np.arange(1, 256) * len(sample) // 256]
        _cut(columns[feature], edges[feature], bins[feature])

    def grow(tree: int) -> Trees:
        random = np.random.default_rng([seed, tree])
        weights = np.bincount(random.integers(len(labels), size=len(labels)), minlength=len(labels))
        rows = np.flatnonzero(weights).astype(np.uint32)
        # One addition counts a row, and its label above bit 32.
        tallies = weights[rows] * np.where(labels[rows], 1 + (1 << 32), 1)
        nodes = np.zeros((2 * len(rows), 6), np.int64)
        nodes = nodes[: _grow(bins, rows, tallies, isqrt(len(bins)), random, nodes)]
        left, feature, last_bin, _, _, tally = nodes.T
        value = np.where(left, edges[feature, last_bin], (tally >> 32) / (tally & 0xFFFFFFFF))
        return Trees(
            np.zeros(1, np.uint32), left.astype(np.uint32), feature.astype(np.uint32), value
        )

    map_threads(cut, range(len(columns)))
    return join(map_with_progress(grow, range(trees), "Growing trees", "tree"), 1 / trees)


@kernel
def _cut(values: NDArray[np.float32], edges: NDArray[np.float32], bins: Bytes) -> None:
    """Count the edges below each value."""
    for row in range(len(values)):
        below = 0
        for step in (128, 64, 32, 16, 8, 4, 2, 1):
            below += step * (edges[below + step - 1] < values[row])
        bins[row] = below


@kernel
def _grow(
    bins: Bytes,
    rows: NDArray[np.uint32],
    tallies: NDArray[np.int64],
    tries: int,
    random: np.random.Generator,
    nodes: NDArray[np.int64],
) -> int:
    """Fill `nodes` with left child, feature, last left bin, first and last row, and tally."""
    low_bits = 0xFFFFFFFF
    order, histogram = np.arange(len(bins)), np.zeros(256, np.int64)
    spare_rows, spare_tallies = np.empty_like(rows), np.empty_like(tallies)
    nodes[0, 4], nodes[0, 5] = len(rows), tallies.sum()
    pending, count = [0], 1
    while pending:
        node = pending.pop()
        start, stop, total = nodes[node, 3], nodes[node, 4], nodes[node, 5]
        if total >> 32 == 0 or total >> 32 == total & low_bits:
            continue
        mine, my_tallies = rows[start:stop], tallies[start:stop]
        best, best_tally, tried = -1.0, 0, 0
        for drawn in range(len(order)):  # A feature that is constant here does not count as tried.
            pick = drawn + int(random.random() * (len(order) - drawn))
            order[drawn], order[pick] = order[pick], order[drawn]
            column, least, most = bins[order[drawn]], np.uint8(255), np.uint8(0)
            for place in range(len(mine)):
                value = column[mine[place]]
                histogram[value] += my_tallies[place]
                least, most = min(least, value), max(most, value)
            below, previous = 0, 0
            for edge in range(least, most + 1):
                if histogram[edge]:
                    if below:
                        above = total - below
                        purity = (below >> 32) ** 2 / (below & low_bits)
                        purity += (above >> 32) ** 2 / (above & low_bits)
                        if purity > best:
                            best, best_tally = purity, below
                            nodes[node, 1] = order[drawn]
                            nodes[node, 2] = (previous + edge - 1) // 2
                    below, previous = below + histogram[edge], edge
                    histogram[edge] = 0
            tried += int(least < most)
            if tried == tries:
                break
        if best < 0:
            continue
        column, last_bin, lefts, rights = bins[nodes[node, 1]], nodes[node, 2], 0, 0
        for place in range(len(mine)):
            row, tally = mine[place], my_tallies[place]
            mine[lefts], my_tallies[lefts] = row, tally
            spare_rows[rights], spare_tallies[rights] = row, tally
            lefts += column[row] <= last_bin
            rights += column[row] > last_bin
        for place in range(rights):
            mine[lefts + place], my_tallies[lefts + place] = spare_rows[place], spare_tallies[place]
        nodes[node, 0] = count
        nodes[count, 3], nodes[count, 4], nodes[count, 5] = start, start + lefts, best_tally
        count += 1
        nodes[count, 3], nodes[count, 4], nodes[count, 5] = start + lefts, stop, total - best_tally
        pending.append(count - 1)
        pending.append(count)
        count += 1
    return count
