"""Generates symmetric cells: ions on random Wyckoff positions, settled as charged spheres."""

import random
from functools import cache
from itertools import combinations

import numpy as np
from ase.geometry import cellpar_to_cell

from elemap.chemistry.compositions import offsets_of
from elemap.stability.cells import Cell, Reals
from elemap.stability.compounds import Compound
from elemap.stability.structures.packing import Orbits, pair_tables, settle
from elemap.stability.structures.wyckoff import wyckoff_positions
from elemap.stability.symmetry import primitive

TRIALS, KEPT = 200, 8  # Of one batch.
# Random cells larger than this seldom land near a good structure.
LARGEST = 40
UNITS = (1, 2, 2, 3, 4, 4, 4, 6, 8)  # Formula units in a primitive cell, the commonest repeated.
# Space groups in which inorganic crystals are often found, the commonest several times.
_COMMON = """2 2 4 5 8 9 10 11 11 12 12 12 13 14 14 14 14 14 15 15 15 15 19 20 26 29 31 33 36 36 38
    40 43 46 55 57 58 59 60 61 62 62 62 62 63 63 63 64 65 69 70 71 72 74 82 86 87 88 92 113 114 121
    122 123 127 129 136 137 139 140 141 142 146 147 148 148 155 160 161 162 163 164 165 166 167 173
    176 185 186 189 193 194 198 199 205 206 217 218 220 225 227"""
COMMON_GROUPS = tuple(map(int, _COMMON.split()))


def generate(compound: Compound, groups: tuple[int, ...], seed: int) -> list[Cell]:
    """Return the best few of a batch of random cells in these space groups."""
    chance = random.Random(seed)
    charges = np.array(compound.charges, float)
    if compound.ionic:  # Mixed valence and peroxides: the anions make up the difference.
        totals = charges * compound.amounts
        charges[charges < 0] *= -totals[charges > 0].sum() / totals[charges < 0].sum()
    # The radii are those of six neighbours. In some batches a cation has that of four.
    radii = compound.radii() - [0.14 * (q > 0) * chance.randrange(2) for q in charges]
    if compound.ionic:
        weights = [(charges * sign > 0) * np.array(compound.amounts) for sign in (1, -1)]
        bond = sum(np.average(radii, weights=each) for each in weights)
        volume, pressure = 1.3 * max(bond, 1.9) ** 3, 0.005
    else:
        volume = 0.8 * np.average(2 * radii, weights=compound.amounts) ** 3
        pressure = 1.5 / volume
    tables = pair_tables(charges, radii)
    found: list[tuple[float, Cell]] = []
    for _ in range(30 * TRIALS):
        if drawn := _random_cell(compound, chance.choice(groups), volume, chance):
            cell, orbits = drawn
            found.append((settle(*cell, orbits, tables, pressure), cell))
            if len(found) == TRIALS:
                break
    best: list[Cell] = []
    last = -np.inf
    for enthalpy, cell in sorted(found, key=lambda pair: pair[0]):
        if enthalpy < 1e8 and enthalpy - last > 0.004 and len(best) < KEPT:
            best.append(primitive(cell.substituted(dict(enumerate(compound.numbers))), 0.1))
            last = enthalpy
    return best


@cache
def _primitive_setting(group: int) -> tuple[Reals, list[Reals]]:
    """Return primitive lattice vectors in the standard cell, and each position's maps for them."""
    general = wyckoff_positions(group)[-1]
    shifts = general[(general[:, :, :3] == np.eye(3)).all(axis=(1, 2)), :, 3]
    vectors = np.vstack([shifts[1:] - np.rint(shifts[1:]), np.eye(3)])
    basis = next(
        np.array(triple)
        for triple in combinations(vectors, 3)
        if np.isclose(abs(np.linalg.det(np.array(triple))) * len(shifts), 1)
    )
    change = np.linalg.inv(basis).T
    return basis, [change @ maps[: len(maps) // len(shifts)] for maps in wyckoff_positions(group)]


def _random_cell(
    compound: Compound, group: int, volume: float, chance: random.Random
) -> tuple[Cell, Orbits] | None:
    """Return a cell whose numbers count the compound's elements, or None if they did not fit."""
    basis, positions = _primitive_setting(group)
    units = chance.choice([count for count in UNITS if count * compound.atoms <= LARGEST] or [1])
    free = list(range(len(positions)))
    sites: list[tuple[int, Reals]] = []
    following = []
    for kind, amount in enumerate(compound.amounts):
        left = amount * units
        while left:
            fitting = [place for place in free if len(positions[place]) <= left]
            if not fitting:
                return None
            (place,) = chance.choices(fitting, [len(positions[p]) ** 1.5 for p in fitting])
            sites.append((kind, positions[place]))
            following.append(_following(group, place))
            left -= len(positions[place])
            if not positions[place][0, :, :3].any():  # A fixed point holds one atom.
                free.remove(place)
    points = [maps @ [chance.random(), chance.random(), chance.random(), 1] for _, maps in sites]
    kinds = [kind for kind, maps in sites for _ in maps]
    cell = Cell.of(basis @ _random_lattice(group, chance), np.vstack(points), kinds)
    orbits = Orbits(offsets_of(list(map(len, following))), np.vstack(following), _averaging(group))
    return cell.scaled((volume / cell.volume) ** (1 / 3)), orbits


@cache
def _following(group: int, place: int) -> Reals:
    linear = _primitive_setting(group)[1][place][:, :, :3]
    return np.asarray(linear @ np.linalg.pinv(linear[0]))


@cache
def _averaging(group: int) -> Reals:
    lattice = _random_lattice(group, random.Random(0))  # All of a group have the same rotations.
    turns = np.linalg.inv(lattice) @ wyckoff_positions(group)[-1][:, :, :3].mT @ lattice
    return np.asarray(np.mean([np.kron(turn, turn) for turn in turns], axis=0))


def _random_lattice(group: int, chance: random.Random) -> Reals:
    a, b, c = (chance.lognormvariate(0, 0.35) for _ in range(3))
    alpha, beta, gamma = (chance.uniform(70, 110) for _ in range(3))
    shape = [a, a if group > 74 else b, a if group > 194 else c]
    gamma = gamma if group < 3 else 120 if 143 <= group <= 194 else 90
    angles = [alpha if group < 3 else 90, beta if group < 16 else 90, gamma]
    return np.asarray(cellpar_to_cell([*shape, *angles]))
