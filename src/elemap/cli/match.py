"""`elemap match`."""

from typing import TYPE_CHECKING, Any

import click

from elemap.cli.inputs import open_database
from elemap.cli.options import db_option, experimental_option, metric_option, reading_options
from elemap.cli.output import Output, output_options
from elemap.cli.reports import mark_incomplete, report_database
from elemap.runtime.progress import notes

if TYPE_CHECKING:
    import pandas as pd


@click.command(short_help="Put the closest known compound beside each row of a table.")
@click.argument("table")
@db_option
@click.option(
    "--max-distance",
    type=float,
    default=1.0,
    show_default=True,
    help="Beyond this there is no match, and the closest compound is the runner-up.",
)
@experimental_option
@click.option(
    "--carry",
    multiple=True,
    metavar="COLUMN|all",
    help="Add a column of the database, such as space_group. Repeat it for more.",
)
@metric_option
@reading_options
@output_options()
def match(
    table: str,
    db: str | None,
    max_distance: float,
    experimental: bool,
    carry: tuple[str, ...],
    metric: Any,
    reading: dict[str, Any],
    output: Output,
) -> None:
    """Put the closest known compound beside each row of TABLE ("-" is standard input).

    \b
    Examples:
      elemap match samples.xlsx
      elemap match samples.csv --experimental --carry space_group -o matched.xlsx
      elemap match series.csv --set x=0.3 --db cifs
    """
    database = open_database(db)
    result = database.match(
        table, max_distance, metric=metric, experimental=experimental, carry=carry, **reading
    )
    report_database(database)
    if output.for_people:
        _name_the_closest(result)
    theirs = range(result.shape[1] - len(result.attrs["added"]) - 1, 0, -1)
    spare = [place for place in theirs if place != result.attrs["formula_column"]]
    output.write(result, optional=[*spare, "match_id", "runner_up_distance", "runner_up"])
    kinds = result.attrs["kinds"]
    notes.info("Rows by kind: %s.", ", ".join(f"{count:,} {kind}" for kind, count in kinds.items()))
    if kinds["unreadable"]:
        mark_incomplete()


def _name_the_closest(result: "pd.DataFrame") -> None:
    """A narrow terminal loses the runner-up, which is all that a row with no match has."""
    kind, _, _, closest, distance, note = result.attrs["added"][2:8]
    far = (result[kind] == "none") & result[closest].notna() & result[note].isna()
    pairs = zip(result.loc[far, closest], result.loc[far, distance], strict=True)
    result[note] = result[note].astype(object)
    result.loc[far, note] = [f"closest: {formula}, at {gap:.3g}" for formula, gap in pairs]
