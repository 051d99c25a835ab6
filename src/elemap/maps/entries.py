"""What goes on a map: the compositions of a list, a table or a database, with their columns."""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions, as_batch
from elemap.chemistry.elements import NUMBERS
from elemap.metric.base import Metric
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

if TYPE_CHECKING:
    import pandas as pd

    from elemap.database.database import Database
    from elemap.files.formulas import FormulaTable

DATABASE_COLUMNS = ["formula", "status", "source", "id", "space_group", "e_above_hull"]
# Text that needs only subscripts. A full stop before water would be drawn as a decimal point.
_PLAIN = rf"^(?:[α-ω]-)?(?:{'|'.join(NUMBERS)}|[0-9.()\[\]·])+$"
_WATER = r"\.\d*H2O"


@dataclass(frozen=True, eq=False)
class Entries:
    """`compositions` holds the rows where `usable` is true, and `faults` says why others are not.

    `columns` has every row of a table. `has_formula` says that its column `formula` is the formula.
    """

    compositions: Compositions
    usable: NDArray[np.bool_]
    columns: "pd.DataFrame | None" = None
    has_formula: bool = False
    faults: dict[int, str] = field(default_factory=dict)

    @cached_property
    def formulas(self) -> NDArray[np.object_]:
        """The text of each composition: as written, or as read where it has variables or markup."""
        batch = self.compositions
        if batch.labels is None:
            return batch.formulas
        import pandas as pd

        texts = batch.labels.copy()
        written = pd.Series(texts, dtype="string[pyarrow]").str
        odd = (~written.contains(_PLAIN) | written.contains(_WATER)).to_numpy(bool, na_value=True)
        if odd.any():
            read = batch[odd]
            texts[odd] = Compositions.from_arrays(
                read.elements, read.amounts, read.offsets
            ).formulas
        return texts

    def spread(self, values: NDArray[Any], missing: Any = np.nan) -> NDArray[Any]:
        """Return a value for every row, given one for each composition."""
        full = np.full((len(self.usable), *values.shape[1:]), missing, values.dtype)
        full[self.usable] = values
        return full


def is_path(source: Any) -> bool:
    """Tell the name of a file or folder from a formula."""
    if not isinstance(source, str):
        return isinstance(source, os.PathLike)
    # Calculations lie in folders named NaCl or Li2O, but one named CIF is no compound.
    if re.match(_PLAIN, source) and re.search("[A-Z][a-z0-9]", source):
        return False
    has_ending = bool(re.search(r"\.[a-z]{2,}\d?$", source))
    return source == "-" or has_ending or os.path.exists(source)  # noqa: PTH110 - Path may raise.


def entries_of(source: Any, metric: Metric, **options: Any) -> Entries:
    """Gather formulas, a table or its path, or a database. A table's bad rows are set aside.

    `options` are those of `Compositions`, of `read_formula_table` or of `known_entries`.
    """
    if isinstance(source, Entries):
        return source
    # By name, so that a list of formulas loads neither pandas nor the database.
    kind = type(source).__name__
    if kind == "Database":
        return known_entries(source, metric, **options)
    if kind == "FormulaTable":
        return table_entries(source, metric)
    if kind in ("DataFrame", "LazyFrame") or is_path(source):
        from elemap.files.formulas import read_formula_table

        table = read_formula_table(source, **options)
        entries = table_entries(table, metric)
        if entries.faults:
            row = min(entries.faults)
            first = f"{table.where(row)}: {entries.faults[row]}"
            notes.warning(f"Left {len(entries.faults):,} rows off the map. {first}")
        return entries
    batch = Compositions(source, **options) if options else as_batch(source)
    metric.rows(batch[~metric.supports(batch)][:1])  # Refuses an element that the metric lacks.
    return Entries(batch, np.ones(len(batch), bool))


def table_entries(table: "FormulaTable", metric: Metric) -> Entries:
    """Return the rows of a table, of which those that `metric` cannot measure are faults too."""
    reading = table.limited_to(metric.supports, metric.lacks).reading
    faults = {row: str(error) for row, error in reading.errors.items()}
    has_formula = table.column == "formula"
    return Entries(reading.compositions, reading.readable, table.frame, has_formula, faults)


def known_entries(
    database: "Database", metric: Metric, *, everything: bool = False, **filters: Any
) -> Entries:
    """Return the experimental, inorganic compounds that pass the filters of `Database.rows`.

    `everything` also takes those that are computed, hold both C and H, or have lost hydrogen.
    """
    passing = database.rows(**filters)
    rows = passing if everything else np.intersect1d(passing, database.reference_rows())
    if len(rows) < len(passing):
        left = (
            f"{len(passing) - len(rows):,} that are only computed, or hold C and H, or lost their H"
        )
        if not len(rows):
            raise InputError(f"the only compounds that pass are {left}. Add --all to map them.")
        notes.info(f"Taking {len(rows):,} compounds of {database.name}. --all adds {left}.")
    supported = metric.supports(database.compositions[rows])
    if not supported.all():
        notes.warning(
            f"Left out {np.sum(~supported):,} compounds that hold an element which the metric"
            f" {metric.name} lacks."
        )
    if not len(rows := rows[supported]):
        raise InputError(f"no compound of {database.name} passes these filters.")

    from elemap.database import storage

    theirs = [name for name in database.columns if name not in (*storage.COLUMNS, *storage.DERIVED)]
    columns = database.compounds_at(rows, [*DATABASE_COLUMNS, *theirs]).dropna(axis=1, how="all")
    batch = database.compositions[rows]
    labels = columns["formula"].to_numpy(object)
    batch = Compositions.from_arrays(batch.elements, batch.amounts, batch.offsets, labels)
    return Entries(batch, np.ones(len(rows), bool), columns, has_formula=True)
