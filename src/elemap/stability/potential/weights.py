"""SevenNet-l3i5 as plain arrays. Torch reads them once from `sevenn`; later runs never load it."""

import warnings
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from itertools import product
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.elements import CODES
from elemap.runtime.atomic import atomic_path
from elemap.runtime.errors import InputError
from elemap.runtime.folders import cache_folder
from elemap.runtime.progress import notes
from elemap.stability.potential.lanes import WIDTH

LAYERS = 5
CUTOFF = 5.0
# The radial networks are tabulated at these distances, in Å.
FIRST_KNOT, KNOT_STEP, KNOTS = 0.05, 0.04, 132
# The harmonics of a unit vector are sums of x^a y^b z^c with these exponents.
POWERS = np.array([powers for powers in product(range(4), repeat=3) if sum(powers) < 4])
_LAYOUT = 1  # Raise it when the arrays change.

Weights = dict[str, NDArray[Any]]


@cache
def torch_calculator(device: str) -> Any:
    """Return the ASE calculator of the potential's authors."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from sevenn.calculator import SevenNetCalculator

        return SevenNetCalculator("7net-l3i5", device=device)


@cache
def load_weights() -> Weights:
    path = cache_folder() / f"sevennet-l3i5-{version('sevenn')}-{_LAYOUT}.npz"
    with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as stored:
        return dict(stored)
    notes.info("Converting the potential's weights. This is done once.")
    weights = _extract(torch_calculator("cpu").model)
    with suppress(OSError, InputError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as scratch:
            np.savez(scratch, allow_pickle=False, **weights)
    return weights


def _extract(model: Any) -> Weights:
    import torch

    parts = dict(model.named_children())
    kinds = np.full(CODES, -1)
    kinds[list(model.type_map)] = list(model.type_map.values())
    with torch.no_grad():
        weights = {
            "kinds": kinds,
            "embedding": _matrices(parts["onehot_to_feature_x"])[0],
            "readout": (
                _matrices(parts["reduce_input_to_hidden"])[0]
                @ _matrices(parts["reduce_hidden_to_energy"])[0][:, 0]
            ),
            "scale": parts["rescale_atomic_energy"].scale.detach().numpy(),
            "shift": parts["rescale_atomic_energy"].shift.detach().numpy(),
            "gain": np.array(parts["0_equivariant_gate"].gate.act_scalars.acts[0].cst, np.float32),
            "harmonics": _harmonics(),
        }
        edge = parts["edge_embedding"]
        distances = FIRST_KNOT + KNOT_STEP * torch.arange(KNOTS)
        envelope = edge.cutoff_function(distances) * (distances < CUTOFF)
        basis = edge.basis_function(distances) * envelope[:, None]
        for layer in range(LAYERS):
            for name, part in (
                ("skip", "self_connection_intro"),
                ("before", "self_interaction_1"),
                ("after", "self_interaction_2"),
            ):
                for degree, matrix in enumerate(_matrices(parts[f"{layer}_{part}"])):
                    weights[f"{layer}.{name}.{degree}"] = matrix
            for name, array in _paths(parts[f"{layer}_convolution"], basis).items():
                weights[f"{layer}.{name}"] = array
    return weights


def _matrices(part: Any) -> list[NDArray[np.float32]]:
    """Return a linear layer's matrix for each degree."""
    return [
        (view * step.path_weight).numpy()
        for _, step, view in part.linear.weight_views(yield_instruction=True)
    ]


def _paths(part: Any, basis: Any) -> Weights:
    from e3nn.o3 import wigner_3j
    from scipy.ndimage import spline_filter1d

    tensor_product = part.convolution
    blocks, coupling = [], []
    used = [0, 0, 0, 0]
    for step in tensor_product.instructions:
        channels, (l1, _) = tensor_product.irreps_in1[step.i_in1]
        l2, l3 = step.i_in2, tensor_product.irreps_out[step.i_out].ir.l
        padded = np.zeros((7, 7, 7), np.float32)
        symbols = wigner_3j(l1, l2, l3) * step.path_weight / part.denominator
        padded[: 2 * l1 + 1, : 2 * l3 + 1, : 2 * l2 + 1] = symbols.numpy().transpose(0, 2, 1)
        for channel in range(0, channels, WIDTH):
            blocks.append((l1, l2, l3, channel, used[l3] + channel))
            coupling.append(padded)
        used[l3] += channels
    radial = spline_filter1d(part.weight_nn(basis).numpy(), axis=0, output=np.float32)
    return {
        "blocks": np.array(blocks, np.int64),
        "coupling": np.array(coupling),
        "radial": np.ascontiguousarray(radial.reshape(KNOTS, -1, WIDTH).transpose(1, 0, 2)),
    }


def _harmonics() -> NDArray[np.float64]:
    """Return what turns `POWERS` of a direction into the harmonics and their three slopes."""
    import torch
    from e3nn.o3 import spherical_harmonics

    points = np.random.default_rng(0).normal(size=(100, 3))
    values = spherical_harmonics([0, 1, 2, 3], torch.tensor(points), False, "component").numpy()
    table = np.zeros((len(POWERS), 4, 16))
    table[:, 0] = np.linalg.lstsq((points[:, None] ** POWERS).prod(axis=2), values)[0]
    for axis, unit in enumerate(np.eye(3, dtype=int)):
        lowered = (POWERS[:, None] == POWERS - unit).all(axis=2) * POWERS[:, axis]
        table[:, 1 + axis] = lowered @ table[:, 0]
    return table.reshape(len(POWERS), -1)
