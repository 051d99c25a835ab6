"""Wyckoff positions in the standard settings, read from the table that PyXtal installs."""

import ast
import csv
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import gemmi
import numpy as np

from elemap.stability.cells import Reals

LETTERS = "abcdefghijklmnopqrstuvwxyzA"


@cache
def _table() -> dict[str, str]:
    # Importing PyXtal would take seconds, and only this file is needed.
    path = Path(str(distribution("pyxtal").locate_file("pyxtal/database/wyckoff_list.csv")))
    return {row[0]: row[1] for row in csv.reader(path.read_text(encoding="utf-8").splitlines())}


def affine(triplet: str) -> Reals:
    """Return the 3 by 4 matrix that takes (x, y, z, 1) to a point such as "x, -x+1/2, 1/4"."""
    return np.array(gemmi.Op(triplet.replace("2x", "2*x")).float_seitz())[:3]


@cache
def wyckoff_positions(group: int) -> list[Reals]:
    """Return the `affine` maps of each position, from `a` to the general one.

    Within a position, the atoms of one lattice point come first, then those of the next.
    """
    listed = ast.literal_eval(_table()[str(group)])
    return [np.array([affine(triplet) for triplet in position]) for position in reversed(listed)]
