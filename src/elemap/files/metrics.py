"""Reads a user's own element scale, element vectors or cost matrix."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from elemap.chemistry.elements import NUMBERS
from elemap.files.cells import numbers_in
from elemap.files.decimals import check_decimal_marks
from elemap.files.records import unique_keys
from elemap.files.serialise import columns_of
from elemap.files.tables import Table, read_table
from elemap.metric.base import Floats, Metric
from elemap.metric.custom import custom_metric
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

# How people and programs write that there is no value.
_NO_VALUE = ("", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none")


def read_metric(path: str | os.PathLike[str]) -> Metric:
    """Return the metric in a table with element symbols in one column and numbers beside it.

    One column of numbers is a scale, columns named by the same elements are a cost matrix, and
    any others are vectors. A JSON file may also be one object that is keyed by element.

    >>> _ = Path("hardness.csv").write_text("element,hardness\\nNa,2.3\\nK,1.9\\nCl,4.7\\n")
    >>> import elemap as em
    >>> em.distance("NaCl", "KCl", metric=em.read_metric("hardness.csv"))
    0.2
    """
    name = Path(path).name
    values = _json_object(Path(path)) if name.lower().endswith(".json") else None
    return custom_metric(_by_element(read_table(path)) if values is None else values, name)


def _json_object(path: Path) -> Any:
    """Return an object keyed by element, or one of such objects, as pandas writes a table."""
    try:
        content = json.loads(path.read_bytes(), object_pairs_hook=unique_keys)
    except (ValueError, OSError):
        return None  # It may be JSON lines, and the table reader explains any fault.
    if not isinstance(content, dict):
        return None
    if all(isinstance(part, dict) and part.keys() & NUMBERS for part in content.values()):
        return pd.DataFrame(content)
    return content if content.keys() & NUMBERS else None


def _by_element(table: Table) -> pd.DataFrame:
    """Return the table's numbers, with the symbols as the index."""
    names = [str(name).strip() for name in table.frame.columns]
    texts = [cells.astype("string").fillna("").str.strip() for cells in columns_of(table.frame)]
    check_decimal_marks(table, range(len(texts)))
    counts = [int(text.str.capitalize().isin(NUMBERS).sum()) for text in texts]
    if 2 * max(counts) <= len(table.frame) and NUMBERS.keys() >= set(names):
        # The header alone names the elements. A square's rows are then in the same order.
        across = np.array([_numbers(table, text) for text in texts])
        return pd.DataFrame(across, names, names if len(names) == len(table.frame) else None)
    place = counts.index(max(counts))
    symbols = texts[place].str.capitalize()
    if set(symbols) <= {name.capitalize() for name in names}:
        names = [name.capitalize() for name in names]
    if len(table.overfull):
        if not set(symbols) <= set(names):
            raise InputError(
                f"{table.where(table.overfull[0])} has too many cells. Write decimals with a"
                " point, and name every column."
            )
        names = ["", *names[:-1]]  # R gives the column of row names no cell in the header.
    # A header of numbers, such as pandas makes up, was taken for data.
    start = int(not table.has_header and symbols.iloc[0] not in NUMBERS)
    numeric = [
        column
        for column, text in enumerate(texts)
        if column != place and (names[column] in NUMBERS or text[start:].str.contains(r"\d").any())
    ]
    if not counts[place] or not numeric:
        raise InputError(f"{table.name}: a metric needs a column of elements and one of numbers.")
    if any(c == counts[place] and i not in (place, *numeric) for i, c in enumerate(counts)):
        raise InputError(
            f"{table.name} has two columns of elements. Give costs as a square table, with a row"
            " and a column for each element."
        )
    # What stands before the symbols numbers the rows, as does an atomic number beside one column.
    kept = [column for column in numeric if column > place] or numeric
    values = {column: _numbers(table, texts[column], start) for column in kept}
    atomic = [NUMBERS.get(symbol) for symbol in symbols[start:]]
    if len(kept) == 2:
        kept = [column for column in kept if values[column].tolist() != atomic] or kept
    if unused := [names[column] for column in numeric if column not in kept and names[column]]:
        notes.info("%s: took %s for labels, not values.", table.name, ", ".join(unused))
    return pd.DataFrame(
        np.column_stack([values[column] for column in kept]),
        symbols[start:].tolist(),
        [names[column] or column for column in kept],
    )


def _numbers(table: Table, text: "pd.Series[str]", start: int = 0) -> Floats:
    values = numbers_in(text)
    faulty = np.isnan(values) & ~text.str.lower().isin(_NO_VALUE).to_numpy(bool)
    for row in start + np.flatnonzero(faulty[start:]):
        raise InputError(f"{table.where(int(row))}: {text.iloc[row]!r} is not a number.")
    return values[start:]
