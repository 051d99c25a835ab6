"""Tables of ions, and the proportions in which a set of them is charge neutral."""

import csv
import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from itertools import pairwise, product
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.elements import NUMBERS, SYMBOLS, element_numbers
from elemap.runtime.errors import InputError
from elemap.runtime.folders import DATA

Charges: TypeAlias = tuple[int, ...]
Ions: TypeAlias = dict[int, Charges]  # By atomic number; charges ascend.
IonsLike: TypeAlias = str | Iterable[str] | Mapping[str, int | Iterable[int]] | Ions
TABLES = ("paper", "common")

# A compound of these is taken to be ionic. One of C, P, As or Sb is so only if its charges cancel.
ANION_FORMERS = frozenset(element_numbers("H N O F S Cl Se Br Te I"))
WEAK_ANION_FORMERS = frozenset(element_numbers("C P As Sb"))
NOBLE_GASES = frozenset(element_numbers("He Ne Ar Kr Xe Rn"))

_SIGNS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻−–", "0123456789+---", "^")
_ION = re.compile(r"([A-Za-z]{1,2})(?:([0-8]?)([+-])|([+-])([0-8]))")


@cache
def shipped_ions(name: str) -> Ions:
    """Return the paper's Table 1 (`paper`), or every element's usual charges (`common`)."""
    with (DATA / "ions.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row[name]]
    return {NUMBERS[row["element"]]: tuple(map(int, row[name].split())) for row in rows}


def as_ions(ions: IonsLike) -> Ions:
    """Read a table's name, ions such as "Fe2+ Fe3+ O2-", or a mapping from symbol to charges.

    >>> as_ions("Fe3+, Fe2+, O2-") == as_ions({"Fe": [2, 3], "O": -2}) == {26: (2, 3), 8: (-2,)}
    True
    """
    if isinstance(ions, str) and ions in TABLES:
        return shipped_ions(ions)
    if isinstance(ions, Mapping):
        named = {SYMBOLS[key] if isinstance(key, int) else key: v for key, v in ions.items()}
        ions = [f"{s}{q:+}" for s, charges in named.items() for q in np.ravel(np.array(charges))]
    found: dict[int, set[int]] = {}
    for text in re.findall(r"[^\s,;]+", ions if isinstance(ions, str) else " ".join(ions)):
        if not (match := _ION.fullmatch(text.translate(_SIGNS))):
            raise InputError(f"cannot read the ion {text!r}. Write ions like Li+, Fe3+ or O2-.")
        charge = int((match[3] or match[4]) + (match[2] or match[5] or "1"))
        found.setdefault(element_numbers(match[1])[0], set()).add(charge)
    if not found:
        raise InputError("the list of ions is empty. Write ions like Li+, Fe3+ or O2-.")
    return {number: tuple(sorted(charges)) for number, charges in found.items()}


def show_ions(number: int, charges: Charges) -> str:
    signed = [f"{abs(q) if abs(q) != 1 else ''}{'-' if q < 0 else '+'}" for q in charges]
    return " ".join(SYMBOLS[number] + text for text in signed)


@lru_cache(maxsize=8)
def coprime_amounts(size: int, max_amount: int) -> NDArray[np.int16]:
    """Return every row of `size` whole numbers from 1 to `max_amount` with no common factor."""
    grid = _grid(size, max_amount)
    return np.asarray(grid[np.gcd.reduce(grid, axis=1) == 1])


@lru_cache(maxsize=8)
def _grid(size: int, max_amount: int) -> NDArray[np.int16]:
    return np.indices([max_amount] * size, np.int16).reshape(size, -1).T + np.int16(1)


@lru_cache(maxsize=4096)
def neutral_amounts(
    charges: tuple[Charges, ...], max_amount: int, mixed_valence: bool = False
) -> NDArray[np.int16]:
    """Return the coprime amounts up to `max_amount` at which elements with these charges cancel.

    The last element is an anion, and no anion stands before a cation. Each element has one of
    its charges; with `mixed_valence`, one cation may be split between two neighbouring ones.

    >>> neutral_amounts(((2, 3), (-2,)), 4).tolist()
    [[1, 1], [2, 3]]
    >>> neutral_amounts(((2, 3), (-2,)), 4, mixed_valence=True).tolist()
    [[1, 1], [2, 3], [3, 4]]
    """
    grid = _grid(len(charges) - 1, max_amount)
    neutral = np.zeros((len(grid), max_amount + 1), bool)  # By the amount of the last element.
    for *others, last in product(*charges):
        if last >= 0 or any(first < 0 < second for first, second in pairwise(others)):
            continue
        total = grid @ np.array(others)
        options = [(total, np.True_)]
        for site, charge in enumerate(others if mixed_valence else ()):
            if 0 < charge < charges[site][-1]:
                step = min(q for q in charges[site] if q > charge) - charge
                options += [(total + n * step, grid[:, site] > n) for n in range(1, max_amount)]
        for positive, possible in options:
            amount, rest = np.divmod(positive, -last)
            rows = np.flatnonzero(possible & (rest == 0) & (amount > 0) & (amount <= max_amount))
            neutral[rows, amount[rows]] = True
    rows, amount = np.nonzero(neutral)
    amounts = np.column_stack([grid[rows], amount.astype(np.int16)])
    return np.asarray(amounts[np.gcd.reduce(amounts, axis=1) == 1])
