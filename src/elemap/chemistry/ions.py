"""Tables of ions, and the proportions in which a set of them is charge neutral."""

import csv
import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.elements import NUMBERS, SYMBOLS, element_numbers
from elemap.runtime.errors import InputError
from elemap.runtime.folders import DATA
from elemap.runtime.threads import spans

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
    grid = np.indices([max_amount] * size, np.int16).reshape(size, -1).T + np.int16(1)
    return np.asarray(grid[np.gcd.reduce(grid, axis=1) == 1])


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
    shape, codes = (max_amount + 1,) * len(charges), [np.empty(0, np.int64)]
    for split in range(1, len(charges)):
        cations = [tuple(q for q in each if q >= 0) for each in charges[:split]]
        anions = [tuple(-q for q in each if q < 0) for each in charges[split:]]
        if not all(cations + anions):
            continue
        most = max_amount * sum(map(max, anions))
        left, positive = _totals(cations, max_amount, most, mixed_valence)
        right, negative = _totals(anions, max_amount, most, False)
        for start, stop in spans(len(left), 2**14):
            rows, columns = np.nonzero(positive[start:stop] @ negative.T.astype(np.float32))
            codes.append(left[start + rows] * (max_amount + 1) ** len(anions) + right[columns])
    amounts = np.column_stack(np.unravel_index(np.unique(np.concatenate(codes)), shape))
    return np.asarray(amounts[np.gcd.reduce(amounts, axis=1) == 1], np.int16)


def _totals(
    charges: list[Charges], max_amount: int, most: int, mixed_valence: bool
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Return sets of amounts, and which total charges from 0 to `most` each can have.

    A set is a number whose digits, in base `max_amount + 1`, are the amounts.
    """
    codes = np.zeros(1, np.int64)
    reached = np.zeros((2, 1, most + 1), bool)  # Without a split element, and with at most one.
    reached[:, 0, 0] = True
    for options in charges:
        after = np.zeros((2, len(codes), max_amount, most + 1), bool)
        for amount in range(1, max_amount + 1):
            for total in (amount * q for q in options if amount * q <= most):
                after[:, :, amount - 1, total:] |= reached[:, :, : most + 1 - total]
            for low, high in pairwise(options if mixed_valence else ()):
                for total in range(amount * low, min(amount * high, most + 1), high - low):
                    after[1, :, amount - 1, total:] |= reached[0, :, : most + 1 - total]
        rows, amounts = np.nonzero(after[1].any(axis=2))
        codes, reached = codes[rows] * (max_amount + 1) + amounts + 1, after[:, rows, amounts]
    return codes, reached[1]
