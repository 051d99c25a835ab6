"""Settles charged soft spheres, which makes a random cell plausible for one call of a potential."""

import math

import numpy as np

from elemap.runtime.jit import fast_kernel
from elemap.stability.cells import Ints, Reals

CUTOFF = 6.5
_BINS = 2048  # Of squared distance.
_COULOMB = 14.4  # eV·Å
_STEPS = 160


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


@fast_kernel
def settle(lattice: Reals, positions: Reals, kinds: Ints, tables: Reals, pressure: float) -> float:
    """Move `lattice` and `positions` downhill. Return the enthalpy per atom, or 1e9 on failure.

    Forces have the cell's symmetry, so the steps keep it.
    """
    count = len(kinds)
    weight = 1.5 * math.sqrt(count)  # Makes a strain about as stiff as a displacement.
    gradient, last = np.zeros((count + 3, 3)), np.zeros((count + 3, 3))
    rate, enthalpy = 0.01, 0.0
    for _ in range(_STEPS):
        inverse, volume = np.linalg.inv(lattice), abs(np.linalg.det(lattice))
        reach = CUTOFF * np.sqrt((inverse * inverse).sum(axis=0))
        if reach.max() > 3.5 or volume > 150 * count:
            return 1e9
        enthalpy = _forces(lattice, positions, kinds, tables, reach, gradient) + pressure * volume
        for axis in range(3):
            gradient[count + axis, axis] += pressure * volume
        gradient[count:] /= weight
        steepest = np.abs(gradient).max()
        if steepest < 0.02:
            break
        # Barzilai and Borwein's step length.
        bend = ((last - gradient) * last).sum()
        rate = rate * (last * last).sum() / bend if bend > 0 else 2 * rate
        rate = min(rate, 0.3 / steepest)
        last[:] = gradient
        positions -= rate * gradient[:count] @ inverse
        lattice -= rate / weight * lattice @ gradient[count:]
    return enthalpy / count


@fast_kernel
def _forces(
    lattice: Reals, positions: Reals, kinds: Ints, tables: Reals, reach: Reals, gradient: Reals
) -> float:
    """Return the energy. Fill `gradient` with a row for each atom, then three for the strain."""
    count, energy = len(kinds), 0.0
    xx = yy = zz = xy = xz = yz = 0.0
    gradient[:] = 0
    for i in range(count):
        for j in range(i + 1):
            u = positions[j, 0] - positions[i, 0]
            v = positions[j, 1] - positions[i, 1]
            w = positions[j, 2] - positions[i, 2]
            share, first, second = 0.5 if i == j else 1.0, kinds[i], kinds[j]
            fx = fy = fz = 0.0
            for a in range(math.ceil(-reach[0] - u), math.floor(reach[0] - u) + 1):
                for b in range(math.ceil(-reach[1] - v), math.floor(reach[1] - v) + 1):
                    for c in range(math.ceil(-reach[2] - w), math.floor(reach[2] - w) + 1):
                        p, q, r = u + a, v + b, w + c
                        x = p * lattice[0, 0] + q * lattice[1, 0] + r * lattice[2, 0]
                        y = p * lattice[0, 1] + q * lattice[1, 1] + r * lattice[2, 1]
                        z = p * lattice[0, 2] + q * lattice[1, 2] + r * lattice[2, 2]
                        place = (x * x + y * y + z * z) * (_BINS / CUTOFF**2)
                        if place < _BINS and (i != j or a or b or c):
                            energy += share * tables[first, second, int(place), 0]
                            pull = share * tables[first, second, int(place), 1]
                            fx, fy, fz = fx + pull * x, fy + pull * y, fz + pull * z
                            xx, yy, zz = xx + pull * x * x, yy + pull * y * y, zz + pull * z * z
                            xy, xz, yz = xy + pull * x * y, xz + pull * x * z, yz + pull * y * z
            for axis, force in enumerate((fx, fy, fz)):
                gradient[j, axis] += force
                gradient[i, axis] -= force
    for place, stress in enumerate((xx, xy, xz, xy, yy, yz, xz, yz, zz)):
        gradient[count + place // 3, place % 3] = stress
    return energy
