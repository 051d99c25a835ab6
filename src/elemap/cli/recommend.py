"""`elemap recommend`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import elemap as em
from elemap.cli.describe import describable
from elemap.cli.options import (
    db_option,
    gathered,
    open_database,
    open_table,
    plot_option,
    reading_options,
    typed_formula,
)
from elemap.cli.results import Output, output_options, report_database
from elemap.recommend.names import DEFAULT_MODEL, DEFAULT_TOP, MAX_AMOUNT, MODELS, SPACES
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

if TYPE_CHECKING:
    import pandas as pd

    from elemap.chemistry.compositions import Compositions
    from elemap.files.formulas import FormulaTable
    from elemap.recommend.recommender import Recommender

LIST_OPTIONS = ("--elements", "--anions", "--include", "--exclude")


class ElementLists(click.Command):
    """Lets the options that list elements take several words: `--elements Li Ge P S`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        joined: list[str] = []
        for word in args:
            symbols = word.replace(",", " ").split()
            listing = len(joined) > 1 and joined[-2] in LIST_OPTIONS
            if listing and all(
                s.isalpha() and len(s) < 3 and s[1:] == s[1:].lower() for s in symbols
            ):
                joined[-1] += f" {word}"
            else:
                joined.append(word)
        return super().parse_args(ctx, joined)


def _rule(
    anions: tuple[str, ...],
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    ions: str | None,
    max_amount: int | None,
    charge_rule: bool | None,
) -> dict[str, Any]:
    table: Any = ions
    if ions is not None and (Path(ions).suffix or Path(ions).is_file()):
        from elemap.recommend.ion_files import read_ions

        table = read_ions(ions)
    filters = {"anions": anions, "include": include, "exclude": exclude}
    return filters | {"ions": table, "max_amount": max_amount, "charge_rule": charge_rule}


# The keywords of `Question` that shape a space.
rule_options = gathered(
    "rule",
    _rule,
    click.option(
        "--anions", multiple=True, metavar="O S", help="The anions of a pseudo-... space."
    ),
    click.option("--include", multiple=True, metavar="Li O", help="Must hold all of these."),
    click.option("--exclude", multiple=True, metavar="Pb Cd", help="Must hold none of these."),
    click.option(
        "--ions",
        metavar="IONS|FILE",
        help='The charges to balance: paper, common, a list like "Li+ Fe2+ Fe3+ O2-", or a table.',
    ),
    click.option(
        "--max-amount",
        type=click.IntRange(1),
        metavar="N",
        help=f"The most atoms of an element, or units of an end member.  [default: {MAX_AMOUNT}]",
    ),
    click.option(
        "--charge-rule/--no-charge-rule",
        default=None,
        help="Whether charges must cancel.  [default: unless it is an alloy]",
    ),
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Score the space on this Dask scheduler's workers."
)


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
    """Rank compositions that the database lacks by how likely they are to exist.

    The first run trains a model and keeps it. A score of 0.1 or more is high: see
    docs/recommend.md for how often each score proves right.

    \b
    Examples:
      elemap recommend Li2S GeS2 P2S5 --plot triangle.png
      elemap recommend --elements Ba Ta O N
      elemap recommend --space pseudo-ternary --anions O --include Li --exclude Pb Cd --top 100
      elemap recommend --table ideas.xlsx -o ranked.xlsx
    """
    from elemap.recommend.questions import Question

    if sum(map(bool, (end_members, elements, space, table))) != 1:
        raise InputError(
            "give one of: end members (Li2S GeS2 P2S5), --elements, --space and --table."
        )
    if plot and len(end_members) not in (2, 3):
        raise InputError("--plot draws two or three end members, such as Li2S GeS2 P2S5.")
    if scheduler and not (space or elements):
        raise InputError("--scheduler is for --space or --elements. Leave it out.")
    members = _typed(end_members, reading) if end_members else None
    if table:
        if subsystems is not None or any(value not in (None, ()) for value in rule.values()):
            raise InputError("--table ranks the rows as they are. Leave out what narrows a space.")
        own = open_table(table, reading)
    else:
        asked = Question(
            members, elements=elements or None, space=space, subsystems=subsystems, **rule
        )
    database = open_database(db)
    recommender = em.Recommender(model, seed, rule["ions"] if space else None).fit(database)
    if table:
        result = _ranked_table(recommender, own, unlisted_only)[:top]
    else:
        if plot and members:
            surveyed = recommender.landscape(members, rule["max_amount"])
            em.plots.save(em.plots.landscape(surveyed), plot)
            notes.info("Wrote %s.", plot)
        result = recommender.recommend(
            asked,
            top=top or DEFAULT_TOP,
            unlisted_only=unlisted_only,
            keep_known=keep_known,
            scheduler=scheduler,
        )
    report_database(database)
    if len(result) or not output.for_people:
        output.write(result)


def _typed(texts: tuple[str, ...], reading: dict[str, Any]) -> "Compositions":
    from elemap.chemistry.compositions import Compositions

    if len(texts) == 1 and Path(texts[0]).is_file():
        raise InputError(f"{texts[0]} is a file. To rank its rows, write --table {texts[0]}.")
    parsing = {key: value for key, value in reading.items() if key not in ("column", "sheet")}
    batch = Compositions([typed_formula(text, parsing) for text in texts])
    return Compositions.from_arrays(batch.elements, batch.amounts, batch.offsets, texts)


def _ranked_table(
    recommender: "Recommender", table: "FormulaTable", unlisted_only: bool
) -> "pd.DataFrame":
    """Return the user's rows with the results beside them, best first and unreadable last."""
    import numpy as np

    from elemap.files.annotation import beside

    batch, places = describable(table)
    ranked = recommender.rank(batch)
    unread = np.setdiff1d(np.arange(len(table.frame)), places)
    if unlisted_only:
        ranked = ranked[ranked["status"] == "unlisted"]
        ranked = ranked.assign(rank=np.arange(1, len(ranked) + 1))
    ranked = ranked.set_axis(places[ranked.index]).astype({"rank": "Int64"})
    if table.column == "formula":
        ranked = ranked.drop(columns="formula")
    order = np.concatenate([ranked.index, unread])
    return beside(table.frame.iloc[order], ranked.reindex(order))
