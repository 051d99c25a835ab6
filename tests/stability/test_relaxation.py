import numpy as np
import pytest
from ase.build import bulk
from ase.calculators.emt import EMT
from ase.filters import FrechetCellFilter
from ase.neighborlist import neighbor_list
from ase.optimize import BFGS

from elemap.stability.cells import Cell, neighbors
from elemap.stability.models import ase_model
from elemap.stability.relaxation import relax
from elemap.stability.symmetry import Slope, space_group, symmetry_of

emt = ase_model(EMT, None).surface_of


@pytest.fixture
def alloy():
    atoms = bulk("Cu", a=4.1, cubic=True)
    atoms.symbols = "CuAuCuPd"
    atoms.rattle(0.1, seed=2)
    return atoms


def test_neighbours_are_those_of_ase_in_a_skewed_cell(cell_of, alloy):
    alloy.set_cell(alloy.cell @ np.array([[0.7, 0.9, 0], [0, 0.6, 0.8], [0, 0, 0.5]]), True)
    pairs = neighbors(cell_of(alloy), 5.0)
    first, second, lengths = neighbor_list("ijd", alloy, 5.0)
    ours = sorted(zip(pairs.first, pairs.second, pairs.lengths.round(6), strict=True))
    assert ours == sorted(zip(first, second, lengths.round(6), strict=True))


def test_free_parameters_are_those_of_the_wyckoff_positions(perovskite):
    symmetry = symmetry_of(perovskite)
    # Pnma: 2 for each of two sites 4c, 0 for 4b and 3 for 8d; and a, b and c.
    assert (symmetry.displacements().shape[2], symmetry.strains().shape[2]) == (7, 3)


def test_the_minimum_is_that_of_ase_in_fewer_steps(cell_of, alloy):
    relaxed = relax(cell_of(alloy), emt, 100)
    alloy.calc = EMT()
    peer = BFGS(FrechetCellFilter(alloy), logfile=None)
    peer.run(0.02)
    assert relaxed.state == "converged"
    assert relaxed.energy == pytest.approx(alloy.get_potential_energy() / 4, abs=1e-3)
    assert relaxed.steps < peer.nsteps


def test_symmetry_is_kept(cell_of):
    relaxed = relax(cell_of(bulk("Cu", "bcc", a=3.1)), emt, 100)
    assert space_group(relaxed.cell, 1e-5).symbol == "Im-3m"


def test_the_step_limit_holds_and_the_energy_is_the_cells(cell_of, alloy):
    relaxed = relax(cell_of(alloy), emt, 3)
    atoms = relaxed.cell.atoms()
    assert (relaxed.state, relaxed.steps) == ("unconverged", 3)
    assert relaxed.energy == pytest.approx(EMT().get_potential_energy(atoms) / 4)


def test_a_strained_cell_goes_on_where_a_settled_one_as_high_is_dropped(cell_of):
    squeezed, settled = bulk("Cu", a=3.35), bulk("Cu", "sc", a=2.4)
    assert EMT().get_potential_energy(squeezed) > 0.2 < EMT().get_potential_energy(settled)
    # EMT puts the lowest copper at about 0 eV.
    assert relax(cell_of(squeezed), emt, 100, bar=0.01).energy == pytest.approx(0, abs=0.01)
    dropped = relax(cell_of(settled), emt, 100, bar=0.01)
    assert (dropped.state, dropped.steps, dropped.energy) == ("dropped", 1, np.inf)


@pytest.mark.parametrize(
    ("slope", "state"),
    [
        (lambda cell: Slope(cell.volume, np.zeros((1, 3)), cell.volume * np.eye(3)), "collapsed"),
        (lambda cell: Slope(-cell.volume, np.zeros((1, 3)), -cell.volume * np.eye(3)), "collapsed"),
        (lambda cell: Slope(-1e3, np.zeros((1, 3)), 500 * np.eye(3)), "collapsed"),
        # A cusp: every step goes up, though the stress is large.
        (
            lambda cell: Slope(1e3 * abs(cell.volume - 27), np.zeros((1, 3)), 9 * np.eye(3)),
            "collapsed",
        ),
        (lambda cell: Slope(np.nan, np.zeros((1, 3)), np.eye(3)), "failed"),
    ],
)
def test_a_hole_in_the_model_gives_no_energy(slope, state):
    relaxed = relax(Cell.of(3 * np.eye(3), [[0, 0, 0]], [29]), lambda *_: slope, 150)
    assert (relaxed.state, relaxed.energy) == (state, np.inf)
