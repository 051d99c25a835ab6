"""Puts the columns of a result after the user's own."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from elemap.runtime.progress import notes


def unused_name(name: str, taken: Sequence[Any]) -> str:
    """Return `name`, or the first of `name_2`, `name_3`, ... that is not taken."""
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return next(choice for choice in (name, *numbered) if choice not in taken)


def beside(theirs: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """Append our columns. The user's keep their names, as when a result is matched again."""
    names, taken = list(ours.columns), [*theirs.columns, *ours.columns]
    for place, name in enumerate(names):
        if name in theirs.columns:
            names[place] = unused = unused_name(name, taken)
            taken.append(unused)
            notes.info("The table has a column %s already, so the new one is %s.", name, unused)
    return pd.concat([theirs, ours.set_axis(names, axis=1).set_axis(theirs.index)], axis=1)
