"""Counts the atoms on the sites of a CIF block: occupancy times multiplicity."""

import math
import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from operator import mul

import gemmi
import numpy as np
from gemmi.cif import Block, as_number, as_string

from elemap.chemistry.elements import NUMBERS
from elemap.files.symmetry import (
    FULL,
    Operations,
    find_group,
    first_equivalents,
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
_PARAMETERS = ("length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma")
_CELL = {f"_atom_site{mark}": [f"_cell{mark}{name}" for name in _PARAMETERS] for mark in "_."}
_ELEMENT_OF = {symbol: symbol for symbol in NUMBERS} | {"D": "H"}
# Mineralogists' names for an oxygen together with its hydrogens.
_HYDROGENS_OF = {"wat": 2, "o-h": 1}
_NAME = re.compile(r"(?i:wat|o-h)|[A-Za-z]{0,2}")
_UNKNOWN = frozenset("?.")
Amounts = dict[str, float]


def first_value(block: Block, *tags: str) -> str:
    """Return the text of the first of `tags` that the block gives a value, or else ''."""
    for tag in tags:
        if (values := block.find_values(tag)) and (text := values.str(0).strip()):
            return text
    return ""


def _loop(block: Block, tag: str) -> dict[str, list[str]]:
    """Return the columns of the loop that holds `tag`, by their tags in lower case."""
    if not (column := block.find_values(tag)):
        return {}
    if (loop := column.get_loop()) is None:  # One row may be written as plain items.
        return {item.pair[0].lower(): [item.pair[1]] for item in block if item.pair}
    values, width = loop.values, loop.width()
    return {name.lower(): values[i::width] for i, name in enumerate(loop.tags)}


class Sites:
    """The atom sites of one block. There may be none."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self._prefix = "_atom_site." if block.find_values("_atom_site.fract_x") else "_atom_site_"
        self._columns = _loop(block, self._prefix + "fract_x")
        xs = self._texts("fract_x")
        self.count = 0 if _UNKNOWN.issuperset(xs) else len(xs)
        self._occupancies = self._numbers("occupancy", 1.0)

    def _texts(self, name: str) -> list[str]:
        return self._columns.get(self._prefix + name, [])

    def _numbers(self, name: str, default: float) -> list[float]:
        numbers = list(map(as_number, texts := self._texts(name)))
        if math.isnan(sum(numbers)):
            numbers = [as_number(text.strip("'\""), default) for text in texts]
        return numbers or [default] * self.count

    def is_ordered(self) -> bool | None:
        """Say whether no site is partly occupied, if there are sites."""
        return not any(0 < share <= 0.999 for share in self._occupancies) if self.count else None

    def contents(self, expected: Collection[str], *, thorough: bool) -> list[Amounts]:
        """Return the atoms in the cell.

        There is more than one count where the block leaves its origin open. `expected` holds the
        elements that the block names elsewhere, which settle labels such as `HO1`. Only a
        `thorough` count compares the sites with each other, to find atoms that are listed twice.
        """
        if not self.count:
            raise InputError("it lists no atom sites")
        xyz = [self._numbers(name, math.nan) for name in ("fract_x", "fract_y", "fract_z")]
        stated = self._numbers("symmetry_multiplicity", 0.0)
        placed, unplaced = self._atoms(xyz, stated)
        if not placed:
            raise InputError("it lists no atom sites")
        elements, hydrogens = self._species(placed + unplaced, expected)
        if "H" in elements[len(placed) :]:  # These are the attached hydrogens, listed again.
            hydrogens = []
        positions, occupancies = np.array([*xyz, [1.0] * self.count]), self._occupancies
        if len(placed) < self.count:
            positions, occupancies = positions[:, placed], [occupancies[i] for i in placed]

        cell, given = self._cell(), [stated[i] for i in placed]
        options = [
            (o, multiplicities(o, positions, occupancies, given, cell))
            for o in self._settings(cell)
        ]
        if len(options) > 1:
            options = [o for o in options if o[1] == given] or options
        counts = []
        for operations, copies in options:
            shares = occupancies
            if thorough:
                shares = _once_each(first_equivalents(operations, positions), elements, shares)
            atoms = list(map(mul, shares, copies))
            atoms += [self._occupancies[i] * stated[i] for i in unplaced]
            amounts = dict.fromkeys(elements, 0.0)
            for element, amount in zip(elements, atoms, strict=True):
                amounts[element] += amount
            if attached := sum(map(mul, atoms, hydrogens)):
                amounts["H"] = amounts.get("H", 0) + attached
            counts.append(amounts)
        return counts

    def _atoms(self, xyz: list[list[float]], stated: list[float]) -> tuple[list[int], list[int]]:
        """Return the sites of located atoms, and those that stand for atoms not located."""
        flags = self._texts("calc_flag")
        if "dum" not in flags and min(self._occupancies) > 0 and not math.isnan(sum(map(sum, xyz))):
            return list(range(self.count)), []
        placed, unplaced = [], []
        for i, position in enumerate(zip(*xyz, strict=True)):
            # A dummy at -1, -1, -1 stands for atoms that were not located; any other is a marker.
            dummy, occupied = bool(flags) and flags[i] == "dum", self._occupancies[i] > 0
            if math.isnan(sum(position)) or (dummy and position == (-1, -1, -1)):
                unplaced += [i] * (occupied and stated[i] > 0)
            elif occupied and not dummy:
                placed.append(i)
        return placed, unplaced

    def _species(
        self, sites: Sequence[int], expected: Collection[str]
    ) -> tuple[list[str], list[float]]:
        """Return each site's element, and the hydrogens that it carries."""
        types, labels = self._texts("type_symbol"), self._texts("label")
        if not types and not labels:
            raise InputError("its sites have neither labels nor types")
        texts = types or labels
        elements = names = [_name(texts[i]) for i in sites]
        if not all(name in expected for name in set(names)):
            typed = [bool(types) and (types[i] not in _UNKNOWN or not labels) for i in sites]
            names = [
                n if t else _name(labels[i]) for n, t, i in zip(names, typed, sites, strict=True)
            ]
            if not expected:
                listed = (_name(kind) for kind in self.block.find_values("_atom_type_symbol"))
                expected = {_ELEMENT_OF.get(name.capitalize(), "") for name in listed}
            pairs, distinct = list(zip(names, typed, strict=True)), set(names)
            known = {pair: _element(*pair, expected, distinct) for pair in dict.fromkeys(pairs)}
            elements = [known[pair] for pair in pairs]
        if self._texts("attached_hydrogens"):
            attached = self._numbers("attached_hydrogens", 0.0)
            return elements, [attached[i] for i in sites]
        if elements == names or "H" in elements:
            return elements, []
        return elements, [_HYDROGENS_OF.get(name.lower(), 0.0) for name in names]

    def _cell(self) -> gemmi.UnitCell:
        find = self.block.find_value
        edges = [as_number(find(tag) or "0", 0) for tag in _CELL[self._prefix]]
        try:
            return gemmi.UnitCell(*edges) if min(edges) > 0 else gemmi.UnitCell()
        except (RuntimeError, ValueError):
            return gemmi.UnitCell()

    def _settings(self, cell: gemmi.UnitCell) -> list[Operations]:
        """Return the block's operations, or those of each setting that its space group allows."""
        for tag in _OPERATIONS:
            triplets = _loop(self.block, tag).get(tag)
            if triplets and triplets[0] not in _UNKNOWN:
                return [listed_operations("\n".join(triplets))]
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


def _once_each(
    places: Sequence[int], elements: Sequence[str], occupancies: Sequence[float]
) -> list[float]:
    """Return the occupancies, with 0 for a site that only repeats another by symmetry."""
    kept, filled, seen = [], dict.fromkeys(places, 0.0), set()
    for place, occupancy in zip(places, occupancies, strict=True):
        filled[place] += occupancy
    for place, element, occupancy in zip(places, elements, occupancies, strict=False):
        repeated = filled[place] > FULL and (place, element, occupancy) in seen
        seen.add((place, element, occupancy))
        kept.append(0.0 if repeated else occupancy)
    whole = [place for place, occupancy in zip(places, kept, strict=True) if occupancy >= 1]
    if len(set(whole)) < len(whole):
        raise InputError("it puts several whole atoms on one site")
    return kept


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
