"""What gives energies: the default potential, or any ASE calculator."""

import shutil
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import numpy as np

from elemap.runtime.errors import InputError
from elemap.stability.cells import Cell
from elemap.stability.names import DEVICES, POTENTIAL
from elemap.stability.potential.network import Network
from elemap.stability.potential.weights import load_weights
from elemap.stability.relaxation import Surface
from elemap.stability.symmetry import Slope, Symmetry

# Below this many distinct atoms, a call costs less on one core than a GPU takes to start it.
GPU_SITES = 40


@dataclass(frozen=True)
class Model:
    name: str
    key: str | None  # Names its results in the cache. None: they are not kept.
    surface_of: Callable[[Cell, Symmetry], Surface]
    elements: frozenset[int] | None = None  # None: any.
    portable: bool = True  # Whether other processes can run it.
    # Whether its energies are the Materials Project's, and need that database's corrections.
    materials_project: bool = False


def potential(device: str = "auto") -> Model:
    """Return the default model. `auto` gives a GPU, if there is one, the large cells."""
    if device not in DEVICES:
        raise InputError(f"the device is one of {', '.join(DEVICES)}, not {device!r}.")
    if device == "cuda" and not _has_gpu():
        raise InputError("Torch finds no CUDA device here. Leave out the device to use the CPU.")
    return Model(
        POTENTIAL,
        f"{POTENTIAL} {version('sevenn')}",
        partial(_potential_surface, device),
        frozenset(np.flatnonzero(load_weights()["kinds"] >= 0).tolist()),
        materials_project=True,
    )


@cache
def _has_gpu() -> bool:
    if not (shutil.which("nvidia-smi") and find_spec("torch")):  # Spares others the import.
        return False
    import torch

    return bool(torch.cuda.is_available())


@cache
def torch_calculator(device: str) -> Any:
    """Return the ASE calculator of the potential's authors."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from sevenn.calculator import SevenNetCalculator

        return SevenNetCalculator("7net-l3i5", device=device)


def _potential_surface(device: str, cell: Cell, symmetry: Symmetry) -> Surface:
    network = Network(cell, symmetry)
    wanted = device == "cuda" or (device == "auto" and len(network.sites) >= GPU_SITES)
    return partial(ase_slope, torch_calculator("cuda")) if wanted and _has_gpu() else network


def ase_model(calculator: Any, name: str | None) -> Model:
    """Wrap a calculator, or a function that makes one, which other processes can call too.

    Only a named one has its results kept: nothing else tells two of one class apart.
    """
    made = hasattr(calculator, "get_forces") and not isinstance(calculator, type)
    if not made and not callable(calculator):
        raise InputError(f"{calculator!r} is neither an ASE calculator nor a function to make one.")
    kind = type(calculator) if made else getattr(calculator, "func", calculator)
    label = name or getattr(kind, "__name__", "calculator").strip("<>")
    surface_of = partial(_ase_surface, (lambda: calculator) if made else calculator)
    return Model(label, name and f"ASE {name}", surface_of, portable=not made)


def _ase_surface(make: Callable[[], Any], cell: Cell, symmetry: Symmetry) -> Surface:
    return partial(ase_slope, make())


def ase_slope(calculator: Any, cell: Cell, moments: Any = None) -> Slope:
    atoms = cell.atoms()
    atoms.set_initial_magnetic_moments(moments)
    atoms.calc = calculator
    stress = atoms.get_stress(voigt=False)  # First, so that one calculation gives all three.
    # With smearing, it is the free energy that the forces are the slope of.
    energy = calculator.results.get("free_energy") or atoms.get_potential_energy()
    return Slope(float(energy), -atoms.get_forces(), stress * atoms.get_volume())
