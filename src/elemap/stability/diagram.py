"""Lays a candidate and its competitors out between two or three phases, for `plots.hull`."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull

from elemap.runtime.errors import InputError
from elemap.stability.competitors import between
from elemap.stability.phases import Phase


class Diagram(NamedTuple):
    """`points` has a row for each structure, the candidate's first and each phase's lowest first.

    Its columns are `formula`, `candidate`, `lowest`, `energy` (of formation from the corners, in
    meV per `unit`), and the share of the units that each corner gives. `facets` are the rows
    that span each piece of the hull.
    """

    corners: list[str]
    unit: str
    points: pd.DataFrame
    facets: list[list[int]]


def diagram_of(
    candidate: Phase, competitors: list[Phase], end_members: list[Phase], products: list[Phase]
) -> Diagram:
    """The end members are the corners, unless the decomposition leaves their line or triangle."""
    if not (candidate.polymorphs and products):
        raise InputError(f"cannot draw the hull of {candidate.formula}: it has no energy.")
    needed = [phase.compound for phase in (candidate, *products)]
    for corners in (end_members, products):
        members = [corner.compound for corner in corners]
        if len(corners) in (2, 3) and np.isfinite(between(members, needed)).all():
            break
    else:
        raise InputError(
            f"cannot draw the hull of {candidate.formula}: it needs {len(products)} corners, and a"
            " figure has two or three."
        )
    ionic = all(member.ionic for member in members)
    units = np.array([m.atoms * (m.cation_share if ionic else 1) for m in members])
    atoms = np.array([member.atoms for member in members])
    phases, rows = [candidate, *competitors], []
    for phase, moles in zip(phases, between(members, [p.compound for p in phases]), strict=True):
        base = (moles * atoms) @ [corner.energy for corner in corners]
        for rank, polymorph in enumerate(phase.polymorphs if np.isfinite(base) else ()):
            energy = 1000 * (polymorph.energy * (moles @ atoms) - base) / (moles @ units)
            shares = moles * units / (moles @ units)
            rows.append((phase.formula, phase is candidate, rank == 0, energy, *shares))
    names = [corner.formula for corner in corners]
    points = pd.DataFrame(rows, columns=["formula", "candidate", "lowest", "energy", *names])
    return Diagram(names, "cation" if ionic else "atom", points, _facets(points, names))


def _facets(points: pd.DataFrame, corners: list[str]) -> list[list[int]]:
    lowest = points[points["lowest"]]
    places = np.column_stack([lowest[corners[1:]].round(9), lowest["energy"] / 1000])
    # A point high above the middle gives the hull a volume, even when all energies are 0.
    lid = [*[1 / len(corners)] * (len(corners) - 1), places[:, -1].max() + 1]
    hull = ConvexHull(np.vstack([places, lid]))
    below = hull.simplices[hull.equations[:, -2] < -1e-6]
    return [lowest.index[facet].tolist() for facet in below]
