"""Where results go: tables to standard output or a file, and figures to a file."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from elemap.cli.gathering import Decorator, gathered
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Output:
    """Where a command's table goes."""

    format: str
    path: Path | None

    @property
    def for_people(self) -> bool:
        return self.path is None and self.format == "table"

    def write(self, frame: "pd.DataFrame", optional: Sequence[str | int] = ()) -> None:
        """A terminal that is too narrow loses the `optional` columns, first to last."""
        from elemap.files.output import print_table, write_table

        if self.path is None:
            print_table(frame, self.format, optional)
        else:
            write_table(frame, self.path)
            notes.info("Wrote %s.", self.path)


format_option = click.option(
    "--format",
    type=click.Choice(["table", "csv", "json"]),
    help="How to print the result.  [default: table]",
)


def output_options(*other_suffixes: str) -> Decorator:
    """Add `--format` and `-o` as `output`. The command itself writes files of `other_suffixes`."""

    def gather(format: str | None, output: Path | None) -> Output:
        if output is not None:
            from elemap.files.output import check_table_path
            from elemap.runtime.atomic import check_writable

            suffix = output.suffix.lower()
            if format is not None and suffix != f".{format}":
                raise InputError("--format is for standard output; -o goes by the file's ending.")
            (check_writable if suffix in other_suffixes else check_table_path)(output)
            refuse_inputs(output)
        return Output(format or "table", output)

    endings = ", ".join([*other_suffixes, ".csv, .tsv, .xlsx, .parquet or .json"])
    return gathered(
        "output",
        gather,
        format_option,
        click.option(
            "-o",
            "--output",
            type=click.Path(path_type=Path),
            metavar="FILE",
            help=f"Write {endings}.",
        ),
    )


def refuse_inputs(output: Path) -> None:
    """Writing over a workbook that was read would lose its other sheets, formulas and formats."""
    for value in click.get_current_context().params.values():
        for text in value if isinstance(value, tuple) else [value]:
            with suppress(OSError):  # Most values are not files.
                if isinstance(text, str) and output.samefile(text):
                    raise InputError(f"-o would replace the input {text}. Choose another name.")


def _plot(plot: Path | None) -> Path | None:
    if plot is not None:
        from elemap.plots.saving import check_figure_path

        check_figure_path(plot)
    return plot


def plot_option(what: str) -> Decorator:
    """Add `--plot FILE`, whose destination is checked before any work."""
    text = f"Draw {what}: .png, .svg or .pdf."
    option = click.option("--plot", type=click.Path(path_type=Path), metavar="FILE", help=text)
    return gathered("plot", _plot, option)


def write_figure(figure: "Figure", path: Path, **options: int) -> None:
    from elemap.plots.saving import save

    save(figure, path, **options)
    notes.info("Wrote %s.", path)
