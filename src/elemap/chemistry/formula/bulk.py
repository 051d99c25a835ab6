"""Decides whether a column is long enough to repay loading the compiled scanner."""

import sys

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.formula.quick import read_plain

# Plain rows from which the scanner repays its start, by what is loaded already.
_ENOUGH = {"elemap.chemistry.formula.scanner": 500, "numba": 5_000, "numpy": 100_000}
# A row that the quick reader hands to the grammar costs as much as this many that it reads.
_GRAMMAR_COST = 10

# Each row's number of elements, and then all the elements and amounts.
Scanned = tuple[NDArray[np.int64], NDArray[np.uint8], NDArray[np.float64]]


def scan_if_long(texts: list[str]) -> Scanned:
    """Return what the scanner reads of `texts`, which is nothing if they are few."""
    if not worth_scanning(texts):
        return np.zeros(len(texts), np.int64), np.empty(0, np.uint8), np.empty(0)
    from elemap.chemistry.formula.scanner import scan

    return scan(texts)


def worth_scanning(texts: list[str]) -> bool:
    enough = min(rows for module, rows in _ENOUGH.items() if module in sys.modules)
    if not enough / _GRAMMAR_COST < len(texts) < enough:
        return len(texts) >= enough
    sample = texts[:: len(texts) // 25]
    slow = {text for text in sample if not read_plain(text)}
    return len(texts) * (1 + _GRAMMAR_COST * len(slow) / len(sample)) >= enough
