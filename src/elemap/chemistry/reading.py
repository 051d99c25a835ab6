"""Reads a table's column of formulas, setting unreadable cells aside instead of stopping."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.columns import read_column
from elemap.chemistry.compositions import SHOWN_ROWS, Compositions, offsets_of
from elemap.chemistry.formula import FormulaError, FormulaOptions
from elemap.chemistry.formula.options import DEFAULTS, OptionChanges
from elemap.runtime.notebook import Shown

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Reading(Shown):
    """`compositions` holds the cells where `readable` is true, in order and labelled.

    `errors` and `notes` are keyed by a cell's place in the whole column.
    """

    compositions: Compositions
    readable: NDArray[np.bool_]
    errors: dict[int, FormulaError]
    notes: dict[int, str]

    def __str__(self) -> str:
        return f"{len(self.compositions):,} of {len(self.readable):,} rows read"

    def head(self) -> "pd.DataFrame":
        """Return what became of the first rows, and of the first that could not be read."""
        import pandas as pd

        first = range(min(SHOWN_ROWS, len(self.readable)))
        rows = sorted({*first, *islice(self.errors, SHOWN_ROWS)})
        read = iter(self.compositions)
        table = {
            "read_as": [None if row in self.errors else next(read).formula for row in rows],
            "note": [str(self.errors.get(row) or self.notes.get(row, "")) for row in rows],
        }
        return pd.DataFrame(table, rows)

    _headline, _main_table = __str__, head

    def without(self, errors: dict[int, FormulaError]) -> "Reading":
        """Set more cells aside, for these reasons."""
        if not errors:
            return self
        readable = self.readable.copy()
        readable[list(errors)] = False
        return Reading(
            self.compositions[readable[self.readable]],
            readable,
            dict(sorted((self.errors | errors).items())),
            {row: note for row, note in self.notes.items() if readable[row]},
        )


def read_formulas(
    cells: Any,
    variables: Mapping[str, Any] | None = None,
    options: FormulaOptions = DEFAULTS,
    **changes: Unpack[OptionChanges],
) -> Reading:
    """Read whatever `Compositions` takes, and report each cell that is not a formula.

    A variable has one number, or one for each cell, where NaN or None is no value.

    >>> reading = read_formulas(["NaCl", None, "Fe1-xO"], {"x": [None, None, 0.05]})
    >>> reading.readable.tolist(), reading.errors[1].reason, reading.compositions[1]
    ([True, False, True], 'the formula is empty.', Composition('Fe0.95O'))
    """
    column = read_column(cells, variables, replace(options, **changes), strict=False)
    readable = column.sizes > 0
    batch = Compositions.from_arrays(
        column.elements, column.amounts, offsets_of(column.sizes[readable]), column.labels[readable]
    )
    return Reading(batch, readable, column.errors, column.notes)
