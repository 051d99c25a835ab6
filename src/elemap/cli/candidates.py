"""The options that shape a space of candidates, which several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from elemap.cli.gathering import gathered
from elemap.recommend.names import MAX_AMOUNT

if TYPE_CHECKING:
    from elemap.chemistry.ions import IonsLike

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


ions_option = click.option(
    "--ions",
    metavar="IONS|FILE",
    help='The charges to balance: paper, common, a list like "Li+ Fe2+ Fe3+ O2-", or a table.',
)


def typed_ions(ions: str | None) -> "IonsLike | None":
    """Read the table that `--ions` names, if it names one."""
    if ions is not None and (Path(ions).suffix or Path(ions).is_file()):
        from elemap.recommend.ion_files import read_ions

        return read_ions(ions)
    return ions


def _rule(
    anions: tuple[str, ...],
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    ions: str | None,
    max_amount: int | None,
    charge_rule: bool | None,
) -> dict[str, Any]:
    filters = {"anions": anions, "include": include, "exclude": exclude}
    return filters | {
        "ions": typed_ions(ions),
        "max_amount": max_amount,
        "charge_rule": charge_rule,
    }


# The keywords of `Rule`.
rule_options = gathered(
    "rule",
    _rule,
    click.option(
        "--anions", multiple=True, metavar="O S", help="The anions of a pseudo-... space."
    ),
    click.option("--include", multiple=True, metavar="Li O", help="Must hold all of these."),
    click.option("--exclude", multiple=True, metavar="Pb Cd", help="Must hold none of these."),
    ions_option,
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
