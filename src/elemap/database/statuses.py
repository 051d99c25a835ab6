"""Works out from a table's own columns which entries have been made, and which only computed."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from elemap.files.cells import numbers_in
from elemap.files.serialise import as_text
from elemap.runtime.errors import InputError

# Headers of columns of yes and no, best first, and whether yes means that an entry has been made.
_MADE = "experimental experimentallyobserved observed synthesized synthesised reported"
_FLAGS = dict.fromkeys(_MADE.split(), True) | {"theoretical": False, "hypothetical": False}
# Words of a column `status`. As headers, these last four would not deny that an entry was made.
_WORDS = _FLAGS | dict.fromkeys(["computed", "calculated", "predicted", "dft"], False)
_TRUTHS = dict.fromkeys(["true", "yes", "y", "x", "wahr", "vrai"], True)
_TRUTHS |= dict.fromkeys(["false", "no", "n", "falsch", "faux"], False)


def truths(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return yes, no, 1, 0 and the like as booleans, and any other cell as missing."""
    numbers = pd.Series(numbers_in(cells)).map({1: True, 0: False}).astype("boolean")
    return _words(cells).map(_TRUTHS).astype("boolean").fillna(numbers)


def stated_statuses(
    columns: Mapping[str, "pd.Series[Any]"], where: Callable[[int], str]
) -> NDArray[np.str_] | None:
    """Return each row's status, if a column tells it. `columns` are named in small letters only.

    A blank claims nothing, so it is computed, unless the column marks only the computed entries.
    """
    for name in ("status", *_FLAGS):
        if (cells := columns.get(name, columns.get(f"is{name}"))) is None:
            continue
        if name == "status":
            made = _words(cells).str.replace(" ", "").map(_WORDS).astype("boolean")
        elif np.isin(np.nan_to_num(numbers_in(cells)), (0, 1)).all():
            made = truths(cells) == _FLAGS[name]
        else:
            continue  # Experimental or theoretical values of some property.
        if made.isna().all():
            continue
        if len(odd := np.flatnonzero(made.isna() & (_words(cells).fillna("") != ""))):
            raise InputError(
                f"{where(odd[0])}: the status is neither experimental nor computed."
                " Correct it, or give all rows one with `elemap db build --status`."
            )
        return np.where(made.fillna(not made.any()), "experimental", "computed")
    return None


def _words(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    return pd.Series(as_text(cells), dtype="string[pyarrow]").str.strip().str.lower()
