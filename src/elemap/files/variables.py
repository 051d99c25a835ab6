"""Gives the variables of a table's formulas their values, from options or from its columns."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.files.cells import NUMBER, numbers_in
from elemap.files.decimals import check_decimal_marks
from elemap.files.formula_column import find_column, listed
from elemap.files.table import Table
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

_VARIABLE_OF = {"x": "x", "y": "y", "z": "z", "δ": "δ", "delta": "δ"}
# These headers serve where none of those does. A Y or a Z more often means something else.
_CAPITALS = {"X": "x", "Delta": "δ", "DELTA": "δ"}


def variables_in(
    table: Table, variables: Mapping[str, Any], cells: "pd.Series[Any]"
) -> dict[str, Any]:
    """Return each variable as a number, or as one number for each row."""
    values: dict[str, Any] = {}
    for name, value in variables.items():
        if isinstance(value, str) and re.fullmatch(NUMBER, value.strip()):
            value = float(numbers_in(pd.Series([value]))[0])
        elif isinstance(value, str):
            if (place := find_column(table, value)) is None:
                raise InputError(
                    f"{table.name}: {name}={value} is neither a number nor one of the columns "
                    f"{listed(list(table.frame.columns))}."
                )
            value = _numbers(table, place)
        values[_VARIABLE_OF.get(name, name)] = value
    names = {str(name).strip(): str(name) for name in table.frame.columns}
    for header, variable in (_VARIABLE_OF | _CAPITALS).items():
        if header in names and variable not in values and _mentions(cells, variable):
            values[variable] = _numbers(table, find_column(table, names[header]) or 0)
            notes.info("%s: taking %s from the column %s.", table.name, variable, header)
    return values


def _numbers(table: Table, place: int) -> NDArray[np.float64]:
    """Return a variable's values, of which some may be fractions such as 1/3."""
    check_decimal_marks(table, [place])
    cells = table.frame.iloc[:, place]
    values = numbers_in(cells).copy()
    for row in np.flatnonzero(np.isnan(values) & cells.notna().to_numpy()).tolist():
        if fraction := re.fullmatch(
            r"([0-9]{1,9})/([1-9][0-9]{0,8})", str(cells.iloc[row]).strip()
        ):
            values[row] = int(fraction[1]) / int(fraction[2])
    return values


def _mentions(cells: "pd.Series[Any]", variable: str) -> bool:
    """Say whether any formula may use `variable`. The y of Dy is not one."""
    pattern = {"δ": "δ|∂|delta", "y": "(?:^|[^D])y"}.get(variable, variable)
    return bool(cells.astype("string[pyarrow]").str.contains(pattern).any())
