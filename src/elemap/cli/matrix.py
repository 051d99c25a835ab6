"""`elemap matrix`."""

from typing import Any

import click

from elemap.cli.inputs import open_table
from elemap.cli.options import metric_option, reading_options
from elemap.cli.output import Output, output_options
from elemap.runtime.progress import notes


@click.command(short_help="Give the distances between all formulas of one or two tables.")
@click.argument("table")
@click.argument("other", required=False)
@click.option(
    "--dtype",
    type=click.Choice(["float64", "float32"]),
    default="float64",
    show_default=True,
    help="float32 takes half the time and space, and is right to about 1e-4.",
)
@metric_option
@reading_options
@output_options(".npy")
def matrix(
    table: str, other: str | None, dtype: str, metric: Any, reading: dict[str, Any], output: Output
) -> None:
    """Give the distance from each formula in TABLE to each in OTHER, or in TABLE itself.

    A .npy file is written a block at a time, so only the disk limits its size. A row that is
    unreadable, or holds an element that the metric lacks, keeps its place, filled with NaN.

    \b
    Examples:
      elemap matrix samples.csv -o distances.npy
      elemap matrix samples.csv references.xlsx -o distances.csv
    """
    from elemap.files.matrices import matrix_frame, write_npy

    rows = open_table(table, reading, metric.supports, metric.lacks)
    columns = rows if other is None else open_table(other, reading, metric.supports, metric.lacks)
    if output.path and output.path.suffix.lower() == ".npy":
        write_npy(rows, columns, output.path, metric, dtype)
        notes.info("Wrote %s.", output.path)
    else:
        output.write(matrix_frame(rows, columns, metric, dtype))
