"""Decision trees as plain arrays, which load in milliseconds and need no learning library."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elemap.runtime.jit import kernel

Doubles = NDArray[np.float64]


class Trees(NamedTuple):
    """Nodes of many trees. A row goes to node `left` if its feature is at most the node's
    `value`, and else to the next. A leaf has `left` 0, and its `value` is the tree's answer.
    """

    roots: NDArray[np.uint32]
    left: NDArray[np.uint32]
    feature: NDArray[np.uint32]
    value: Doubles


def join(parts: Sequence[Trees], weight: float = 1.0) -> Trees:
    """Return the trees of all `parts`, with their answers multiplied by `weight`."""
    parts = [*parts, Trees(*(np.empty(0, np.uint32),) * 3, np.empty(0))]
    starts = np.cumsum([0, *(len(part.left) for part in parts)]).astype(np.uint32)
    roots = np.concatenate([p.roots + n for p, n in zip(parts, starts, strict=False)])
    left = np.concatenate([p.left + n * (p.left > 0) for p, n in zip(parts, starts, strict=False)])
    value = np.concatenate([part.value for part in parts]) * np.where(left == 0, weight, 1)
    return Trees(roots, left, np.concatenate([part.feature for part in parts]), value)


def from_lightgbm(booster: Any) -> Trees:
    """Return the trees of a booster that was trained without missing or categorical values."""
    parts = []
    for tree in booster.dump_model()["tree_info"]:
        nodes, rows = [tree["tree_structure"]], []
        for node in nodes:  # Grows as it is read.
            if "threshold" in node:
                rows.append((len(nodes), node["split_feature"], node["threshold"]))
                nodes += [node["left_child"], node["right_child"]]
            else:
                rows.append((0, 0, node["leaf_value"]))
        left, feature, value = np.array(rows, float).T
        parts.append(
            Trees(np.zeros(1, np.uint32), left.astype(np.uint32), feature.astype(np.uint32), value)
        )
    return join(parts)


class Classifier(NamedTuple):
    """A linear term, whose last weight is the intercept, plus `Trees`."""

    weights: Doubles
    roots: NDArray[np.uint32]
    left: NDArray[np.uint32]
    feature: NDArray[np.uint32]
    value: Doubles

    def add_up(self, features: NDArray[np.float32]) -> Doubles:
        """Return the sum of all answers for each row of `features`."""
        totals = np.full(len(features), self.weights[-1])
        _add_up(self, features, totals)
        return totals


@kernel
def _add_up(classifier: Classifier, features: NDArray[np.float32], totals: Doubles) -> None:
    weights, roots, left, feature, value = classifier
    size, width = 512, features.shape[1]
    block = np.empty((width, size + 16), np.float32)  # Padded, to spread over cache sets.
    rows, nodes = np.empty(size, np.uint32), np.empty(size, np.uint32)
    leaves = np.empty(size, np.uint32)
    for start in range(0, len(totals), size):
        count = min(size, len(totals) - start)
        part = totals[start : start + count]
        for f in range(width):
            for row in range(count):
                block[f, row] = features[start + row, f]
                part[row] += weights[f] * block[f, row]
        for root in roots:
            for row in range(count):
                rows[row], nodes[row], leaves[row] = row, root, root
            # All rows descend one level at a time, without a branch that could be mispredicted.
            waiting = np.uint64(count if left[root] else 0)
            while waiting:
                still = np.uint64(0)
                for place in range(waiting):
                    here, node = rows[place], nodes[place]
                    child = left[node] + np.uint32(block[feature[node], here] > value[node])
                    rows[still], nodes[still], leaves[here] = here, child, child
                    still += np.uint64(left[child] != 0)
                waiting = still
            for row in range(count):
                part[row] += value[leaves[row]]
