"""Space groups, and how many copies of a site they make."""

from collections.abc import Iterable
from functools import lru_cache

import gemmi
import numpy as np
from numpy.typing import NDArray

from elemap.runtime.errors import InputError

# Each operation is a 3 × 4 matrix that acts on (x, y, z, 1).
Operations = NDArray[np.float64]
MAX_OPERATIONS = 2_000
_ROUNDING = 0.0021  # How far 0.333, 0.667 lands from itself, in fractions of a cell edge.
_TOO_CLOSE = 0.4  # Å: no two atoms are ever this near.


def space_group_number(symbol: str) -> int | None:
    """Return the number of a Hermann–Mauguin symbol, such as `R -3 c :H` or `P2_1/c`."""
    group = find_group(symbol)
    return group.number if group else None


def find_group(symbol: str, alpha: float = 0, gamma: float = 0) -> gemmi.SpaceGroup | None:
    """Look up a symbol or a number. The cell angles tell hexagonal from rhombohedral axes."""
    symbol = symbol.replace("_", "").strip()
    # ICSD ends a symbol with S or Z for the origin choice, and H or R for the axes.
    for ending, setting in ((" S", ":1"), (" Z", ":2"), (" H", ":H"), (" R", ":R")):
        if symbol.endswith(ending):
            symbol = symbol.removesuffix(ending) + setting
    if symbol.isdecimal():
        if not (len(symbol) < 4 and 1 <= int(symbol) <= 230):
            return None
        symbol = gemmi.find_spacegroup_by_number(int(symbol)).hm
    try:
        return gemmi.find_spacegroup_by_name(symbol, alpha, gamma) if symbol else None
    except (ValueError, RuntimeError):
        return None


@lru_cache(maxsize=1024)
def listed_operations(triplets: tuple[str, ...]) -> Operations:
    """Read operations written as `-y, x-y, z+1/2`."""
    if len(triplets) > MAX_OPERATIONS:
        raise InputError(f"it lists more than {MAX_OPERATIONS:,} symmetry operations")
    return np.array([_matrix(triplet) for triplet in triplets])


@lru_cache(maxsize=8192)
def _matrix(triplet: str) -> Operations:
    try:
        return np.array(gemmi.Op(gemmi.cif.as_string(triplet).lower()).float_seitz()[:3])
    except (RuntimeError, ValueError):
        raise InputError(f"cannot read the symmetry operation {triplet}") from None


def group_operations(operations: Iterable[gemmi.Op]) -> Operations:
    return listed_operations(tuple(operation.triplet() for operation in operations))


def multiplicities(
    operations: Operations,
    positions: NDArray[np.float64],
    occupancies: NDArray[np.float64],
    cell: gemmi.UnitCell,
) -> NDArray[np.float64]:
    """Return how many times each site occurs in the cell.

    Copies of a site that nearly coincide are one atom with rounded coordinates, unless the site is
    so thinly occupied that they can be alternatives. Merging those as well, as is usual, loses
    half the lanthanum of La2O3 (COD 2002286).
    """
    if len(operations) == 1:
        return np.ones(len(positions))
    counts = []
    for start in range(0, len(positions), 1024):
        sites = positions[start : start + 1024].T
        shifts = operations[:, :, :3] @ sites + operations[:, :, 3:] - sites
        shifts -= np.rint(shifts)
        same = (np.abs(shifts).max(axis=1) < _ROUNDING).sum(axis=0)
        if cell.is_crystal():
            squares = np.square(cell.orth.mat.array @ shifts).sum(axis=1)
            near = np.maximum((squares < _TOO_CLOSE**2).sum(axis=0), same)
            crowded = occupancies[start : start + 1024] * near > 1.05 * same
            same = np.where(crowded, near, same)
        counts.append(len(operations) / np.maximum(same, 1))
    return np.concatenate(counts)
