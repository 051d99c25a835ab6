"""Space groups, and how many copies of a site they make."""

import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache

import gemmi
import numpy as np
from numpy.typing import NDArray

from elemap.runtime.errors import InputError
from elemap.runtime.threads import spans

Floats = NDArray[np.float64]
# Positions are columns (x, y, z, 1). Times these rows, they give how far each operation moves
# them: first along a for every operation, then along b, then along c.
Operations = Floats
FULL = 1.05  # The most that the occupancies of one place add up to, with their rounding.
_IDENTITY, _ONES = np.eye(3, 4), np.ones(3)
MAX_OPERATIONS = 2_000
_GROUP_NUMBERS = frozenset(map(str, range(1, 231)))
_ROUNDING = 0.0021  # How far 0.333, 0.667 lands from itself, in fractions of a cell edge.
_TOO_CLOSE = 0.4  # Å: no two atoms are ever this near.


@lru_cache(maxsize=1024)
def space_group_number(symbol: str) -> int | None:
    """Return the number of a Hermann–Mauguin symbol, such as `R -3 c :H` or `P2_1/c`."""
    if symbol in _GROUP_NUMBERS:
        return int(symbol)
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
        if symbol.lstrip("0") not in _GROUP_NUMBERS:
            return None
        symbol = gemmi.find_spacegroup_by_number(int(symbol.lstrip("0"))).hm
    try:
        return gemmi.find_spacegroup_by_name(symbol, alpha, gamma) if symbol else None
    except (ValueError, RuntimeError):
        return None


@lru_cache(maxsize=1024)
def listed_operations(triplets: str) -> Operations:
    """Read operations written as `-y, x-y, z+1/2`, one on each line."""
    count = triplets.count("\n") + 1
    if count > MAX_OPERATIONS:
        raise InputError(f"it lists more than {MAX_OPERATIONS:,} symmetry operations")
    terms = triplets.replace("\n", ",").replace("'", "").replace('"', "").split(",")
    if len(terms) != 3 * count:
        raise InputError("one of its symmetry operations does not have three parts")
    matrices = np.frombuffer(b"".join(map(_row, terms))).reshape(-1, 3, 4)
    return (matrices - _IDENTITY).transpose(1, 0, 2).reshape(-1, 4)


@lru_cache(maxsize=8192)
def _row(term: str) -> bytes:
    try:
        return struct.pack("4d", *gemmi.Op(f"{term.lower()},y,z").float_seitz()[0])
    except (RuntimeError, ValueError):
        raise InputError(f"cannot read {term!r} in a symmetry operation") from None


def group_operations(operations: Iterable[gemmi.Op]) -> Operations:
    return listed_operations("\n".join([operation.triplet() for operation in operations]))


def multiplicities(
    operations: Operations,
    positions: Floats,
    occupancies: Sequence[float],
    stated: Sequence[float],
    cell: gemmi.UnitCell,
) -> list[float]:
    """Return how many times each site occurs in the cell.

    Copies of a site that nearly coincide are one atom with rounded coordinates, unless the site is
    so thinly occupied that they can be alternatives, or its `stated` multiplicity counts them
    apart. Merging them all, as is usual, loses half the lanthanum of La2O3 (COD 2002286).
    """
    order = len(operations) // 3
    if order == 1:
        return [1.0] * len(occupancies)
    counts = []
    for start in range(0, len(occupancies), 1024):
        stop = start + 1024
        shifts = operations.dot(positions[:, start:stop]).reshape(3, -1)
        shifts -= np.rint(shifts)
        shares = occupancies[start:stop]
        if not cell.is_crystal():
            counts += _stabilisers(np.abs(shifts).max(axis=0) < _ROUNDING, order)
            continue
        squares = _ONES.dot(np.square(np.dot(cell.orth.mat.tolist(), shifts)))
        near = _stabilisers(squares < _TOO_CLOSE**2, order)
        if 2 * min(shares) <= FULL:
            same = _stabilisers(np.abs(shifts).max(axis=0) < _ROUNDING, order)
            near = [
                n if n > s and share * n > FULL * s and given * s != order else s
                for n, s, share, given in zip(near, same, shares, stated[start:stop], strict=True)
            ]
        counts += near
    return [order / (count or 1) for count in counts]


def _stabilisers(unmoved: NDArray[np.bool_], order: int) -> list[int]:
    """Count, for each site, the operations that leave it where it is."""
    counts: list[int] = np.add.reduce(unmoved.reshape(order, -1)).tolist()
    return counts


def first_equivalents(operations: Operations, positions: Floats) -> list[int]:
    """Return, for each site, the first site that symmetry puts in the same place."""
    if (count := positions.shape[1]) == 1:
        return [0]
    images = (operations @ positions).reshape(3, -1, count) + positions[:3, None]
    first = np.arange(count)
    for start, stop in spans(count, 2**20 // images[0].size + 1):
        gaps = images[0] - positions[0, start:stop, None, None]
        site, operation, other = np.nonzero(np.abs(gaps - np.rint(gaps)) < _ROUNDING)
        gaps = images[1:, operation, other] - positions[1:3, start + site]
        same = np.abs(gaps - np.rint(gaps)).max(axis=0) < _ROUNDING
        np.minimum.at(first, start + site[same], other[same])
    places: list[int] = first.tolist()
    return places
