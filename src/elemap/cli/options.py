"""The options that say what to read and how, which several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from elemap.cli.gathering import gathered
from elemap.metric.names import DEFAULT_METRIC, METRICS, SCALES
from elemap.runtime.errors import InputError

if TYPE_CHECKING:
    from elemap.metric.base import Metric


db_option = click.option(
    "--db",
    metavar="PATH",
    help="A built database, a table, or a folder or zip of CIFs.  [default: the bundled one]",
)


def _metric(metric: str) -> "Metric":
    if metric not in METRICS and (Path(metric).suffix or Path(metric).is_file()):
        from elemap.files.metrics import read_metric

        return read_metric(metric)
    from elemap.metric.catalog import as_metric

    return as_metric(metric)


metric_option = gathered(
    "metric",
    _metric,
    click.option(
        "--metric",
        default=DEFAULT_METRIC,
        show_default=True,
        metavar="NAME|FILE",
        help=f"A scale ({', '.join(SCALES)}), an embedding (magpie_sc, mat2vec, ...), a baseline"
        " (euclidean, mean_magpie), or a table of your own scale, vectors or costs.",
    ),
)


def _filters(
    include: tuple[str, ...], exclude: tuple[str, ...], elements: str | None, experimental: bool
) -> dict[str, Any]:
    counts = None if elements is None else elements.split("-")
    if counts is not None and (len(counts) > 2 or not all(map(str.isdecimal, counts))):
        raise InputError(f"--n-elements takes a count or a range, like 3 or 2-4, not {elements!r}.")
    return {
        "include": include,
        "exclude": exclude,
        "elements": counts and (int(counts[0]), int(counts[-1])),
        "experimental": experimental,
    }


experimental_option = click.option(
    "--experimental", is_flag=True, help="Leave out compounds that are only computed."
)
filter_options = gathered(
    "filters",
    _filters,
    click.option("--include", multiple=True, metavar="Li,O", help="Must hold all of these."),
    click.option("--exclude", multiple=True, metavar="Pb,Cd", help="Must hold none of these."),
    click.option("--n-elements", "elements", metavar="N|N-M", help="Must have this many elements."),
    experimental_option,
)


def _parsing(
    settings: tuple[str, ...], percent_groups: str | None, tritium: bool
) -> dict[str, Any]:
    variables: dict[str, float | str] = {}
    for setting in settings:
        name, _, value = (part.strip() for part in setting.partition("="))
        if not name or not value:
            raise InputError(f"--set takes NAME=VALUE, like x=0.15, not {setting!r}.")
        if name in variables:
            raise InputError(f"--set gives {name} twice. A variable takes one value.")
        above, slash, below = value.replace(",", ".").partition("/")
        try:
            variables[name] = float(above) / float(below if slash else 1)
        except (ValueError, ZeroDivisionError):
            variables[name] = value  # The name of a column.
    return {"variables": variables or None, "percent_groups": percent_groups, "tritium": tritium}


_PARSER_OPTIONS = (
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="x=0.15",
        help="Give a variable a value or, in a table, the name of a column.",
    ),
    click.option(
        "--percent-groups",
        type=click.Choice(["share", "multiply"]),
        help="Whether the 94 of (CoCrFeNi)94Ti2Al4 is shared among the group or multiplies it.",
    ),
    click.option("--tritium", is_flag=True, help="Read T as hydrogen."),
)
# For formulas that are typed as arguments: the keywords of `parse`.
parsing_options = gathered("parsing", _parsing, *_PARSER_OPTIONS)


def _reading(
    column: str | None,
    sheet: str | None,
    encoding: str | None,
    settings: tuple[str, ...],
    percent_groups: str | None,
    tritium: bool,
) -> dict[str, Any]:
    parsing = _parsing(settings, percent_groups, tritium)
    return {"column": column, "sheet": sheet, "encoding": encoding, **parsing}


# For tables: the keywords of `read_formula_table`.
reading_options = gathered(
    "reading",
    _reading,
    click.option(
        "--column",
        metavar="NAME",
        help="The formula column, by name or number, or columns of amounts as Fe,Cr,Ni."
        "  [default: found]",
    ),
    click.option("--sheet", metavar="NAME", help="The worksheet, by name or number."),
    click.option(
        "--encoding",
        metavar="NAME",
        help="The code page of text that is neither UTF nor Western, such as cp1251 or gbk.",
    ),
    *_PARSER_OPTIONS,
)
