"""Settles charged soft spheres, which makes a random cell plausible for one call of a potential."""

import math
from typing import NamedTuple

import numpy as np

from elemap.runtime.jit import fast_kernel, inner_kernel
from elemap.stability.cells import Ints, Reals

CUTOFF = 6.5
_BINS = 2048  # Of squared distance.
_COULOMB = 14.4  # eV·Å
_STEPS = 160


class Orbits(NamedTuple):
    """A cell's symmetry. Forces are summed only for the first atom of each orbit."""

    offsets: Ints  # Where each orbit's atoms start.
    following: Reals  # [atom]: takes a fractional move of its orbit's first atom to its own.
    averaging: Reals  # Takes a stress, as 9 numbers, to its mean over the rotations.


def pair_tables(charges: Reals, radii: Reals) -> Reals:
    """Return [kind, kind, bin]: a pair's energy, and its derivative by distance over distance."""
    distance = CUTOFF * np.sqrt((np.arange(_BINS + 1) + 0.5) / _BINS)
    # The Coulomb sum is damped, and shifted so that it ends smoothly (Wolf, Fennell).
    coulomb = np.array([math.erfc(0.28 * r) / r for r in distance])
    coulomb -= coulomb[-1] + (distance - distance[-1]) * np.gradient(coulomb, distance)[-1]
    product = np.outer(charges, charges)
    contact = np.maximum(radii[:, None] + radii, 1.0) * np.where(product > 0, 1.1, 1)
    # Born's repulsion, of a strength that balances a bond's share of the Madelung energy.
    strength = np.where(product < 0, -product * _COULOMB * 0.32 / (9 * contact), 0.1)
    # Below two thirds of contact the wall is a ramp, or overlapping atoms would set every step.
    ratio = distance / contact[:, :, None]
    wall = np.maximum(ratio, 2 / 3) ** -9 * (1 + 13.5 * np.maximum(2 / 3 - ratio, 0))
    softened = np.interp(np.maximum(ratio, 2 / 3) * contact[:, :, None], distance, coulomb)
    energy = _COULOMB * product[:, :, None] * softened + strength[:, :, None] * wall
    return np.stack([energy, np.gradient(energy, distance, axis=2) / distance], axis=3)


# The kernels have only loops: array expressions and `np.linalg` take five times as long to compile.


@fast_kernel
def settle(
    lattice: Reals, positions: Reals, kinds: Ints, orbits: Orbits, tables: Reals, pressure: float
) -> float:
    """Move `lattice` and `positions` downhill. Return the enthalpy per atom, or 1e9 on failure."""
    count, offsets = len(kinds), orbits.offsets
    sites = len(offsets) - 1
    weight = 1.5 * math.sqrt(count)  # Makes a strain about as stiff as a displacement.
    # A row for each orbit, then three for the strain.
    gradient, last = np.zeros((sites + 3, 3)), np.zeros((sites + 3, 3))
    dual, moves = np.zeros((3, 3)), np.zeros((sites + 3, 3))
    rate, enthalpy = 0.01, 0.0
    for _ in range(_STEPS):
        volume = _invert(lattice, dual)
        if max(_reach(dual)) > 3.5 or volume > 150 * count:
            return 1e9
        enthalpy = _forces(lattice, dual, positions, kinds, orbits, tables, gradient)
        enthalpy += pressure * volume
        steepest = bend = square = 0.0
        for row in range(sites + 3):
            for axis in range(3):
                if row >= sites:
                    gradient[row, axis] += pressure * volume * (row - sites == axis)
                    gradient[row, axis] /= weight
                copies = offsets[row + 1] - offsets[row] if row < sites else 1
                steepest = max(steepest, abs(gradient[row, axis]))
                bend += copies * (last[row, axis] - gradient[row, axis]) * last[row, axis]
                square += copies * last[row, axis] * last[row, axis]
                last[row, axis] = gradient[row, axis]
        if steepest < 0.02:
            break
        # Barzilai and Borwein's step length.
        rate = min(rate * square / bend if bend > 0 else 2 * rate, 0.3 / steepest)
        for row in range(sites + 3):
            for axis in range(3):
                if row < sites:
                    moves[row, axis] = rate * _dot(gradient, row, dual, axis)
                else:
                    moves[row, axis] = rate * _dot(lattice, row - sites, gradient, sites + axis)
        for axis in range(3):
            for row in range(3):
                lattice[row, axis] -= moves[sites + row, axis] / weight
            for site in range(sites):
                for atom in range(offsets[site], offsets[site + 1]):
                    positions[atom, axis] -= _dot(orbits.following[atom], axis, moves, site)
    return enthalpy / count


@inner_kernel
def _dot(a: Reals, i: int, b: Reals, j: int) -> float:
    return float(a[i, 0] * b[j, 0] + a[i, 1] * b[j, 1] + a[i, 2] * b[j, 2])


@fast_kernel
def _reach(dual: Reals) -> tuple[float, float, float]:
    """Return how many cells the cutoff spans along each axis."""
    a, b, c = _dot(dual, 0, dual, 0), _dot(dual, 1, dual, 1), _dot(dual, 2, dual, 2)
    return CUTOFF * math.sqrt(a), CUTOFF * math.sqrt(b), CUTOFF * math.sqrt(c)


@fast_kernel
def _invert(lattice: Reals, dual: Reals) -> float:
    """Fill `dual` with the reciprocal vectors, and return the volume."""
    for row in range(3):
        for axis in range(3):
            i, j, k, m = (row + 1) % 3, (row + 2) % 3, (axis + 1) % 3, (axis + 2) % 3
            dual[row, axis] = lattice[i, k] * lattice[j, m] - lattice[i, m] * lattice[j, k]
    volume = _dot(lattice, 0, dual, 0)
    for place in range(9):
        dual[place // 3, place % 3] /= volume
    return abs(volume)


@fast_kernel
def _forces(
    lattice: Reals,
    dual: Reals,
    positions: Reals,
    kinds: Ints,
    orbits: Orbits,
    tables: Reals,
    gradient: Reals,
) -> float:
    """Return the energy, and fill `gradient`."""
    sites, energy = len(orbits.offsets) - 1, 0.0
    ra, rb, rc = _reach(dual)
    xx = yy = zz = xy = xz = yz = 0.0
    for site in range(sites):
        i = orbits.offsets[site]
        share, fx, fy, fz = (orbits.offsets[site + 1] - i) / 2, 0.0, 0.0, 0.0
        for j in range(len(kinds)):
            u = positions[j, 0] - positions[i, 0]
            v = positions[j, 1] - positions[i, 1]
            w = positions[j, 2] - positions[i, 2]
            first, second = kinds[i], kinds[j]
            for a in range(math.ceil(-ra - u), math.floor(ra - u) + 1):
                for b in range(math.ceil(-rb - v), math.floor(rb - v) + 1):
                    for c in range(math.ceil(-rc - w), math.floor(rc - w) + 1):
                        p, q, r = u + a, v + b, w + c
                        x = p * lattice[0, 0] + q * lattice[1, 0] + r * lattice[2, 0]
                        y = p * lattice[0, 1] + q * lattice[1, 1] + r * lattice[2, 1]
                        z = p * lattice[0, 2] + q * lattice[1, 2] + r * lattice[2, 2]
                        place = (x * x + y * y + z * z) * (_BINS / CUTOFF**2)
                        if place < _BINS and (i != j or a or b or c):
                            energy += share * tables[first, second, int(place), 0]
                            pull = tables[first, second, int(place), 1]
                            fx, fy, fz = fx - pull * x, fy - pull * y, fz - pull * z
                            pull *= share
                            xx, yy, zz = xx + pull * x * x, yy + pull * y * y, zz + pull * z * z
                            xy, xz, yz = xy + pull * x * y, xz + pull * x * z, yz + pull * y * z
        gradient[site, 0], gradient[site, 1], gradient[site, 2] = fx, fy, fz
    stress = xx, xy, xz, xy, yy, yz, xz, yz, zz
    for place in range(9):
        mean = 0.0
        for other in range(9):
            mean += orbits.averaging[place, other] * stress[other]
        gradient[sites + place // 3, place % 3] = mean
    return energy
