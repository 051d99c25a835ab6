"""A network with one hidden layer, trained by AdamW and kept as plain arrays.

Libraries' networks cannot add a known offset to each example's log odds, which is how
training corrects for the sampling of negatives.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from elemap.recommend.models.linear import logistic
from elemap.runtime.jit import kernel

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

UNITS = 64
EPOCHS = 10
BATCH = 512
RATE = 6e-3
DECAY = 0.3
REACH = 5.0  # In standard deviations. The hidden layer does not extrapolate beyond it.


class Network(NamedTuple):
    """Log odds: a linear term in the features, plus rectified units of the standardised ones."""

    linear: Doubles  # The last is the intercept.
    centre: Floats
    scale: Floats
    inner: Floats  # By feature and unit. The last row holds the biases.
    outer: Floats

    @classmethod
    def start(cls, linear: Doubles, features: Floats) -> "Network":
        """Return a network without units, which standardises as `features` need."""
        spread = features.std(axis=0, dtype=float)
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-4)
        centre = features.mean(axis=0, dtype=float)
        empty = np.empty((len(linear), 0), np.float32)
        return cls(linear, centre.astype(np.float32), scale.astype(np.float32), empty, empty[0])

    def log_odds(self, features: Floats) -> Doubles:
        """Return the answer for each row. It does not depend on the other rows, to the last bit."""
        totals = np.empty(len(features))
        _answer(self, features, totals)
        return totals

    def averaged(self, members: Sequence["Network"]) -> "Network":
        """Return the mean of networks that were `grown` from this one."""
        return self._replace(
            linear=np.mean([member.linear for member in members], axis=0),
            inner=np.hstack([member.inner for member in members]),
            outer=np.concatenate([member.outer for member in members]) / len(members),
        )

    def grown(
        self,
        features: Floats,
        labels: NDArray[np.bool_],
        offsets: Doubles,
        random: np.random.Generator,
    ) -> "Network":
        """Return this network with units that learn what it misses."""
        start = offsets + self.log_odds(features)
        inputs = np.ones((len(features), len(self.linear)), np.float32)
        np.clip((features - self.centre) * self.scale, -REACH, REACH, out=inputs[:, :-1])
        # One array holds the inner weights and, as its last row, the outer ones.
        weights = random.standard_normal((len(self.linear) + 1, UNITS), np.float32)
        weights[:-2] /= np.sqrt(len(self.linear))
        weights[-2] = 0
        weights[-1] *= 0.1 / np.sqrt(UNITS)
        inner, outer = weights[:-1], weights[-1]
        gradient, mean, square = (np.zeros_like(weights) for _ in range(3))
        order = np.concatenate([random.permutation(len(labels)) for _ in range(EPOCHS)])
        steps = max(1, len(order) // BATCH)
        for step, rows in enumerate(np.array_split(order, steps), 1):
            batch = inputs[rows]
            units = np.maximum(batch @ inner, 0)
            errors = (logistic(units @ outer + start[rows]) - labels[rows]).astype(np.float32)
            gradient[-1] = errors @ units
            gradient[:-1] = batch.T @ (errors[:, None] * (units > 0)) * outer
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            rate = RATE * min(step / 100, 1) * (1 - step / steps)
            weights -= rate * (mean / (np.sqrt(square) + 1e-5) + DECAY * weights)
        return self._replace(inner=inner.copy(), outer=outer.copy())


@kernel
def _answer(network: Network, features: Floats, totals: Doubles) -> None:
    linear, centre, scale, inner, outer = network
    width, count = len(centre), len(outer)
    inputs, units = np.zeros(width + 3, np.float32), np.empty(count, np.float32)
    for row in range(len(features)):
        total = linear[width]
        for f in range(width):
            total += linear[f] * features[row, f]
            inputs[f] = min(max((features[row, f] - centre[f]) * scale[f], -REACH), REACH)
        for unit in range(count):
            units[unit] = inner[width, unit]
        for f in range(0, width, 4):  # Four at once save loads. Inputs past the end are 0.
            p, q, r, s = inputs[f], inputs[f + 1], inputs[f + 2], inputs[f + 3]
            g, h, i = min(f + 1, width), min(f + 2, width), min(f + 3, width)
            for unit in range(count):
                first = p * inner[f, unit] + q * inner[g, unit]
                units[unit] += first + (r * inner[h, unit] + s * inner[i, unit])
        for unit in range(count):
            total += max(units[unit], np.float32(0)) * outer[unit]
        totals[row] = total
