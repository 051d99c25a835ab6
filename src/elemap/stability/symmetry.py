"""A cell's symmetry, from spglib, and the motions that keep it."""

import os
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import spglib

from elemap.stability.cells import Cell, Ints, Reals

# Atoms this close to a symmetric arrangement, in Å, are taken to have it.
TOLERANCE = 0.02


class Slope(NamedTuple):
    """A cell's energy in eV, and its derivatives by Cartesian positions and by strain."""

    energy: float
    by_positions: Reals
    by_strain: Reals


class Symmetry(NamedTuple):
    """Operation `g` turns a row vector by `rotations[g]`, and atom `i` into `images[g, i]`."""

    rotations: Reals
    images: Ints

    def displacements(self) -> Reals:
        """Return an orthonormal basis [atom, axis, mode] of the motions that keep the symmetry."""
        atoms = self.images.shape[1]
        modes = []
        for site in np.unique(self.images.min(axis=0)):
            orbit = np.zeros((atoms, 3, 3))
            np.add.at(orbit, self.images[:, site], self.rotations.mT)
            modes.append(_range(orbit.reshape(-1, 3)))
        return np.hstack(modes).reshape(atoms, 3, sum(mode.shape[1] for mode in modes))

    def strains(self) -> Reals:
        """Return an orthonormal basis [axis, axis, mode] of the strains that keep the symmetry."""
        mean = np.einsum("gai,gbj->ijab", self.rotations, self.rotations)
        return _range((mean + mean.swapaxes(0, 1)).reshape(9, 9)).reshape(3, 3, -1)


def _range(matrix: Reals) -> Reals:
    vectors, sizes, _ = np.linalg.svd(matrix, full_matrices=False)
    return np.asarray(vectors[:, sizes > 1e-3])


def _ask(question: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Return spglib's answer, or None. Its versions differ in how they say that they have none."""
    os.environ.setdefault("SPGLIB_WARNING", "OFF")  # Or it prints each retry.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        try:
            return question(*arguments, **options)
        except spglib.SpglibError:
            return None


def primitive(cell: Cell, tolerance: float = TOLERANCE) -> Cell:
    """Return the smallest and most compact cell, with its symmetry made exact."""
    found = _ask(spglib.standardize_cell, cell, to_primitive=True, symprec=tolerance)
    cell = cell if found is None else Cell.of(*found)
    lattice = _ask(spglib.delaunay_reduce, cell.lattice)
    if lattice is None:
        return cell
    return Cell.of(
        lattice, cell.positions @ cell.lattice @ np.linalg.inv(lattice) % 1, cell.numbers
    )


def symmetry_of(cell: Cell) -> Symmetry:
    """Return the operations that `cell` has exactly."""
    found = _ask(spglib.get_symmetry, cell, symprec=1e-5)
    if found is None:
        return Symmetry(np.eye(3)[None], np.arange(len(cell.numbers))[None])
    turns = found["rotations"].mT
    moved = cell.positions @ turns + found["translations"][:, None]
    gaps = moved[:, :, None] - cell.positions
    images = np.abs(gaps - np.rint(gaps)).sum(axis=3).argmin(axis=2)
    return Symmetry(np.linalg.inv(cell.lattice) @ turns @ cell.lattice, images)


class SpaceGroup(NamedTuple):
    number: int
    symbol: str
    sites: tuple[str, ...]  # The site symmetry of each atom.


def space_group(cell: Cell, tolerance: float = 0.1) -> SpaceGroup:
    """Return the space group, by default at the tolerance that the Materials Project uses."""
    found = _ask(spglib.get_symmetry_dataset, cell, symprec=tolerance)
    if found is None:
        return SpaceGroup(1, "P1", ("1",) * len(cell.numbers))
    sites = tuple(site.replace(".", "") for site in found.site_symmetry_symbols)
    return SpaceGroup(found.number, found.international.replace("_", ""), sites)
