"""`elemap evaluate`."""

from pathlib import Path
from typing import Any

import click

import elemap as em
from elemap.cli.candidates import ElementLists, rule_options, scheduler_option
from elemap.cli.inputs import open_database
from elemap.cli.options import db_option
from elemap.cli.output import Output, output_options, plot_option, write_figure
from elemap.recommend.names import DEFAULT_MODEL, MODELS, SPACES, TOPS
from elemap.runtime.progress import notes


@click.command(cls=ElementLists)
@click.option("--against", metavar="PATH", help="Count the compounds of this second database.")
@click.option("--since", type=int, metavar="YEAR", help="Hide and count those from YEAR on.")
@click.option(
    "--hide-systems",
    type=float,
    metavar="SHARE",
    help="Hide and count this share of the chemical systems, such as 0.2.",
)
@db_option
@click.option(
    "--model",
    "models",
    type=click.Choice([*MODELS, "all"]),
    multiple=True,
    default=[DEFAULT_MODEL],
    show_default=True,
    help="Repeat it to compare models.",
)
@click.option(
    "--seed", "seeds", type=int, multiple=True, default=[0], help="Repeat it for more runs."
)
@click.option(
    "--top",
    "tops",
    type=click.IntRange(1),
    multiple=True,
    default=TOPS,
    metavar="N",
    help=f"Count among the best N.  [default: {', '.join(map(str, TOPS))}]",
)
@click.option(
    "--space", type=click.Choice(list(SPACES)), default="pseudo-binary", show_default=True
)
@click.option("--bands", is_flag=True, help="Give the share found in each band of scores instead.")
@rule_options
@scheduler_option
@plot_option("the discovery curves")
@output_options()
def evaluate(
    against: str | None,
    since: int | None,
    hide_systems: float | None,
    db: str | None,
    models: tuple[str, ...],
    seeds: tuple[int, ...],
    tops: tuple[int, ...],
    space: str,
    bands: bool,
    rule: dict[str, Any],
    scheduler: str | None,
    plot: Path | None,
    output: Output,
) -> None:
    """Count the real compounds among a model's best candidates.

    Only those count that training has not seen.

    \b
    Examples:
      elemap evaluate --against other.csv --plot curves.png
      elemap evaluate --against other.csv --model all --space pseudo-ternary --anions O
      elemap evaluate --db dated.csv --since 2010
      elemap evaluate --hide-systems 0.2
    """
    result = em.evaluate(
        open_database(db),
        None if against is None else open_database(against),
        since=since,
        hide_systems=hide_systems,
        models=MODELS if "all" in models else list(dict.fromkeys(models)),
        seeds=list(dict.fromkeys(seeds)),
        tops=sorted(set(tops)),
        space=space,
        scheduler=scheduler,
        **rule,
    )
    notes.info(f"{result.targets:,} of the {result.candidates:,} candidates were there to find.")
    output.write(result.bands if bands else result.table)
    if plot:
        write_figure(em.plots.discovery_curves(result), plot)
