"""`elemap search`."""

from pathlib import Path
from typing import Any

import click

import elemap as em
from elemap.cli.inputs import open_database, typed_formulas
from elemap.cli.options import db_option, filter_options, metric_option, parsing_options
from elemap.cli.output import Output, output_options, plot_option, write_figure
from elemap.cli.reports import report_database
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes


@click.command()
@click.argument("formulas", metavar="FORMULA...", nargs=-1, required=True)
@click.option(
    "-k",
    type=click.IntRange(1),
    metavar="N",
    default=5,
    show_default=True,
    help="Results a formula.",
)
@filter_options
@db_option
@plot_option("one formula among its nearest compounds")
@metric_option
@parsing_options
@output_options()
def search(
    formulas: tuple[str, ...],
    k: int,
    filters: dict[str, Any],
    db: str | None,
    plot: Path | None,
    metric: Any,
    parsing: dict[str, Any],
    output: Output,
) -> None:
    """List the known compounds that are most like each formula.

    \b
    Examples:
      elemap search Li6PS5Cl
      elemap search "Li1.3Al0.3Ti1.7(PO4)3" -k 10 --experimental --exclude Ge
      elemap search BaTiO3 SrTiO3 --include O --n-elements 3 -o near.xlsx
    """
    if plot and len(formulas) > 1:
        raise InputError("--plot draws one formula. Search for each on its own.")
    queries = typed_formulas(formulas, parsing)
    database = open_database(db)
    found = database.search(queries, k, metric=metric, **filters)
    report_database(database)
    if found.empty:
        notes.warning("No compound passes these filters.")
    elif plot:
        around = database.neighborhood(queries[0], k, metric=metric, **filters)
        write_figure(em.plots.neighborhood(around), plot)
    if output.for_people:
        found = found.drop(columns=["ids", *["query"] * (len(formulas) == 1)])
    output.write(found, optional=["entries", "source", "e_above_hull", "space_group"])
