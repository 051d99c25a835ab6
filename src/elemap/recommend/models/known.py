"""The compounds that a model learns from."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.charges import assign, learn_habits
from elemap.chemistry.compositions import Compositions
from elemap.chemistry.identity import composition_keys, distinct
from elemap.chemistry.properties import has_properties
from elemap.chemistry.stoichiometry import reduced
from elemap.database.database import Database
from elemap.runtime.errors import InputError

SLOTS = 8  # The most elements in a compound that is learned from.
TOLERANCE = 0.005  # How far a refined amount is moved to make it whole, relatively.
LEAST_COMPOUNDS = 50


@dataclass(frozen=True)
class Known:
    """Distinct `reduced` compositions. The tables have a row each and `SLOTS` columns, 0-padded.

    `rows` says where each came from, `sequence` gives its place in the order of deposit, and
    `ordered` says that it has no partial occupancy.
    """

    batch: Compositions
    rows: NDArray[np.int64]
    sequence: NDArray[np.int64]
    ordered: NDArray[np.bool_]
    habits: NDArray[np.float32]
    elements: NDArray[np.int64]
    amounts: NDArray[np.int64]
    species: NDArray[np.int16]

    @classmethod
    def of(cls, database: Database, visible: NDArray[np.bool_]) -> Self:
        """Prepare the `visible` rows that are fit to learn from. Refined forms are merged."""
        batch, rows = database.compositions, database.reference_rows()
        listed = database.compounds_at(np.arange(database.experimental_count), ["ordered", "id"])
        ordered, rows = listed["ordered"].to_numpy(bool), rows[visible[rows]]
        rows = rows[(has_properties(batch) & (batch.sizes <= SLOTS))[rows]]
        rows = rows[np.argsort(~ordered[rows], kind="stable")]
        whole = reduced(batch[rows], TOLERANCE)
        first, _ = distinct(composition_keys(whole))
        whole, rows = whole[first], rows[first]
        if (count := int(ordered[rows].sum())) < LEAST_COMPOUNDS:
            raise InputError(
                f"a model needs at least {LEAST_COMPOUNDS} experimental compounds to learn from,"
                f" and there are {count} without partial occupancy or both C and H. Add yours to"
                " the bundled ones: elemap db build --with-bundled."
            )
        habits = learn_habits(whole[ordered[rows]])
        elements, amounts = (
            padded(whole, v.astype(np.int64)) for v in (whole.elements, whole.amounts)
        )
        species = padded(whole, assign(whole, habits).species)
        ids = listed["id"].fillna("").to_numpy(str)[rows]
        sequence = np.argsort(np.lexsort((rows, ids, np.strings.str_len(ids))))
        return cls(whole, rows, sequence, ordered[rows], habits, elements, amounts, species)

    def __len__(self) -> int:
        return len(self.rows)

    def only(self, chosen: NDArray[np.bool_]) -> "Known":
        by_row = (self.batch[chosen], self.rows[chosen], self.sequence[chosen])
        tables = (self.elements[chosen], self.amounts[chosen], self.species[chosen])
        return Known(*by_row, self.ordered[chosen], self.habits, *tables)


def padded(batch: Compositions, values: NDArray[Any]) -> NDArray[Any]:
    """Return `values`, laid out as the amounts of `batch`, as a table of `SLOTS` columns."""
    table = np.zeros((len(batch), SLOTS), values.dtype)
    table[np.arange(SLOTS) < batch.sizes[:, None]] = values
    return table
