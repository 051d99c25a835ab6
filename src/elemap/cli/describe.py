"""`elemap describe`."""

from typing import Any

import click

import elemap as em
from elemap.cli.inputs import open_describable
from elemap.cli.options import reading_options
from elemap.cli.output import Output, output_options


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
    import numpy as np

    from elemap.files.annotation import beside

    found = open_describable(table, reading)
    values = em.describe(found.reading.compositions).set_axis(
        np.flatnonzero(found.reading.readable)
    )
    output.write(beside(found.frame, values.reindex(range(len(found.frame)))))
