"""Tells the user, on standard error, what was assumed, passed over or searched."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from elemap.runtime.progress import notes

if TYPE_CHECKING:
    from elemap.database.database import Database
    from elemap.files.formulas import FormulaTable

SHOWN_FAULTS = 10
# A command that sets this in the context's `meta` ends with exit status 3.
INCOMPLETE = "elemap.incomplete"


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
