"""Where `elemap map` puts its figures, pages, coordinates, saved map and summary."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

import elemap as em
from elemap.cli.gathering import gathered
from elemap.cli.output import Output, format_option, refuse_inputs, write_figure
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

if TYPE_CHECKING:
    from elemap.maps.entries import Entries
    from elemap.maps.map import Map
    from elemap.maps.view import View

SAVED = ".elemap"
PAGES = (".html", ".htm")


@dataclass(frozen=True)
class MapOutput:
    """The files of `-o`, by kind. `format` is None unless it was typed."""

    pictures: list[Path]
    tables: list[Path]
    saved: list[Path]
    format: str | None
    summary: Path | None

    def draw(self, view: "View") -> None:
        for path in self.pictures:
            if path.suffix.lower() in PAGES:
                em.plots.save_page(view, path)
                notes.info("Wrote %s.", path)
            else:
                write_figure(em.plots.map(view), path, dpi=300)

    def write(self, chart: "Map", placed: "Entries | None", summarised: bool) -> None:
        """Write all but the pictures. With `summarised`, people are shown the clusters too."""
        for path in self.saved:
            chart.save(path)
            notes.info("Wrote %s.", path)
        # A saved map holds nothing that was placed on it.
        filed = self.pictures or self.tables or (self.saved and placed is None)
        printed = self.format is not None or not filed
        if destinations := [*[None] * printed, *self.tables]:
            frame = chart.table() if placed is None else chart.place(placed)
            theirs = (placed or chart.layout.entries).columns
            places = range(0 if theirs is None else theirs.shape[1] - 1, 0, -1)
            optional = [place for place in places if frame.columns[place] != "formula"]
            for destination in destinations:
                Output(self.format or "table", destination).write(frame, optional)
        if self.summary is not None:
            Output("table", self.summary).write(chart.summary())
        elif summarised and self.format in (None, "table"):
            click.echo("\n" * printed, nl=False)
            Output("table", None).write(chart.summary(), optional=["blocks"])


def _output(output: tuple[Path, ...], format: str | None, summary: Path | None) -> MapOutput:
    """Refuse a bad destination before any long work."""
    from elemap.files.output import FILE_FORMATS, check_table_path
    from elemap.plots.saving import EXTENSIONS
    from elemap.runtime.atomic import check_writable

    kinds = (*PAGES, *EXTENSIONS), [f".{ending}" for ending in FILE_FORMATS], [SAVED]
    pictures, tables, saved = ([p for p in output if p.suffix.lower() in kind] for kind in kinds)
    for path in output:
        if path not in pictures + tables + saved:
            endings = f".png, .svg, .pdf, .html, {', '.join(kinds[1])} or {SAVED}"
            raise InputError(f"cannot write {path}: end its name in {endings}.")
        check_writable(path)
        if path not in saved:  # A saved map that gains clusters loses nothing.
            refuse_inputs(path)
    if summary is not None:
        check_table_path(summary)
        refuse_inputs(summary)
        if summary.resolve() in [path.resolve() for path in output]:
            raise InputError(f"-o and --summary both name {summary}. Give each a file of its own.")
    return MapOutput(pictures, tables, saved, format, summary)


map_output_options = gathered(
    "output",
    _output,
    click.option(
        "-o",
        "--output",
        multiple=True,
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="A figure (.png, .svg, .pdf), a page (.html), coordinates (.csv, .tsv, .xlsx,"
        " .parquet, .json) or the map itself (.elemap). Repeat it for more.",
    ),
    format_option,
    click.option(
        "--summary",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Write the clusters' table.",
    ),
)
