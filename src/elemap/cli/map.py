"""`elemap map`."""

from typing import TYPE_CHECKING, Any

import click

import elemap as em
from elemap.cli.inputs import open_database, open_table, typed_formulas
from elemap.cli.map_options import (
    DRAWING,
    LAYOUT,
    clustering_options,
    drawing_options,
    layout_options,
    refuse,
)
from elemap.cli.map_output import SAVED, MapOutput, map_output_options
from elemap.cli.options import db_option, filter_options, metric_option, reading_options
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

if TYPE_CHECKING:
    from elemap.maps.entries import Entries
    from elemap.metric.base import Metric

_KNOWN = ("db", "include", "exclude", "elements", "experimental", "everything")
_TABLE = ("column", "sheet", "encoding")


@click.command("map", short_help="Draw formulas as a map, with like ones close together.")
@click.argument("table", required=False)
@map_output_options
@layout_options
@click.option(
    "--place",
    multiple=True,
    metavar="TABLE|FORMULA",
    help="Draw these on top of the map, and give their coordinates instead of the map's.",
)
@click.option(
    "--mark",
    multiple=True,
    metavar="FORMULA",
    help="Draw a star. Repeat it to show the true distances between stars.",
)
@drawing_options
@clustering_options
@filter_options
@click.option(
    "--all", "everything", is_flag=True, help="Also map computed compounds and those with C and H."
)
@db_option
@metric_option
@reading_options
def map_command(
    table: str | None,
    output: MapOutput,
    layout: dict[str, Any],
    place: tuple[str, ...],
    mark: tuple[str, ...],
    drawing: dict[str, Any],
    clustering: dict[str, Any] | None,
    filters: dict[str, Any],
    everything: bool,
    db: str | None,
    metric: "Metric",
    reading: dict[str, Any],
) -> None:
    """Map the formulas of TABLE, or else the known compounds. TABLE may be a saved map.

    \b
    Examples:
      elemap map samples.xlsx --color conductivity -o samples.pdf
      elemap map --n-elements 2 --cluster -o binaries.html -o binaries.elemap
      elemap map binaries.elemap --zoom 3 -o cluster3.png
      elemap map --include Li --place samples.xlsx -o among_known.html
    """
    from elemap.maps.entries import is_path, known_entries

    if not output.pictures:
        refuse(DRAWING, "changes a figure or a page. Add -o map.png or -o map.html.")
    if table is not None:
        refuse(_KNOWN, f"chooses known compounds. To draw {table} among them, add it by --place.")
    is_saved = table is not None and table.lower().endswith(SAVED)
    places_table = any(is_path(text) for text in place)
    if places_table and len(place) > 1:
        raise InputError("--place takes one table, or any number of formulas.")
    if not places_table and (table is None or is_saved):
        refuse(_TABLE, "is for TABLE or the table of --place, and there is neither.")

    chart, source = em.Map(**layout, metric=metric), None
    if table is None:
        source = known_entries(open_database(db), metric, everything=everything, **filters)
    elif is_saved:
        refuse((*LAYOUT, "metric"), "cannot change a saved map. Make the map again from its table.")
        chart = em.Map.load(table)
    else:
        source = _table_entries(table, metric, reading)
    if places_table:
        placed: Entries | None = _table_entries(place[0], chart.metric, reading)
    else:
        placed = _typed_entries(place, chart.metric, reading)
    marked = _typed_entries(mark, chart.metric, reading)
    if source is not None:
        chart.fit(source)
    notes.info("%s: %s.", chart.description, chart.quality)

    theirs = chart.layout.entries.columns
    needed = clustering is not None or output.summary is not None or drawing["zoom"] is not None
    needed |= drawing["color"] == "cluster" and (theirs is None or "cluster" not in theirs)
    if clustering or (needed and chart.clustering is None):
        chart.cluster(**clustering or {})
    if chart.clustering is not None:
        notes.info("%s.", chart.clustering.description)

    # The view comes first, so that a misspelt column leaves no file half of a set.
    if output.pictures or marked is not None:
        view = chart.view(place=placed, mark=marked, **drawing)
        for first, second, distance in view.links:
            formulas = view.compositions.formulas
            notes.info("%s to %s: %.4g", formulas[first], formulas[second], distance)
        output.draw(view)
    output.write(chart, placed, summarised=clustering is not None)


def _table_entries(path: str, metric: "Metric", reading: dict[str, Any]) -> "Entries":
    from elemap.maps.entries import table_entries

    return table_entries(open_table(path, reading, metric.supports, metric.lacks), metric)


def _typed_entries(
    texts: tuple[str, ...], metric: "Metric", reading: dict[str, Any]
) -> "Entries | None":
    from elemap.maps.entries import entries_of

    if not texts:
        return None
    # A variable that names a column belongs to the table.
    variables = (reading["variables"] or {}).items()
    numbers = {name: value for name, value in variables if not isinstance(value, str)}
    return entries_of(typed_formulas(texts, reading | {"variables": numbers}), metric)
