"""`elemap family`."""

from pathlib import Path

import click

import elemap as em
from elemap.cli.candidates import ions_option, typed_ions
from elemap.cli.inputs import open_database
from elemap.cli.options import db_option
from elemap.cli.output import Output, output_options, plot_option, write_figure
from elemap.cli.reports import report_database


@click.command()
@click.argument("charges", metavar="CHARGE CHARGE", type=click.IntRange(1, 8), nargs=2)
@click.option("--anion", default="O", show_default=True, metavar="ELEMENT")
@ions_option
@db_option
@plot_option("every system of the family with its compounds")
@output_options()
def family(
    charges: tuple[int, int],
    anion: str,
    ions: str | None,
    db: str | None,
    plot: Path | None,
    output: Output,
) -> None:
    """List the known compounds of a family such as A2O–MO.

    They hold one anion, and cations of two charges. The gaps in the figure are where chemists
    look for new ones.

    \b
    Examples:
      elemap family 1 2 --plot a2o-mo.png      (the A2O–MO systems)
      elemap family 1 4 --anion S
    """
    table, database = typed_ions(ions) or "paper", open_database(db)
    systems = em.family(*charges, anion, database, table)
    report_database(database)
    output.write(systems.compounds)
    if plot:
        write_figure(em.plots.family(systems), plot)
