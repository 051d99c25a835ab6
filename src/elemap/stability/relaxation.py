"""Relaxes a cell's atoms and lattice together, within its symmetry and a limit of steps.

The method is L-BFGS, preconditioned by springs between neighbours. The springs know which
motions are stiff and how atoms follow a strain, which the steps would otherwise have to learn.
"""

from collections import deque
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from ase.data import covalent_radii

from elemap.stability.cells import Cell, Reals, neighbors
from elemap.stability.symmetry import Slope, Symmetry, primitive, symmetry_of

# Converged below this force in eV/Å, and this stress times volume in eV per atom.
MAX_FORCE = 0.02
MAX_MOVE, MAX_STRAIN = 0.35, 0.08  # In one step.
# A cell has collapsed if two atoms are within this share of their covalent radii.
CLOSEST = 0.55
VOLUMES = (2.5, 400.0)  # Å³ per atom.
# A potential also has holes at milder densities, where its energy falls without end. They show in
# forces that no sound cell has on the way, or at the end.
ANY_FORCE, LAST_FORCE = 100.0, 2.0
# The next step promises a fall f, but the valley bends and goes on. A cell is taken to fall by at
# most the square root of f times this, in eV per atom: a bound in proportion to its forces.
DEPTH = 0.6
FIRST_DEPTH = 1.35  # The first promise rests on the springs alone, and is less sure.

Surface = Callable[[Cell], Slope]
State = Literal["converged", "unconverged", "dropped", "collapsed", "failed"]


class Relaxed(NamedTuple):
    """Where a relaxation ended. Energies are in eV per atom, and infinite if it was cut short."""

    cell: Cell
    energy: float
    state: State
    steps: int  # Calls of the model.
    reason: str = ""


def relax(
    cell: Cell, surface_of: Callable[[Cell, Symmetry], Surface], steps: int, bar: float = np.inf
) -> Relaxed:
    """Return the lowest point that at most `steps` calls of the model reach.

    The cell is dropped once its forces and stress leave no hope of an energy below `bar`.
    """
    if collapsed(cell):
        return Relaxed(cell, np.inf, "collapsed", 0)
    cell = primitive(cell, 1e-3)
    symmetry = symmetry_of(cell)
    surface, modes = surface_of(cell, symmetry), _Modes(cell, symmetry)
    atoms = len(cell.numbers)
    history: deque[tuple[Reals, Reals]] = deque(maxlen=25)
    trial = point = gradient = np.zeros(modes.count)
    energy, trust, walked = np.inf, 1.0, np.inf
    for call in range(1, steps + 1):
        tried = modes.cell_at(trial)
        if collapsed(tried):
            return Relaxed(tried, np.inf, "collapsed", call - 1)
        slope = surface(tried)
        new = modes.gradient(trial, slope)
        if not np.isfinite([slope.energy, *new]).all():
            return Relaxed(tried, np.inf, "failed", call, reason="the energy is not a number")
        moved, change = trial - point, new - gradient
        if moved @ change > 0:
            history.append((moved, change))
        if slope.energy < energy + 1e-4 * atoms:
            if moved @ change < 0:
                history.clear()
            cell, point, energy, gradient = tried, trial, slope.energy, new
            trust = min(1.0, 2 * trust)
        else:
            trust = min(trust, modes.size(moved)) / 3
        # If even the shortest step goes uphill, the energy is as low as its own noise lets it be.
        force, stalled = modes.largest_force(gradient), trust < 0.003
        if force > (LAST_FORCE if stalled or call == steps else ANY_FORCE):
            return Relaxed(cell, np.inf, "collapsed", call)
        if stalled or force < MAX_FORCE:
            return Relaxed(cell, energy / atoms, "converged", call)
        if walked > 1:
            compliance, walked = np.asarray(np.linalg.inv(modes.stiffness(cell))), 0.0
        step = -_inverse_hessian(gradient, compliance, history)
        fall = max(-float(gradient @ step) / 2 / atoms, 0)
        if energy / atoms - np.sqrt(fall * (FIRST_DEPTH if call == 1 else DEPTH)) > bar:
            return Relaxed(cell, np.inf, "dropped", call)
        share = min(1.0, trust / modes.size(step))
        trial, walked = point + share * step, walked + share * modes.size(step)
    return Relaxed(cell, energy / atoms, "unconverged", steps)


def _inverse_hessian(vector: Reals, start: Reals, history: deque[tuple[Reals, Reals]]) -> Reals:
    shares = []
    for moved, change in reversed(history):
        shares.append(moved @ vector / (moved @ change))
        vector = vector - shares[-1] * change
    vector = start @ vector
    if history:
        moved, change = history[-1]
        vector *= min(max(float(moved @ change / (change @ start @ change)), 0.3), 3)
    else:
        vector *= 0.6  # Covalent bonds are stiffer than the springs, and overshooting costs more.
    for (moved, change), share in zip(history, reversed(shares), strict=True):
        vector += (share - change @ vector / (moved @ change)) * moved
    return vector


def collapsed(cell: Cell) -> bool:
    """Say whether atoms overlap or have flown apart, where no model can be trusted."""
    if not VOLUMES[0] < cell.volume < VOLUMES[1]:
        return True
    radii = CLOSEST * covalent_radii[cell.numbers]
    pairs = neighbors(cell, 2 * radii.max())
    return bool((pairs.lengths < radii[pairs.first] + radii[pairs.second]).any())


class _Modes:
    """Coordinates for a relaxation: amounts of the displacements, then of the strains."""

    def __init__(self, cell: Cell, symmetry: Symmetry) -> None:
        self.start, self.inverse = cell, np.linalg.inv(cell.lattice)
        self.moves, self.strains = symmetry.displacements(), symmetry.strains()
        self.split = self.moves.shape[2]
        self.count = self.split + self.strains.shape[2]
        self.sites, self.site_counts = np.unique(symmetry.images.min(axis=0), return_counts=True)

    def _parts(self, point: Reals) -> tuple[Reals, Reals]:
        return self.moves @ point[: self.split], self.strains @ point[self.split :]

    def cell_at(self, point: Reals) -> Cell:
        (lattice, positions, numbers), (moves, strain) = self.start, self._parts(point)
        return Cell(lattice + lattice @ strain, positions + moves @ self.inverse, numbers)

    def gradient(self, point: Reals, slope: Slope) -> Reals:
        stretch = np.eye(3) + self.strains @ point[self.split :]
        by_moves = np.einsum("ai,aim->m", slope.by_positions @ stretch, self.moves)
        by_strains = np.einsum("ij,ijm->m", np.linalg.solve(stretch, slope.by_strain), self.strains)
        return np.concatenate([by_moves, by_strains])

    def largest_force(self, gradient: Reals) -> float:
        forces, stress = self._parts(gradient)
        return float(max(np.linalg.norm(forces, axis=1).max(), np.abs(stress).max() / len(forces)))

    def size(self, step: Reals) -> float:
        """Return a step's length as a share of the longest allowed."""
        moves, strain = self._parts(step)
        return float(max(np.abs(moves).max() / MAX_MOVE, np.abs(strain).max() / MAX_STRAIN))

    def stiffness(self, cell: Cell) -> Reals:
        pairs = neighbors(cell, 1.8 * cell.volume ** (1 / 3), self.sites)
        # In eV/Å², this fits bonds from O2 (1.2 Å) to potassium (4.6 Å) within a small factor.
        springs = np.minimum(5 * (2 / pairs.lengths) ** 6, 80)
        springs *= np.repeat(self.site_counts, np.diff(pairs.offsets)) / 2
        shifts = self.moves[pairs.second] - self.moves[pairs.first]
        shifts = np.concatenate([shifts, np.tensordot(pairs.vectors, self.strains, 1)], axis=2)
        shifts *= np.sqrt(springs)[:, None, None]
        along = np.einsum("pi,pim->pm", pairs.vectors / pairs.lengths[:, None], shifts)
        across = shifts.reshape(-1, self.count)
        floor = np.where(np.arange(self.count) < self.split, 0.1, 0.1 * len(cell.numbers))
        return np.asarray(along.T @ along + 0.04 * across.T @ across + np.diag(floor))
