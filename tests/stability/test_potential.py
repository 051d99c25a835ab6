"""The kernels against the calculator of the potential's authors."""

import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk
from ase.spacegroup import crystal

from elemap.runtime.errors import InputError
from elemap.stability import models
from elemap.stability.models import torch_calculator
from elemap.stability.potential.network import Network
from elemap.stability.symmetry import primitive, symmetry_of


def rattled(atoms):
    atoms.rattle(0.1, seed=1)
    return atoms


CELLS = {
    "no symmetry": rattled(Atoms("LiFeHO2S", bulk("Cu", a=5.6).repeat((1, 2, 3)).positions / 2.2,
                                 cell=[[4, 0, 0], [1, 4.5, 0], [0.5, -1, 5]], pbc=True)),
    "screw axis": crystal(["Si", "O"], [(0.47, 0, 1 / 3), (0.41, 0.27, 0.22)], spacegroup=152,
                          cellpar=[4.9, 4.9, 5.4, 90, 90, 120]),
    "inversion": crystal(["Al", "O"], [(0, 0, 0.34), (0.29, 0, 0.25)], spacegroup=167,
                         cellpar=[4.9, 4.9, 13.5, 90, 90, 120]),
    "one atom": bulk("Cu", a=3.4),
    "no neighbours": bulk("Cs", "sc", a=5.5),
}  # fmt: skip


@pytest.mark.parametrize("name", CELLS)
def test_energy_forces_and_stress_are_those_of_sevenn(name, cell_of):
    cell = primitive(cell_of(CELLS[name]))
    symmetry = symmetry_of(cell)
    ours, theirs = Network(cell, symmetry)(cell), models.ase_slope(torch_calculator("cpu"), cell)
    assert ours.energy == pytest.approx(theirs.energy, abs=2e-5 * len(cell.numbers))
    for modes, part in ((symmetry.displacements(), 1), (symmetry.strains(), 2)):
        along = [np.tensordot(slope[part], modes) for slope in (ours, theirs)]
        np.testing.assert_allclose(*along, rtol=1e-3, atol=2e-3)


def test_only_atoms_that_no_rotation_relates_are_computed(perovskite):
    # The rotations of Pnma are 222: Ca, Ti and apical O are one orbit each, and the other O two.
    assert len(Network(perovskite, symmetry_of(perovskite)).sites) == 5


def test_a_gpu_gets_the_large_cells_or_all(perovskite, monkeypatch):
    def on_gpu(device):
        surface = models.potential(device).surface_of(perovskite, symmetry_of(perovskite))
        return not isinstance(surface, Network)

    monkeypatch.setattr(models, "_has_gpu", lambda: False)
    with pytest.raises(InputError, match="no CUDA device"):
        on_gpu("cuda")
    monkeypatch.setattr(models, "_has_gpu", lambda: True)
    monkeypatch.setattr(models, "torch_calculator", {"cuda": object()}.get)
    assert [on_gpu(device) for device in ("auto", "cpu", "cuda")] == [False, False, True]
    monkeypatch.setattr(models, "GPU_SITES", 5)
    assert [on_gpu(device) for device in ("auto", "cpu", "cuda")] == [True, False, True]
