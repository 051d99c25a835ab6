"""Shows results: tables on standard output or in a file, and faults on standard error."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from elemap.cli.options import gathered
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

if TYPE_CHECKING:
    import pandas as pd

    from elemap.database.database import Database
    from elemap.files.formulas import FormulaTable

SHOWN_FAULTS = 10
# A command that sets this in the context's `meta` ends with exit status 3.
INCOMPLETE = "elemap.incomplete"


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


def output_options(*other_suffixes: str) -> Callable[..., Callable[..., None]]:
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
        click.option(
            "--format",
            type=click.Choice(["table", "csv", "json"]),
            help="How to print the result.  [default: table]",
        ),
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


def mark_incomplete() -> None:
    """Make the command end with exit status 3: finished, but some rows were unreadable."""
    click.get_current_context().meta[INCOMPLETE] = True


def report_faults(faults: Sequence[str]) -> None:
    """Print the first few reasons why input was passed over, and mark the command incomplete."""
    for fault in faults[:SHOWN_FAULTS]:
        notes.warning(fault)
    if len(faults) > SHOWN_FAULTS:
        notes.warning(f"... and {len(faults) - SHOWN_FAULTS:,} more that could not be read.")
    if faults:
        mark_incomplete()


def report_reading(table: "FormulaTable") -> None:
    """Print the conventions that reading a table relied on, and its unreadable rows."""
    remarks = sorted(table.reading.notes.items())
    for row, remark in remarks[:SHOWN_FAULTS]:
        notes.info("%s: %s", table.where(row), remark)
    if len(remarks) > SHOWN_FAULTS:
        notes.info(f"... and {len(remarks) - SHOWN_FAULTS:,} more such notes.")
    errors = sorted(table.reading.errors.items())
    report_faults([f"{table.where(row)}: {error}" for row, error in errors])


def report_database(database: "Database") -> None:
    """Say which database answered, since a compound that it lacks may still be known."""
    from elemap.database.database import BUNDLED

    known = database.experimental_count
    counts = f"{known:,} experimental and {len(database) - known:,} computed compounds"
    advice = " It has gaps: --db takes a fuller one (see `elemap db --help`)."
    notes.info("Searched %s: %s.%s", database.name, counts, advice * (database.name == BUNDLED))
