"""SevenNet-l3i5's parameters as the kernels take them, with e3nn's normalisations folded in."""

from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.elements import CODES
from elemap.stability.potential.checkpoint import read_checkpoint
from elemap.stability.potential.lanes import WIDTH

LAYERS = 5
CUTOFF = 5.0
CHANNELS = (
    128,
    64,
    32,
    32,
)  # Of each degree. Only scalars enter and leave the network.
GAIN = 1.6791768  # What e3nn multiplies SiLU by, for a mean square of 1.
# The radial networks are tabulated at these distances, in Å.
FIRST_KNOT, KNOT_STEP, KNOTS = 0.05, 0.04, 132
# The harmonics of a unit vector are sums of x^a y^b z^c with these exponents.
POWERS = np.array([powers for powers in product(range(4), repeat=3) if sum(powers) < 4])

Weights = dict[str, NDArray[Any]]


@cache
def load_weights() -> Weights:
    given, rows = read_checkpoint()

    def matrices(part: str, inputs: Any, outputs: Any) -> list[NDArray[np.float32]]:
        """Return a linear layer's matrix for each degree that is on both its sides."""
        shapes = list(zip(inputs, outputs, strict=False))
        flats = np.split(given[f"{part}.linear.weight"], np.cumsum(np.prod(shapes, axis=1))[:-1])
        return [flat.reshape(s) / s[0] ** 0.5 for flat, s in zip(flats, shapes, strict=True)]

    kinds = np.full(CODES, -1)
    kinds[list(rows)] = list(rows.values())
    (hidden,) = matrices("reduce_input_to_hidden", CHANNELS, [64])
    weights = {
        "kinds": kinds,
        "embedding": matrices("onehot_to_feature_x", [len(rows)], CHANNELS)[0],
        "readout": hidden @ matrices("reduce_hidden_to_energy", [64], [1])[0][:, 0],
        "scale": given["rescale_atomic_energy.scale"],
        "shift": given["rescale_atomic_energy.shift"],
        "harmonics": _harmonics(given),
    }
    for layer in range(LAYERS):
        inputs = CHANNELS if layer else CHANNELS[:1]
        outputs = CHANNELS if layer < LAYERS - 1 else CHANNELS[:1]
        gated = sum(outputs), *outputs[1:]  # Each channel above degree 0 has a scalar as its gate.
        paths, messages = _paths(given, layer, inputs, len(outputs))
        weights |= {f"{layer}.{name}": array for name, array in paths.items()}
        for name, part, sides in (
            ("skip", "self_connection_intro", (inputs, gated)),
            ("before", "self_interaction_1", (inputs, inputs)),
            ("after", "self_interaction_2", (messages, gated)),
        ):
            for degree, matrix in enumerate(matrices(f"{layer}_{part}", *sides)):
                weights[f"{layer}.{name}.{degree}"] = matrix
    return weights


def _wigner(given: Weights, layer: int, *degrees: int) -> NDArray[Any]:
    """Return the 3j symbols with the signs that the layer was trained with."""
    if min(degrees):
        part = f"{layer}_convolution.convolution._compiled_main_left_right"
        return given[f"{part}._w3j_{'_'.join(map(str, degrees))}"]
    size = 2 * max(degrees) + 1
    return np.asarray(np.eye(size).reshape([2 * degree + 1 for degree in degrees]) / size**0.5)


def _paths(
    given: Weights, layer: int, inputs: tuple[int, ...], degrees: int
) -> tuple[Weights, list[int]]:
    """Return the arrays of a convolution, and the number of its messages of each degree."""
    blocks, coupling, used = [], [], [0] * degrees
    for l1, l2, l3 in product(range(len(inputs)), range(4), range(degrees)):
        if abs(l1 - l2) <= l3 <= l1 + l2:
            symbols = _wigner(given, layer, l1, l2, l3) * (2 * l3 + 1) ** 0.5
            padded = np.zeros((7, 7, 7), np.float32)
            padded[: 2 * l1 + 1, : 2 * l3 + 1, : 2 * l2 + 1] = symbols.transpose(0, 2, 1)
            for channel in range(0, inputs[l1], WIDTH):
                blocks.append((l1, l2, l3, channel, used[l3] + channel))
                coupling.append(padded / given[f"{layer}_convolution.denominator"])
            used[l3] += inputs[l1]
    radial = _radial(given, layer).reshape(KNOTS, -1, WIDTH).transpose(1, 0, 2)
    return {"blocks": np.array(blocks), "coupling": np.array(coupling), "radial": radial}, used


def _radial(given: Weights, layer: int) -> NDArray[Any]:
    """Return the B-spline coefficients of a layer's function of distance, a row for each knot."""
    distances = (FIRST_KNOT + KNOT_STEP * np.arange(KNOTS))[:, None]
    x = (distances / CUTOFF).clip(max=1)
    values = np.sin(given["edge_embedding.basis_function.coeffs"] * distances) / distances
    values *= 2 / CUTOFF * (1 - 28 * x**6 + 48 * x**7 - 21 * x**8)
    for depth in range(3):
        if depth:
            values *= GAIN * (0.5 + 0.5 * np.tanh(0.5 * values))
        matrix = given[f"{layer}_convolution.weight_nn.layer{depth}.weight"]
        values = values @ matrix / len(matrix) ** 0.5
    at_knots = (np.eye(KNOTS, k=-1) + 4 * np.eye(KNOTS) + np.eye(KNOTS, k=1)) / 6
    at_knots[0, 1] = at_knots[-1, -2] = 2 / 6  # The ends are mirrors.
    return np.asarray(np.linalg.inv(at_knots) @ values)


def _harmonics(given: Weights) -> NDArray[np.float64]:
    """Return what turns `POWERS` of a direction into the harmonics and their three slopes."""
    # Each degree is the one before, coupled with the vector. Its size is set along the y axis.
    points = np.vstack([[0, 1, 0], np.random.default_rng(0).normal(size=(100, 3))])
    values = [np.ones((len(points), 1))]
    for degree in range(1, 4):
        symbols = _wigner(given, 1, degree - 1, 1, degree)
        coupled = np.einsum("pi,pj,ijk->pk", values[-1], points, symbols)
        values.append(coupled * (2 * degree + 1) ** 0.5 / coupled[0, degree])
    table = np.zeros((len(POWERS), 4, 16))
    table[:, 0] = np.linalg.lstsq((points[:, None] ** POWERS).prod(axis=2), np.hstack(values))[0]
    for axis, unit in enumerate(np.eye(3, dtype=int)):
        lowered = (POWERS[:, None] == POWERS - unit).all(axis=2) * POWERS[:, axis]
        table[:, 1 + axis] = lowered @ table[:, 0]
    return table.reshape(len(POWERS), -1)
