"""Options that several commands share. Each decorator hands its command one ready value."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from elemap.metric.names import DEFAULT_METRIC, METRICS, SCALES
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

if TYPE_CHECKING:
    from elemap.chemistry.composition import Composition
    from elemap.chemistry.compositions import Compositions
    from elemap.database.database import Database
    from elemap.files.formulas import FormulaTable
    from elemap.metric.base import Metric

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def gathered(name: str, gather: Callable[..., Any], *options: Decorator) -> Decorator:
    """Add `options`, and pass the command `gather(their values)` as `name` in their place."""
    wanted = gather.__code__.co_varnames[: gather.__code__.co_argcount]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**values: Any) -> Any:
            result = gather(*(values.pop(key) for key in wanted))
            return command(**values, **{name: result})

        decorated: Command = run
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


db_option = click.option(
    "--db",
    metavar="PATH",
    help="A built database, a table, or a folder or zip of CIFs.  [default: the bundled one]",
)


def open_database(path: str | None) -> "Database":
    """Open what `--db` names, and say what in it could not be read."""
    from elemap.cli.results import report_faults
    from elemap.database.database import Database

    database = Database.open(path)
    report_faults(database.skipped)
    return database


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


def typed_formula(text: str, parsing: dict[str, Any]) -> "Composition":
    """Read a formula that was typed as an argument, and say what the reading assumed."""
    from elemap.chemistry.formula import parse

    for name, value in (parsing["variables"] or {}).items():
        if isinstance(value, str):
            raise InputError(f"--set {name}={value}: the value must be a number.")
    composition = parse(text, **parsing)
    for note in composition.notes:
        notes.info("%s: %s", text, note)
    return composition


def typed_formulas(texts: tuple[str, ...], reading: dict[str, Any]) -> "Compositions":
    """Read several, labelled as typed. `reading` may hold the options for tables too."""
    from elemap.chemistry.compositions import Compositions

    parsing = {key: value for key, value in reading.items() if key not in ("column", "sheet")}
    batch = Compositions([typed_formula(text, parsing) for text in texts])
    return Compositions.from_arrays(batch.elements, batch.amounts, batch.offsets, texts)


def _reading(
    column: str | None,
    sheet: str | None,
    settings: tuple[str, ...],
    percent_groups: str | None,
    tritium: bool,
) -> dict[str, Any]:
    return {"column": column, "sheet": sheet, **_parsing(settings, percent_groups, tritium)}


# For tables: the keywords of `read_formula_table`.
reading_options = gathered(
    "reading",
    _reading,
    click.option(
        "--column",
        metavar="NAME",
        help="The formula column, by name or number, or element columns as Fe,Cr,Ni."
        "  [default: found]",
    ),
    click.option("--sheet", metavar="NAME", help="The worksheet, by name or number."),
    *_PARSER_OPTIONS,
)


def open_table(path: str, reading: dict[str, Any]) -> "FormulaTable":
    """Read a table of formulas, and report its notes and its unreadable rows."""
    from elemap.cli.results import report_reading
    from elemap.files.formulas import read_formula_table

    table = read_formula_table(path, **reading)
    report_reading(table)
    return table


def _plot(plot: Path | None) -> Path | None:
    if plot is not None:
        from elemap.plots.style import check_figure_path

        check_figure_path(plot)
    return plot


def plot_option(what: str) -> Decorator:
    """Add `--plot FILE`, whose destination is checked before any work."""
    text = f"Draw {what}: .png, .svg or .pdf."
    option = click.option("--plot", type=click.Path(path_type=Path), metavar="FILE", help=text)
    return gathered("plot", _plot, option)
