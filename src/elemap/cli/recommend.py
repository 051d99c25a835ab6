"""`elemap recommend`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import elemap as em
from elemap.cli.candidates import ElementLists, rule_options, scheduler_option
from elemap.cli.inputs import open_database, open_describable, typed_formulas
from elemap.cli.options import db_option, reading_options
from elemap.cli.output import Output, output_options, plot_option, write_figure
from elemap.cli.reports import report_database
from elemap.recommend.names import DEFAULT_MODEL, DEFAULT_TOP, MODELS, SPACES
from elemap.runtime.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from elemap.files.formulas import FormulaTable
    from elemap.recommend.recommender import Recommender


@click.command(cls=ElementLists)
@click.argument("end_members", metavar="[END_MEMBER]...", nargs=-1)
@click.option("--elements", multiple=True, metavar="Li Ge P S", help="Rank this chemical system.")
@click.option("--space", type=click.Choice(list(SPACES)), help="Rank a whole space.")
@click.option("--table", metavar="FILE", help='Rank your own candidates ("-" is standard input).')
@click.option(
    "--top",
    type=click.IntRange(1),
    metavar="N",
    help=f"How many to list.  [default: {DEFAULT_TOP}, or all of a table]",
)
@click.option(
    "--subsystems/--no-subsystems",
    default=None,
    help="Whether a candidate may lack an end member or element.  [default: an end member only]",
)
@click.option("--unlisted-only", is_flag=True, help="Leave out computed compounds too.")
@click.option("--keep-known", is_flag=True, help="Rank experimental compounds as well.")
@rule_options
@click.option("--model", type=click.Choice(MODELS), default=DEFAULT_MODEL, show_default=True)
@click.option("--seed", type=int, default=0, show_default=True, help="The seed of training.")
@db_option
@scheduler_option
@plot_option("the scores between two or three end members")
@reading_options
@output_options()
def recommend(
    end_members: tuple[str, ...],
    elements: tuple[str, ...],
    space: str | None,
    table: str | None,
    top: int | None,
    subsystems: bool | None,
    unlisted_only: bool,
    keep_known: bool,
    rule: dict[str, Any],
    model: str,
    seed: int,
    db: str | None,
    scheduler: str | None,
    plot: Path | None,
    reading: dict[str, Any],
    output: Output,
) -> None:
    """Rank unreported compositions by how likely they are to exist.

    The first run trains a model and keeps it. A score of 0.1 or more is high: see
    docs/recommend.md for how often each score proves right.

    \b
    Examples:
      elemap recommend Li2S GeS2 P2S5 --plot triangle.png
      elemap recommend --elements Ba Ta O N
      elemap recommend --space pseudo-ternary --anions O --include Li --exclude Pb Cd --top 100
      elemap recommend --table ideas.xlsx -o ranked.xlsx
    """
    from elemap.chemistry.end_members import EndMembers
    from elemap.recommend.questions import Question
    from elemap.recommend.recommender import check_selection

    if sum(map(bool, (end_members, elements, space, table))) != 1:
        raise InputError(
            "give one of: end members (Li2S GeS2 P2S5), --elements, --space and --table."
        )
    if plot and len(end_members) not in (2, 3):
        raise InputError("--plot draws two or three end members, such as Li2S GeS2 P2S5.")
    if scheduler and not (space or elements):
        raise InputError("--scheduler is for --space or --elements. Leave it out.")
    check_selection(top, unlisted_only, keep_known)
    if len(end_members) == 1 and Path(path := end_members[0]).is_file():
        raise InputError(f"{path} is a file. To rank its rows, write --table {path}.")
    members = typed_formulas(end_members, reading) if end_members else None
    _start_numba()
    if plot and members:
        EndMembers(members).check_independent()
    if table:
        if subsystems is not None or any(value not in (None, ()) for value in rule.values()):
            raise InputError("--table ranks the rows as they are. Leave out what narrows a space.")
        own = open_describable(table, reading)
    else:
        asked = Question(
            members, elements=elements or None, space=space, subsystems=subsystems, **rule
        )
    database = open_database(db)
    recommender = em.Recommender(model, seed, rule["ions"] if space else None).fit(database)
    if table:
        result = _ranked_table(recommender, own, top, unlisted_only)
    else:
        if plot and members:
            surveyed = recommender.landscape(members, rule["max_amount"])
            write_figure(em.plots.landscape(surveyed), plot)
        result = recommender.recommend(
            asked,
            top=top or DEFAULT_TOP,
            unlisted_only=unlisted_only,
            keep_known=keep_known,
            scheduler=scheduler,
        )
    report_database(database)
    if len(result) or not output.for_people:
        output.write(result, optional=["e_above_hull", "nearest_distance"])


def _start_numba() -> None:
    """Run a first kernel as if SciPy's BLAS were absent, which Numba allows.

    It would import it only to see if it is there, and that is an eighth of a short run.
    """
    from elemap.chemistry.stoichiometry import reduced

    if (blas := "scipy.linalg.cython_blas") not in sys.modules:
        sys.modules[blas] = None  # type: ignore[assignment]
        try:
            reduced(em.Compositions(["H2"]))
        finally:
            del sys.modules[blas]


def _ranked_table(
    recommender: "Recommender", table: "FormulaTable", top: int | None, unlisted_only: bool
) -> "pd.DataFrame":
    """Return the user's rows with the results beside them, best first and unreadable last."""
    import numpy as np

    from elemap.files.annotation import beside

    batch, places = table.reading.compositions, np.flatnonzero(table.reading.readable)
    ranked = recommender.rank(batch, top=top, unlisted_only=unlisted_only)
    unread = np.setdiff1d(np.arange(len(table.frame)), places)
    ranked = ranked.set_axis(places[ranked.index]).astype({"rank": "Int64"})
    if table.column == "formula":
        ranked = ranked.drop(columns="formula")
    order = np.concatenate([ranked.index, unread])[:top]
    return beside(table.frame.iloc[order], ranked.reindex(order))
