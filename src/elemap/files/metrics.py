"""Reads a user's own element scale, element vectors or cost matrix."""

import json
import os
from pathlib import Path

import pandas as pd

from elemap.chemistry.elements import NUMBERS
from elemap.files.cells import numbers_in
from elemap.files.serialise import columns_of
from elemap.files.tables import read_table
from elemap.metric.base import Metric
from elemap.metric.custom import custom_metric
from elemap.runtime.errors import InputError


def read_metric(path: str | os.PathLike[str]) -> Metric:
    """Return the metric in a table with element symbols in one column and numbers in the others.

    One column of numbers is a scale, columns named by the same elements are a cost matrix, and
    any others are vectors. A JSON file may also be one object that is keyed by element.

    >>> _ = Path("hardness.csv").write_text("element,hardness\\nNa,2.3\\nK,1.9\\nCl,4.7\\n")
    >>> import elemap as em
    >>> em.distance("NaCl", "KCl", metric=em.read_metric("hardness.csv"))
    0.2
    """
    name = Path(path).name
    if name.lower().endswith(".json") and (mapping := _keyed_by_element(Path(path))):
        return custom_metric(mapping, name)
    table = read_table(path)
    columns = columns_of(table.frame)
    texts = [cells.astype("string").fillna("").str.strip() for cells in columns]
    counts = [int(text.isin(NUMBERS).sum()) for text in texts]
    if len(columns) < 2 or not max(counts):
        raise InputError(f"{table.name}: a metric needs a column of elements and one of numbers.")
    place = counts.index(max(counts))
    values = {
        str(header).strip(): numbers_in(cells)
        for position, (header, cells) in enumerate(zip(table.frame.columns, columns, strict=True))
        if position != place
    }
    if len(values) < len(columns) - 1:
        raise InputError(f"{table.name}: two columns have the same name.")
    return custom_metric(pd.DataFrame(values, index=texts[place].tolist()), name)


def _keyed_by_element(path: Path) -> dict[str, object] | None:
    try:
        content = json.loads(path.read_bytes())
    except ValueError:
        return None  # It may be JSON lines, and the table reader explains if it is not.
    return content if isinstance(content, dict) and NUMBERS.keys() & content.keys() else None
