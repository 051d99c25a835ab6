"""`elemap describe`."""

from typing import TYPE_CHECKING, Any

import click

import elemap as em
from elemap.cli.inputs import open_table
from elemap.cli.options import reading_options
from elemap.cli.output import Output, output_options
from elemap.cli.reports import report_faults

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from elemap.chemistry.compositions import Compositions
    from elemap.files.formulas import FormulaTable


@click.command(short_help="Put 275 descriptors beside each row of a table.")
@click.argument("table")
@reading_options
@output_options()
def describe(table: str, reading: dict[str, Any], output: Output) -> None:
    """Put 275 descriptors beside each row of TABLE ("-" is standard input).

    They are the means, standard deviations and covariances of 22 element properties.

    \b
    Examples:
      elemap describe samples.xlsx -o descriptors.parquet
      echo Li7GePS8 | elemap describe - --format json
    """
    from elemap.files.annotation import beside

    found = open_table(table, reading)
    batch, places = describable(found)
    values = em.describe(batch).set_axis(places).reindex(range(len(found.frame)))
    output.write(beside(found.frame, values))


def describable(table: "FormulaTable") -> tuple["Compositions", "NDArray[np.int64]"]:
    """Return the compositions whose elements all have properties, and their rows in `table`."""
    import numpy as np

    from elemap.chemistry.properties import has_properties, missing_properties

    batch, places = table.reading.compositions, np.flatnonzero(table.reading.readable)
    usable = has_properties(batch)
    lacking = zip(places[~usable].tolist(), batch[~usable], strict=True)
    report_faults([f"{table.where(row)}: {missing_properties(c)}" for row, c in lacking])
    return batch[usable], places[usable]
