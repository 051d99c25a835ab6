"""The 22 properties of each element. `data/PROPERTIES.md` gives their units and sources."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.elements import CODES, NUMBERS
from elemap.runtime.errors import InputError
from elemap.runtime.folders import DATA

LAST_ELEMENT = NUMBERS["Cf"]
_FILE = DATA / "element_properties.csv"


@cache
def property_names() -> tuple[str, ...]:
    return tuple(_FILE.read_text(encoding="utf-8").partition("\n")[0].split(",")[1:])


@cache
def property_table() -> NDArray[np.float64]:
    """Return a row of properties for each atomic number; NaN where there is no such row."""
    width = len(property_names())
    table = np.full((CODES, width), np.nan)
    columns = range(1, width + 1)
    table[1 : LAST_ELEMENT + 1] = np.loadtxt(_FILE, delimiter=",", skiprows=1, usecols=columns)
    return table


def standard_properties() -> NDArray[np.float64]:
    """Return `property_table` with each property scaled to mean 0 and standard deviation 1."""
    table = property_table()
    return np.asarray((table - np.nanmean(table, axis=0)) / np.nanstd(table, axis=0))


@cache
def electronegativity_ranks() -> NDArray[np.int64]:
    """Return each element's place from least to most electronegative, on Allen's scale."""
    allen = property_table()[:, property_names().index("allen_electronegativity")]
    return np.argsort(np.argsort(np.nan_to_num(allen), kind="stable"))


def has_properties(batch: Compositions) -> NDArray[np.bool_]:
    """Return which rows hold only elements whose properties are known."""
    return np.asarray(batch.row_sums((batch.elements > LAST_ELEMENT).astype(np.int64)) == 0)


def missing_properties(symbols: Iterable[str]) -> str:
    """Say which of these elements have no properties."""
    lacking = " and ".join(symbol for symbol in symbols if NUMBERS[symbol] > LAST_ELEMENT)
    return f"the properties of {lacking} are not known. Use elements from H to Cf."


def check_properties(batch: Compositions) -> None:
    """Refuse a batch that holds an element without properties."""
    if batch.elements.max(initial=0) > LAST_ELEMENT:
        row = batch[np.flatnonzero(~has_properties(batch))[:1]]
        raise InputError(f"cannot use {row.formulas[0]}: {missing_properties(row[0])}")
