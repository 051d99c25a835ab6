"""Counts the atoms on the sites of a CIF block: occupancy times multiplicity."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

import gemmi
import numpy as np
from gemmi.cif import Block, as_number, as_string
from numpy.typing import NDArray

from elemap.chemistry.elements import NUMBERS
from elemap.files.symmetry import (
    Operations,
    find_group,
    group_operations,
    listed_operations,
    multiplicities,
)
from elemap.runtime.errors import InputError

GROUP_SYMBOL = (
    "_space_group_name_H-M_alt",
    "_symmetry_space_group_name_H-M",
    "_space_group.name_H-M_alt",
)
GROUP_NUMBER = ("_space_group_IT_number", "_symmetry_Int_Tables_number", "_space_group.IT_number")
_HALL = ("_space_group_name_Hall", "_symmetry_space_group_name_Hall", "_space_group.name_Hall")
_OPERATIONS = (
    "_space_group_symop_operation_xyz",
    "_symmetry_equiv_pos_as_xyz",
    "_space_group_symop.operation_xyz",
)
_CELL = ("length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma")
_ELEMENT_OF = {symbol: symbol for symbol in NUMBERS} | {"D": "H"}
# Mineralogists' names for an oxygen together with its hydrogens.
_HYDROGENS_OF = {"wat": 2, "o-h": 1}
_NAME = re.compile(r"(?i:wat|o-h)|[A-Za-z]{0,2}")
Amounts = dict[str, float]


def first_value(block: Block, *tags: str) -> str:
    """Return the text of the first of `tags` that the block gives a value, or else ''."""
    for tag in tags:
        values = block.find_values(tag)
        if len(values) and (text := values.str(0).strip()):
            return text
    return ""


@dataclass(frozen=True)
class Sites:
    """The atom sites of one block."""

    block: Block
    prefix: str

    @classmethod
    def of(cls, block: Block) -> "Sites | None":
        for prefix in ("_atom_site_", "_atom_site."):
            if any(x not in ("?", ".") for x in block.find_values(prefix + "fract_x")):
                return cls(block, prefix)
        return None

    def texts(self, name: str) -> list[str]:
        """Return a column as written, or nothing if it is absent or belongs to another loop."""
        values = self.block.find_values(self.prefix + name)
        return list(values) if len(values) == len(self) else []

    def numbers(self, name: str, default: float) -> NDArray[np.float64]:
        texts = self.texts(name)
        if not texts:
            return np.full(len(self), default)
        return np.array([as_number(text.strip("'\""), default) for text in texts])

    def __len__(self) -> int:
        return len(self.block.find_values(self.prefix + "fract_x"))

    def contents(self, expected: Collection[str]) -> list[Amounts]:
        """Return the atoms in the cell.

        There is more than one count where the block leaves its origin open. `expected` holds the
        elements that the block names elsewhere, which settle labels such as `HO1`.
        """
        positions = np.array([self.numbers(f"fract_{axis}", np.nan) for axis in "xyz"]).T
        occupancies = self.numbers("occupancy", 1.0)
        stated = self.numbers("symmetry_multiplicity", 0.0)
        unplaced = np.isnan(positions).any(axis=1)
        if "dum" in (flags := self.texts("calc_flag")):
            # A dummy at -1, -1, -1 stands for atoms that were not located; any other is a marker.
            dummy = np.array(flags) == "dum"
            unplaced |= dummy & (positions == -1).all(axis=1)
            occupancies[dummy & ~unplaced] = 0
        occupancies[unplaced & (stated == 0)] = 0
        positions[unplaced] = 0
        real = np.flatnonzero(occupancies > 0).tolist()
        elements, hydrogens = self._species(real, expected)

        cell = self._cell()
        options = [multiplicities(o, positions, occupancies, cell) for o in self._settings(cell)]
        if len(options) > 1:
            options = [m for m in options if (m == stated)[~unplaced].all()] or options
        counts = []
        for option in options:
            atoms = (np.where(unplaced, stated, option) * occupancies)[real]
            amounts: Amounts = {}
            for element, amount in zip(elements, atoms.tolist(), strict=True):
                amounts[element] = amounts.get(element, 0) + amount
            if attached := float(atoms @ hydrogens):
                amounts["H"] = amounts.get("H", 0) + attached
            counts.append(amounts)
        return counts

    def is_ordered(self) -> bool:
        """Say whether no site is partly occupied."""
        occupancies = self.numbers("occupancy", 1.0)
        return not ((occupancies > 0) & (occupancies <= 0.999)).any()

    def _species(
        self, sites: Sequence[int], expected: Collection[str]
    ) -> tuple[list[str], NDArray[np.float64]]:
        """Return each site's element, and the hydrogens that it carries."""
        types, labels = self.texts("type_symbol"), self.texts("label")
        if not types and not labels:
            raise InputError("its sites have neither labels nor types")
        typed = [bool(types) and (types[i] not in ("?", ".") or not labels) for i in sites]
        names = [_name((types if t else labels)[i]) for i, t in zip(sites, typed, strict=True)]
        if not expected and not all(typed):
            listed = (_name(kind) for kind in self.block.find_values("_atom_type_symbol"))
            expected = {_ELEMENT_OF.get(name.capitalize(), "") for name in listed}
        pairs, distinct = list(zip(names, typed, strict=True)), set(names)
        known = {pair: _element(*pair, expected, distinct) for pair in dict.fromkeys(pairs)}
        elements = [known[pair] for pair in pairs]
        if self.texts("attached_hydrogens") or "H" in known.values():
            return elements, self.numbers("attached_hydrogens", 0.0)[sites]
        return elements, np.array([_HYDROGENS_OF.get(name.lower(), 0.0) for name in names])

    def _cell(self) -> gemmi.UnitCell:
        stem = "_cell" + self.prefix[-1]
        edges = [as_number(self.block.find_value(stem + name) or "?") for name in _CELL]
        try:
            return gemmi.UnitCell(*edges) if all(e > 0 for e in edges) else gemmi.UnitCell()
        except (RuntimeError, ValueError):
            return gemmi.UnitCell()

    def _settings(self, cell: gemmi.UnitCell) -> list[Operations]:
        """Return the block's operations, or those of each setting that its space group allows."""
        for tag in _OPERATIONS:
            if (triplets := tuple(self.block.find_values(tag))) and triplets[0] not in ("?", "."):
                return [listed_operations(triplets)]
        if hall := first_value(self.block, *_HALL):
            try:
                return [group_operations(gemmi.symops_from_hall(hall))]
            except (RuntimeError, ValueError):
                pass  # The other symbols may still be sound.
        for tags in (GROUP_SYMBOL, GROUP_NUMBER):
            symbol = first_value(self.block, *tags)
            if group := find_group(symbol, cell.alpha, cell.gamma):
                groups = [group]
                if group.ext == "1" and not re.search(r": ?1$| S$", symbol):
                    groups.append(gemmi.SpaceGroup(group.hm + ":2"))
                return [group_operations(each.operations()) for each in groups]
        if first_value(self.block, *_HALL, *GROUP_SYMBOL, *GROUP_NUMBER):
            raise InputError("it lists no symmetry operations, and its space group is unknown")
        raise InputError("it gives no symmetry")


@lru_cache(maxsize=8192)
def _name(text: str) -> str:
    """Return the part of a label or a type that can name an element: `Fe` of `FeM1` or `Fe3+`."""
    text = as_string(text).strip()
    return match[0] if (match := _NAME.match(text)) and match[0] else text


def _element(name: str, typed: bool, expected: Collection[str], names: Collection[str]) -> str:
    """Return the element that a site's `name` stands for, among the block's other `names`."""
    if name.lower() in _HYDROGENS_OF:
        return "O"
    long, short = _ELEMENT_OF.get(name.capitalize()), _ELEMENT_OF.get(name[:1].upper())
    if long and short and long != short and not typed:
        if (long in expected) != (short in expected):
            return long if long in expected else short
        if name.isupper():
            if any(other.istitle() and len(other) == 2 and other in NUMBERS for other in names):
                return short  # This file would have written Ho.
            if name == "HO" or short in names:
                raise InputError(f"the site label {name} may be {long} or {short}")
    if element := long or short:
        return element
    raise InputError(f"the site {name!r} is not an element")
