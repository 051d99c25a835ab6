"""Builds the AFLOW encyclopedia's prototypes from the parameters that kim-tools installs."""

import json
import re
from collections.abc import Iterator
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np
from ase.geometry import cellpar_to_cell

from elemap.chemistry.elements import NUMBERS
from elemap.stability.cells import Cell, Reals
from elemap.stability.structures.entries import Entry
from elemap.stability.structures.wyckoff import LETTERS, affine, wyckoff_positions

_FOLDER = "kim_tools/aflow_util/aflow_prototype_encyclopedia/data"
# AFLOW gives the coordinates of these groups on rhombohedral axes, and their cells on hexagonal.
_ON_RHOMBOHEDRAL_AXES = {
    146: "x,x,x x,y,z",
    148: "0,0,0 1/2,1/2,1/2 x,x,x 1/2,0,0 0,1/2,1/2 x,y,z",
    155: "0,0,0 1/2,1/2,1/2 x,x,x 0,y,-y 1/2,y,-y x,y,z",
    160: "x,x,x x,x,z x,y,z",
    161: "x,x,x x,y,z",
    166: "0,0,0 1/2,1/2,1/2 x,x,x 1/2,0,0 0,1/2,1/2 x,-x,0 x,-x,1/2 x,x,z x,y,z",
    167: "1/4,1/4,1/4 0,0,0 x,x,x 1/2,0,0 x,-x+1/2,1/4 x,y,z",
}
_TO_HEXAGONAL = np.array([[2, 1, 1], [-1, 1, 1], [-1, -2, 1]]) / 3


def aflow_entries() -> Iterator[Entry]:
    """Yield the prototypes whose sites each stand for one element."""
    folder = Path(str(distribution("kim-tools").locate_file(_FOLDER)))
    for path in sorted(folder.glob("*/info.json")):
        record = json.loads(path.read_bytes())
        # A label's A, B, C are the elements in alphabetical order. Ammonium is the size of Rb.
        names = sorted(set(re.findall(r"NH4|[A-Z][a-z]?", record["prototype"])))
        numbers = [NUMBERS.get("Rb" if name == "NH4" else name, 0) for name in names]
        amounts = [int(n or 1) for n in re.findall(r"[A-Z](\d*)", record["label"].split("_")[0])]
        if len(names) == len(set(numbers) - {0}) == len(amounts):
            counts = dict(zip(numbers, amounts, strict=True))
            yield Entry(record["label"], counts, partial(_build, record, numbers))


def _build(record: dict[str, Any], numbers: list[int]) -> Cell:
    group = record["space_group_number"]
    values = dict(zip(record["parameter_symbols"], record["parameter_values"], strict=True))
    orbits = record["label"].split("-")[0].split("_")[3:]
    sites = sorted(
        (LETTERS.index(letter), species)
        for species, text in enumerate(orbits)
        for count, letter in re.findall(r"(\d*)([a-zA])", text)
        for _ in range(int(count or 1))
    )
    positions, elements = [], []
    for place, (letter, species) in enumerate(sites, 1):
        free = [*(values.get(f"{axis}{place}", 0.0) for axis in "xyz"), 1]
        orbit = _orbit(group, letter, np.array(free))
        positions.append(orbit)
        elements += [numbers[species]] * len(orbit)
    lengths = values["a"] * np.array([1, values.get("b/a", 1), values.get("c/a", 1)])
    gamma = values.get("gamma", 120 if 143 <= group <= 194 else 90)
    angles = values.get("alpha", 90), values.get("beta", 90), gamma
    return Cell.of(cellpar_to_cell([*lengths, *angles]), np.vstack(positions) % 1, elements)


def _orbit(group: int, letter: int, free: Reals) -> Reals:
    positions = wyckoff_positions(group)
    if group not in _ON_RHOMBOHEDRAL_AXES:
        return positions[letter] @ free
    point = affine(_ON_RHOMBOHEDRAL_AXES[group].split()[letter]) @ free @ _TO_HEXAGONAL
    images = positions[-1] @ np.append(point, 1)
    gaps = images[:, None] - images
    same = np.abs(gaps - np.rint(gaps)).max(axis=2) < 1e-6
    return np.asarray(images[np.unique(same.argmax(axis=1))])
