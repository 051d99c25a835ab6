"""`elemap elements`."""

from pathlib import Path

import click

import elemap as em
from elemap.cli.inputs import open_database
from elemap.cli.options import db_option
from elemap.cli.output import Output, output_options, plot_option, write_figure
from elemap.runtime.progress import notes


@click.command()
@plot_option("the principal components and the dendrogram")
@click.option(
    "--periodic-table",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Draw the entries that hold each element: .png, .svg or .pdf.",
)
@db_option
@output_options()
def elements(
    plot: Path | None, periodic_table: Path | None, db: str | None, output: Output
) -> None:
    """Show which elements are alike, and how many entries hold each.

    Likeness rests on 22 properties. Entries are counted if they are experimental and have no
    partial occupancy.

    \b
    Examples:
      elemap elements --plot elements.png
      elemap elements --db mine.csv --periodic-table coverage.png
    """
    from elemap.plots.saving import check_figure_path
    from elemap.recommend.elements import entries_per_element

    if periodic_table:
        check_figure_path(periodic_table)
    database, similarity = open_database(db), em.element_similarity()
    counts = entries_per_element(database)
    output.write(similarity.table.join(counts, on="element"))
    notes.info(f"The two components explain {sum(similarity.explained):.0%} of the variance.")
    if plot:
        write_figure(em.plots.element_map(similarity), plot)
    if periodic_table:
        title = f"Ordered experimental entries in {database.name}"
        write_figure(em.plots.periodic_table(counts, title), periodic_table)
