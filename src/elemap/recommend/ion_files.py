"""Reads a user's table of ions."""

import os
import re

from elemap.chemistry.ions import Ions, as_ions
from elemap.files.tables import read_table
from elemap.runtime.errors import InputError

_ELEMENT = re.compile(r"(?i)(element|symbol)s?")
_CHARGE = re.compile(r"(?i)(charge|oxidation|valenc).*")
_ION = re.compile(r"(?i)ions?|species")


def read_ions(path: str | os.PathLike[str]) -> Ions:
    """Read a column of ions (`Fe3+`), or a column of elements and one of charges (`2 3`, `-2`)."""
    table = read_table(path)
    cells = table.frame.astype("string").fillna("")
    names = [str(name).strip() for name in cells.columns]
    element, charge, ion = (
        [place for place, name in enumerate(names) if pattern.fullmatch(name)]
        for pattern in (_ELEMENT, _CHARGE, _ION)
    )
    if len(element) == len(charge) == 1:
        pairs = zip(cells.iloc[:, element[0]], cells.iloc[:, charge[0]], strict=True)
        rows = [_written_as_ions(symbols, charges) for symbols, charges in pairs]
    elif len(ion) == 1:
        rows = cells.iloc[:, ion[0]].tolist()
    else:
        raise InputError(
            f"{table.name}: its first row must name a column `ion`, or two columns `element` and"
            " `charge`."
        )
    for row, text in enumerate(rows):
        try:
            as_ions([text] if text.strip() else "paper")
        except InputError as error:
            raise InputError(f"{table.where(row)}: {error}") from None
    return as_ions(rows)


def _written_as_ions(symbols: str, charges: str) -> str:
    """Turn `Fe Co` and `2, 3` into `Fe+2 Fe+3 Co+2 Co+3`."""
    words = re.findall(r"[^\s,;]+", re.sub(r"[.,]0+\b", "", charges)) or [""] * bool(symbols)
    signed = [f"+{word}" if word.isdecimal() else word for word in words]
    return " ".join(s + word for s in re.findall(r"[^\s,;]+", symbols) or [""] for word in signed)
