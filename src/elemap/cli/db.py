"""`elemap db`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import elemap as em
from elemap.cli.inputs import open_database
from elemap.cli.options import reading_options
from elemap.cli.output import Output, output_options
from elemap.cli.reports import report_faults
from elemap.runtime.atomic import check_writable
from elemap.runtime.errors import InputError
from elemap.runtime.folders import cache_folder
from elemap.runtime.progress import notes

if TYPE_CHECKING:
    from elemap.database.database import Database

destination_option = click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    metavar="PATH",
    help="The database to write, such as lab.parquet.",
)
bundled_option = click.option(
    "--with-bundled", is_flag=True, help="Add the bundled compounds, after yours."
)
STATUS = click.Choice(["experimental", "computed"])


@click.group(short_help="Build, download or describe a database of known compounds.")
def db() -> None:
    """Build, download or describe a database of known compounds, for --db.

    \b
    Examples:
      elemap db build samples.csv cifs --with-bundled -o lab.parquet
      elemap db info lab.parquet
    """


@db.command(short_help="Make one database of tables, CIFs and other databases.")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@destination_option
@bundled_option
@click.option("--id-column", metavar="NAME", help="The column of ids.  [default: found]")
@click.option(
    "--status",
    type=STATUS,
    help="Mark all tables and CIFs so.  [default: experimental, unless a file says otherwise]",
)
@reading_options
def build(sources: tuple[str, ...], output: Path, reading: dict[str, Any], **options: Any) -> None:
    """Make one database of tables, CIFs, folders, zip archives and other databases.

    \b
    Examples:
      elemap db build cifs -o structures.parquet
      elemap db build samples.csv references.xlsx --with-bundled -o lab.parquet
    """
    _check_destination(output)
    database = em.Database.from_files(sources, **options, **reading)
    report_faults(database.skipped)
    _save(database, output)


@db.command(short_help="Download a database from COD, MP, OQMD or an OPTIMADE URL.")
@click.argument("provider")
@destination_option
@bundled_option
@click.option("--filter", metavar="TEXT", help="An OPTIMADE filter: 'elements HAS \"Li\"'.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Stop after this many entries.")
@click.option("--status", type=STATUS, help="What the entries of a provider given by URL are.")
def fetch(
    provider: str, output: Path, with_bundled: bool, limit: int | None, **request: Any
) -> None:
    """Download a database from cod, mp, oqmd, mp-experimental or an OPTIMADE URL.

    mp-experimental needs your Materials Project key in MP_API_KEY. If a download is interrupted,
    run the same command again to resume it.

    \b
    Examples:
      elemap db fetch cod --filter 'elements HAS ALL "Li","S"' -o sulfides.parquet
      elemap db fetch mp-experimental --with-bundled -o fuller.parquet
    """
    from elemap.database.fetch import clear_fetch, fetch_entries

    _check_destination(output)
    folder = cache_folder() / "downloads"
    entries = fetch_entries(provider, folder=folder, limit=limit, **request)
    database = em.Database.from_table(entries, column="formula", literal=True)
    report_faults(database.skipped)
    _save(em.Database.join([database, em.Database.bundled()]) if with_bundled else database, output)
    clear_fetch(provider, folder=folder, **request)


@db.command(short_help="Count a database's entries by source and status.")
@click.argument("path", required=False)
@output_options()
def info(path: str | None, output: Output) -> None:
    """Count the entries of a database, by default the bundled one, by source and status.

    \b
    Examples:
      elemap db info
      elemap db info lab.parquet --format json
    """
    database = open_database(path)
    notes.info("%s: %s compounds.", database.name, f"{len(database):,}")
    notes.info("Columns: %s.", ", ".join(database.columns))
    output.write(database.summary())


def _check_destination(path: Path) -> None:
    from elemap.database.storage import is_database

    check_writable(path)
    # A mistyped -o must not cost the user a table, least of all the source itself.
    if path.exists() and path.stat().st_size and not is_database(path):
        raise InputError(f"{path} exists and is not a database. Choose another name.")
    if path.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx", ".json"):
        raise InputError(f"a database is a Parquet file. Name it {path.with_suffix('.parquet')}.")


def _save(database: "Database", path: Path) -> None:
    database.save(path)
    entries = len(database.entries)
    notes.info("Wrote %s: %s entries of %s compounds.", path, f"{entries:,}", f"{len(database):,}")
