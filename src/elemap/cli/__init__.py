"""The `elemap` command. Command modules import the library only when they run."""

import logging

import click

from elemap.cli import (
    db,
    describe,
    distance,
    elements,
    evaluate,
    family,
    match,
    matrix,
    recommend,
    search,
    serve,
    stability,
)
from elemap.cli.map import map_command
from elemap.cli.reports import INCOMPLETE
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    """Prints notes to standard error, and turns bad input into one line and exit status 2."""

    def invoke(self, ctx: click.Context) -> None:
        handler = logging.StreamHandler()
        level = notes.level
        notes.addHandler(handler)
        notes.setLevel(logging.INFO)
        try:
            super().invoke(ctx)
        except InputError as error:
            raise BadInput(str(error)) from error
        except BrokenPipeError:
            raise  # Click ends quietly when the reader of a pipe has gone.
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise BadInput(f"{where}{error.strerror or error}") from error
        finally:
            notes.removeHandler(handler)
            notes.setLevel(level)
        if ctx.meta.get(INCOMPLETE):
            ctx.exit(3)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="elemap")
def main() -> None:
    """Find the known compounds most like a formula, and unreported ones worth trying.

    \b
    Examples:
      elemap search Li6PS5Cl
      elemap recommend Li2S GeS2 P2S5
    """


for command in (
    search.search,
    match.match,
    map_command,
    recommend.recommend,
    stability.stability,
    evaluate.evaluate,
    distance.distance,
    matrix.matrix,
    describe.describe,
    elements.elements,
    family.family,
    db.db,
    serve.serve,
):
    main.add_command(command)
