"""What cells hold: numbers as people type them, text shaped like a formula, and typed columns."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from elemap.chemistry.elements import NUMBERS

NUMBER = r"[-+−]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+−]?[0-9]+)?"
_SYMBOL = "|".join(sorted(NUMBERS, key=len, reverse=True))
_MARKUP = re.compile(r"</?su[bp]>|\\[a-z]+|&\w+;|\b(?:alpha|beta|gamma)-|delta|\[box\]")
_FIRST_SYMBOL = re.compile(rf"(?:[^A-Za-z]|[a-z](?=[-A-Z()]))*(?:{_SYMBOL})")


def numbers_in(cells: "pd.Series[Any]") -> NDArray[np.float64]:
    """Return the cells as floats, with NaN where a cell is not a number. `1,5` is 1.5.

    >>> numbers_in(pd.Series(["1,5", " 2e-3", "n/a", None])).tolist()
    [1.5, 0.002, nan, nan]
    """
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(np.float64, na_value=np.nan)
    text = pc.utf8_trim_whitespace(text_in(cells))
    text = pc.if_else(pc.match_substring_regex(text, f"^{NUMBER}$"), text, None)
    text = pc.replace_substring(pc.replace_substring(text, ",", "."), "−", "-")
    return np.array(text.cast(pa.float64()), dtype=np.float64)


def text_in(cells: "pd.Series[Any]") -> Any:
    """Return the cells as an Arrow array of text, with nulls for missing values."""
    text = pa.array(cells.astype("string[pyarrow]"), pa.large_string())
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def sample_of(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return up to 200 cells, evenly spread."""
    return cells.iloc[:: len(cells) // 200 + 1]


def looks_like_formula(text: str) -> bool:
    """Say whether `text` was meant as a formula, which a mistyped or unfinished one also was."""
    text = _MARKUP.sub("", text.strip())
    if text in NUMBERS:
        return True
    if not _FIRST_SYMBOL.match(text) or re.search(r"[a-z]{3}", text):
        return False
    return any(c.isnumeric() for c in text) or sum(c.isupper() for c in text) > 1


def spells_elements(text: str) -> bool:
    """Say whether `text` is element symbols and amounts, all in one letter case."""
    if len(text) > 40 or not (text.islower() or text.isupper()):
        return False
    return bool(re.fullmatch(rf"(?:{_SYMBOL}|[\d.,()])+", text, re.IGNORECASE))


def typed_column(values: Sequence[Any]) -> "pd.Series[Any]":
    """Return Python values as a column of their common type. None is a missing value."""
    types = set(map(type, values)) - {type(None)}
    if int in types and any(type(value) is int and abs(value) > 2**53 for value in values):
        return pd.Series(values, dtype=object)  # A float would round them.
    for allowed, dtype in (({str}, None), ({bool}, "boolean"), ({int}, "Int64")):
        if types == allowed:
            return pd.Series(values, dtype=dtype)
    return pd.Series(values, dtype=np.float64 if types and types <= {int, float} else object)
