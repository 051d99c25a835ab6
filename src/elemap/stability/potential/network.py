"""Evaluates SevenNet-l3i5 and its gradient, for only the atoms that no rotation relates."""

from functools import cache
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from elemap.stability.cells import Cell, Pairs, neighbors
from elemap.stability.potential.convolution import (
    Edges,
    Floats,
    Gradients,
    Paths,
    convolve,
    convolve_back,
)
from elemap.stability.potential.lanes import WIDTH
from elemap.stability.potential.weights import (
    CHANNELS,
    CUTOFF,
    FIRST_KNOT,
    GAIN,
    KNOT_STEP,
    LAYERS,
    POWERS,
    load_weights,
)
from elemap.stability.symmetry import Slope, Symmetry

SCALARS = CHANNELS[0]
_DEGREES = [slice(degree**2, (degree + 1) ** 2) for degree in range(4)]
# The cubic B-spline's four weights, then their slopes, from 1, t, t², t³.
_B_SPLINE = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
_SPLINE = np.hstack([_B_SPLINE, np.diag([1, 2, 3], 1) @ _B_SPLINE / KNOT_STEP])


class Linear(NamedTuple):
    """A matrix for each degree, and its transpose as a copy, which BLAS multiplies far sooner."""

    forward: list[Floats]
    back: list[Floats]


class Layer(NamedTuple):
    """Three linear maps, and the convolution between the last two."""

    skip: Linear
    before: Linear
    after: Linear
    paths: Paths


def _zeros(*shape: int) -> Floats:
    """Return an array whose rows of 16 never straddle a cache line."""
    room = np.zeros(prod(shape) + WIDTH, np.float32)
    start = -room.ctypes.data % (4 * WIDTH) // 4
    return room[start : start - WIDTH].reshape(shape)


def _linear(prefix: str) -> Linear:
    matrices = [matrix for key, matrix in load_weights().items() if key.startswith(prefix)]
    return Linear(matrices, [matrix.T.copy() for matrix in matrices])


@cache
def _layers() -> list[Layer]:
    weights, layers = load_weights(), []
    for layer in range(LAYERS):
        skip, before, after = (_linear(f"{layer}.{name}.") for name in Layer._fields[:3])
        radial = _zeros(*weights[f"{layer}.radial"].shape)
        radial[:] = weights[f"{layer}.radial"]
        paths = Paths(weights[f"{layer}.blocks"], weights[f"{layer}.coupling"], radial)
        layers.append(Layer(skip, before, after, paths))
    return layers


def _mix(values: Floats, matrices: list[Floats], out: Floats) -> Floats:
    """Add to `out` the channels of each degree times its matrix."""
    for rows, matrix in zip(_DEGREES, matrices, strict=False):
        flat = values[rows].reshape(-1, values.shape[2])[:, : len(matrix)]
        out[rows, :, : matrix.shape[1]] += (flat @ matrix).reshape(
            -1, out.shape[1], matrix.shape[1]
        )
    return out


def _harmonics(directions: NDArray[np.float64]) -> NDArray[np.float64]:
    x, y, z = np.vander(directions.T.ravel(), 4, increasing=True).reshape(3, -1, 4)
    terms = x[:, POWERS[:, 0]] * y[:, POWERS[:, 1]] * z[:, POWERS[:, 2]]
    return np.asarray(terms @ load_weights()["harmonics"]).reshape(-1, 4, 16)


@cache
def _probes() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return directions, and the map from a function's values there to its harmonic components."""
    points = np.random.default_rng(0).normal(size=(40, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return points, np.asarray(np.linalg.pinv(_harmonics(points)[:, 0]))


def _edges(pairs: Pairs) -> Edges:
    part, knots = np.modf((np.maximum(pairs.lengths, 0.1) - FIRST_KNOT) / KNOT_STEP)
    return Edges(
        pairs.offsets,
        pairs.second,
        knots.astype(np.int64) - 1,
        (np.vander(part, 4, increasing=True) @ _SPLINE).astype(np.float32).reshape(-1, 2, 4),
        _harmonics(pairs.vectors / pairs.lengths[:, None]).astype(np.float32),
    )


class Network:
    """The potential, for cells that keep the atoms and the symmetry of the one it was made for.

    The features of an atom's images are its own, rotated. Mirrors and inversion cannot serve,
    since this network's features have no parity.
    """

    def __init__(self, cell: Cell, symmetry: Symmetry) -> None:
        self.weights = load_weights()
        proper = np.linalg.det(symmetry.rotations) > 0
        images = symmetry.images[proper]
        self.sites, self.site_of, self.counts = np.unique(
            images.min(axis=0), return_inverse=True, return_counts=True
        )
        self.kinds = self.weights["kinds"][cell.numbers[self.sites]]
        reaching = (images[:, self.sites[self.site_of]] == np.arange(len(cell.numbers))).argmax(0)
        points, fit = _probes()
        turned = points @ symmetry.rotations[proper][reaching]
        wigner = fit @ _harmonics(turned.reshape(-1, 3))[:, 0].reshape(len(turned), -1, 16)
        self.wigner = wigner.astype(np.float32)  # For each atom, acting on rows.
        self.members = np.equal.outer(range(len(self.sites)), self.site_of).astype(np.float32)

    def __call__(self, cell: Cell) -> Slope:
        """The gradient is right only once it is averaged over the symmetry."""
        weights, sites, atoms = self.weights, len(self.sites), len(cell.numbers)
        pairs = neighbors(cell, CUTOFF, self.sites)
        edges = _edges(pairs)
        by_edges = _zeros(len(edges.senders), 4, WIDTH)
        room = _zeros(len(edges.senders), WIDTH)
        state = _zeros(16, sites, SCALARS)
        state[0] = weights["embedding"][self.kinds]
        tape = []
        for layer in _layers():
            own = _mix(state, layer.before.forward, np.zeros_like(state))
            features = _zeros(16, atoms, SCALARS)
            np.matmul(self.wigner.mT, own[:, self.site_of].swapaxes(0, 1), features.swapaxes(0, 1))
            widths = list(map(len, layer.after.forward))
            messages = _zeros(len(widths) ** 2, sites, max(widths))
            convolve(layer.paths, edges, features, messages, room)
            mixed = _mix(
                messages, layer.after.forward, np.zeros((16, sites, 2 * SCALARS), np.float32)
            )
            _mix(state, layer.skip.forward, mixed)
            sigmoid = 0.5 + 0.5 * np.tanh(0.5 * mixed[0])
            active = GAIN * mixed[0] * sigmoid
            state = np.zeros_like(state)
            state[0] = active[:, :SCALARS]
            for rows, width, gates in _gates(layer):
                state[rows, :, :width] = mixed[rows, :, :width] * active[:, gates]
            tape.append((layer, features, messages, mixed, sigmoid, active))

        scale = weights["scale"][self.kinds] * self.counts
        energy = (
            scale @ (state[0] @ weights["readout"]) + weights["shift"][self.kinds] @ self.counts
        )
        by_state = np.zeros_like(state)
        by_state[0] = np.outer(scale, weights["readout"])
        for layer, features, messages, mixed, sigmoid, active in reversed(tape):
            by_mixed = np.zeros_like(mixed)
            by_mixed[0, :, :SCALARS] = by_state[0]
            for rows, width, gates in _gates(layer):
                by_mixed[rows, :, :width] = by_state[rows, :, :width] * active[:, gates]
                by_mixed[0, :, gates] = (by_state[rows, :, :width] * mixed[rows, :, :width]).sum(0)
            by_mixed[0] *= GAIN * sigmoid * (1 + mixed[0] * (1 - sigmoid))
            messages[:] = 0
            by_messages = _mix(by_mixed, layer.after.back, messages)
            by = Gradients(by_messages, _zeros(*features.shape), by_edges)
            convolve_back(layer.paths, edges, features, by)
            if layer is not tape[0][0]:
                turned = (self.wigner @ by.features.swapaxes(0, 1)).reshape(atoms, -1)
                by_own = (self.members @ turned).reshape(sites, 16, -1).swapaxes(0, 1)
                by_state = _mix(by_own, layer.before.back, np.zeros_like(state))
                _mix(by_mixed, layer.skip.back, by_state)
        return _slope(float(energy), pairs, by_edges @ np.ones(WIDTH, np.float32), atoms)


def _gates(layer: Layer) -> list[tuple[slice, int, slice]]:
    """Return, for each degree above 0, its components, its channels and the scalars gating them."""
    gates, start = [], SCALARS
    for rows, matrix in zip(_DEGREES[1:], layer.after.forward[1:], strict=False):
        gates.append((rows, matrix.shape[1], slice(start, start + matrix.shape[1])))
        start += matrix.shape[1]
    return gates


def _slope(energy: float, pairs: Pairs, by_edges: Floats, atoms: int) -> Slope:
    lengths = pairs.lengths[:, None]
    directions, by_direction = pairs.vectors / lengths, by_edges[:, 1:] / lengths
    along = by_edges[:, :1] - (by_direction * directions).sum(axis=1, keepdims=True)
    by_vectors = by_direction + along * directions
    by_positions = [
        np.bincount(pairs.second, axis, atoms) - np.bincount(pairs.first, axis, atoms)
        for axis in by_vectors.T
    ]
    return Slope(energy, np.column_stack(by_positions), pairs.vectors.T @ by_vectors)
