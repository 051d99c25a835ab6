"""`elemap map`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import elemap as em
from elemap.cli.gathering import gathered
from elemap.cli.inputs import open_database, open_table, typed_formulas
from elemap.cli.options import db_option, filter_options, metric_option, reading_options
from elemap.cli.output import Output, refuse_inputs
from elemap.cli.reports import report_faults
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

if TYPE_CHECKING:
    from elemap.maps.entries import Entries
    from elemap.maps.map import Map
    from elemap.metric.base import Metric

SAVED = ".elemap"
PAGES = (".html", ".htm")
_LAYOUT = ("method", "dimensions", "neighbors", "min_dist", "seed", "metric")
_UMAP = ("neighbors", "min_dist")
_KNOWN = ("db", "include", "exclude", "elements", "experimental", "everything")
_DRAWING = ("color", "label", "zoom")


def _layout(
    method: str, dimensions: int, neighbors: int, min_dist: float, seed: int
) -> dict[str, Any]:
    if method == "pca":
        _refuse(_UMAP, "is for UMAP, and changes nothing in PCA.")
    elif _given(_UMAP):
        method = "umap"
    return dict(zip(_LAYOUT, (method, dimensions, neighbors, min_dist, seed), strict=False))


def _clustering(
    cluster: bool,
    cluster_method: str | None,
    cluster_radius: float | None,
    cluster_size: int | None,
) -> dict[str, Any] | None:
    given = {"method": cluster_method, "radius": cluster_radius, "min_size": cluster_size}
    given = {name: value for name, value in given.items() if value is not None}
    return given if cluster or given else None


def _drawing(color: str | None, label: str | None, zoom: int | None) -> dict[str, Any]:
    return {"color": color, "label": label, "zoom": zoom}


@click.command("map")
@click.argument("table", required=False)
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A figure (.png, .svg, .pdf), a page (.html), coordinates (.csv, .tsv, .xlsx, .parquet,"
    " .json) or the map itself (.elemap). Repeat it for more.",
)
@click.option(
    "--format",
    type=click.Choice(["table", "csv", "json"]),
    help="Print the coordinates like this.  [default: table, if there is no -o]",
)
@gathered(
    "layout",
    _layout,
    click.option(
        "--method",
        type=click.Choice(["auto", "umap", "pca"]),
        default="auto",
        help="UMAP draws families apart; PCA keeps distances."
        "  [default: auto, which is PCA up to 100 compositions]",
    ),
    click.option("--dimensions", default=2, show_default=True, metavar="N"),
    click.option("--neighbors", default=15, show_default=True, metavar="N", help="For UMAP."),
    click.option("--min-dist", default=0.1, show_default=True, help="For UMAP, from 0 to 1."),
    click.option("--seed", default=0, show_default=True, metavar="N"),
)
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
@gathered(
    "drawing",
    _drawing,
    click.option(
        "--color",
        "--colour",
        "color",
        metavar="NAME",
        help="blocks, electronegativity, stoichiometry, cluster, none, or a column.",
    ),
    click.option("--label", metavar="COLUMN", help="Name points by this, not by formula."),
    click.option("--zoom", type=int, metavar="CLUSTER", help="Draw one cluster, with labels."),
)
@gathered(
    "clustering",
    _clustering,
    click.option("--cluster", is_flag=True, help="Find clusters, and say what each holds."),
    click.option(
        "--cluster-method", type=click.Choice(["dbscan", "hdbscan"]), help="[default: dbscan]"
    ),
    click.option("--cluster-radius", type=float, help="DBSCAN's eps.  [default: found]"),
    click.option("--cluster-size", type=int, metavar="N", help="The least.  [default: found]"),
)
@click.option(
    "--summary", type=click.Path(path_type=Path), metavar="FILE", help="Write the clusters' table."
)
@filter_options
@click.option(
    "--all", "everything", is_flag=True, help="Also map computed compounds and those with C and H."
)
@db_option
@metric_option
@reading_options
def map_command(
    table: str | None,
    outputs: tuple[Path, ...],
    format: str | None,
    layout: dict[str, Any],
    place: tuple[str, ...],
    mark: tuple[str, ...],
    drawing: dict[str, Any],
    clustering: dict[str, Any] | None,
    summary: Path | None,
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

    pictures = _check_outputs(outputs, summary)
    if not pictures:
        _refuse(_DRAWING, "changes a figure or a page. Add -o map.png or -o map.html.")
    if table is not None:
        _refuse(_KNOWN, f"chooses known compounds. To draw {table} among them, add it by --place.")
    is_saved = table is not None and table.lower().endswith(SAVED)
    places_table = any(is_path(text) for text in place)
    if not places_table and (table is None or is_saved):
        _refuse(("column", "sheet"), "is for TABLE or the table of --place, and there is neither.")
    if table is not None and is_saved:
        _refuse(_LAYOUT, "cannot change a saved map. Make the map again from its table.")
        chart = em.Map.load(table)
        source = None
    else:
        chart = em.Map(**layout, metric=metric)
        if table is None:
            source = known_entries(open_database(db), metric, everything=everything, **filters)
        else:
            source = _table_entries(table, metric, reading)

    placed = marked = None
    if places_table:
        if len(place) > 1:
            raise InputError("--place takes one table, or any number of formulas.")
        placed = _table_entries(place[0], chart.metric, reading)
    elif place:
        placed = _typed_entries(place, chart.metric, reading)
    if mark:
        marked = _typed_entries(mark, chart.metric, reading)
    if source is not None:
        chart.fit(source)
    notes.info("%s: %s.", chart.description, chart.quality)

    theirs = chart.layout.entries.columns
    needed = clustering is not None or summary is not None or drawing["zoom"] is not None
    needed |= drawing["color"] == "cluster" and (theirs is None or "cluster" not in theirs)
    if clustering or (needed and chart.clustering is None):
        chart.cluster(**clustering or {})
    if chart.clustering is not None:
        count, share = len(chart.clustering.reach), (chart.clustering.labels >= 0).mean()
        notes.info(f"Clusters: {count:,}, holding {share:.0%} ({chart.clustering.settings}).")
    # A saved map holds nothing that was placed on it.
    if not any(placed is None or path.suffix.lower() != SAVED for path in outputs):
        format = format or "table"
    _write(chart, outputs, pictures, format, placed, marked, drawing)
    if summary is not None:
        Output("table", summary).write(chart.summary())
    elif clustering is not None and format in (None, "table"):
        click.echo("\n" * (format is not None), nl=False)
        Output("table", None).write(chart.summary(), optional=["blocks"])


def _given(names: tuple[str, ...]) -> list[str]:
    """Return those of the options that were typed, as they are spelt."""
    context = click.get_current_context()
    return [
        option.opts[0]
        for option in context.command.params
        if option.name in names
        and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE
    ]


def _refuse(names: tuple[str, ...], reason: str) -> None:
    """Refuse options that would otherwise be ignored."""
    if given := _given(names):
        raise InputError(f"{given[0]} {reason}")


def _check_outputs(outputs: tuple[Path, ...], summary: Path | None) -> list[Path]:
    """Refuse a bad destination before any long work, and return those that are pictures."""
    from elemap.files.output import FILE_FORMATS, check_table_path
    from elemap.plots.saving import EXTENSIONS
    from elemap.runtime.atomic import check_writable

    for path in outputs:
        suffix = path.suffix.lower()
        if suffix not in (SAVED, *PAGES, *EXTENSIONS) and suffix[1:] not in FILE_FORMATS:
            tables = ", ".join(f".{ending}" for ending in FILE_FORMATS)
            endings = f".png, .svg, .pdf, .html, {tables} or {SAVED}"
            raise InputError(f"cannot write {path}: end its name in {endings}.")
        check_writable(path)
        if suffix != SAVED:  # A saved map that gains clusters loses nothing.
            refuse_inputs(path)
    if summary is not None:
        check_table_path(summary)
        refuse_inputs(summary)
        if summary.resolve() in [path.resolve() for path in outputs]:
            raise InputError(f"-o and --summary both name {summary}. Give each a file of its own.")
    return [path for path in outputs if path.suffix.lower() in (*PAGES, *EXTENSIONS)]


def _table_entries(path: str, metric: "Metric", reading: dict[str, Any]) -> "Entries":
    from elemap.maps.entries import table_entries

    found = open_table(path, reading)
    entries = table_entries(found, metric)
    lacking = [row for row in entries.faults if row not in found.reading.errors]
    report_faults([f"{found.where(row)}: {entries.faults[row]}" for row in lacking])
    return entries


def _typed_entries(texts: tuple[str, ...], metric: "Metric", reading: dict[str, Any]) -> "Entries":
    from elemap.maps.entries import entries_of

    # A variable that names a column belongs to the table.
    variables = (reading["variables"] or {}).items()
    numbers = {name: value for name, value in variables if not isinstance(value, str)}
    return entries_of(typed_formulas(texts, reading | {"variables": numbers}), metric)


def _write(
    chart: "Map",
    outputs: tuple[Path, ...],
    pictures: list[Path],
    format: str | None,
    placed: "Entries | None",
    marked: "Entries | None",
    drawing: dict[str, Any],
) -> None:
    # The view comes first, so that a misspelt column leaves no file half of a set.
    if pictures or marked is not None:
        view = chart.view(place=placed, mark=marked, **drawing)
        for first, second, distance in view.links:
            formulas = view.compositions.formulas
            notes.info("%s to %s: %.4g", formulas[first], formulas[second], distance)
    tables: list[Path | None] = [] if format is None else [None]
    for path in outputs:
        if path.suffix.lower() == SAVED:
            chart.save(path)
        elif path.suffix.lower() in PAGES:
            em.plots.save_page(view, path)
        elif path in pictures:
            em.plots.save(em.plots.map(view), path, dpi=300)
        else:
            tables.append(path)
            continue
        notes.info("Wrote %s.", path)
    if tables:
        frame = chart.table() if placed is None else chart.place(placed)
        theirs = (placed or chart.layout.entries).columns
        places = range(0 if theirs is None else theirs.shape[1] - 1, 0, -1)
        optional = [place for place in places if frame.columns[place] != "formula"]
        for destination in tables:
            Output(format or "table", destination).write(frame, optional)
