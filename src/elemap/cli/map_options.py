"""The options of `elemap map` that lay out, cluster and draw, and the refusal of idle ones."""

from typing import Any

import click
from click.core import ParameterSource

from elemap.cli.gathering import gathered
from elemap.runtime.errors import InputError

LAYOUT = ("method", "dimensions", "neighbors", "min_dist", "seed")
DRAWING = ("color", "label", "zoom")
_UMAP = ("neighbors", "min_dist")


def _typed(names: tuple[str, ...]) -> list[str]:
    """Return those of the options that were typed, as they are spelt."""
    context = click.get_current_context()
    return [
        option.opts[0]
        for option in context.command.params
        if option.name in names
        and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE
    ]


def refuse(names: tuple[str, ...], reason: str) -> None:
    """Refuse options that would otherwise be ignored."""
    if typed := _typed(names):
        raise InputError(f"{typed[0]} {reason}")


def _layout(
    method: str, dimensions: int, neighbors: int, min_dist: float, seed: int
) -> dict[str, Any]:
    if method == "pca":
        refuse(_UMAP, "is for UMAP, and changes nothing in PCA.")
    elif _typed(_UMAP):
        method = "umap"
    return dict(zip(LAYOUT, (method, dimensions, neighbors, min_dist, seed), strict=True))


# The keywords of `Map`.
layout_options = gathered(
    "layout",
    _layout,
    click.option(
        "--method",
        type=click.Choice(["auto", "umap", "pca"]),
        default="auto",
        help="UMAP draws families apart; PCA keeps distances."
        "  [default: auto, which is PCA up to 100 compositions]",
    ),
    click.option("--dimensions", default=2, show_default=True, metavar="N"),
    click.option("--neighbors", default=15, show_default=True, metavar="N", help="For UMAP."),
    click.option("--min-dist", default=0.1, show_default=True, help="For UMAP, from 0 to 1."),
    click.option("--seed", default=0, show_default=True, metavar="N"),
)


def _drawing(color: str | None, label: str | None, zoom: int | None) -> dict[str, Any]:
    return {"color": color, "label": label, "zoom": zoom}


# The keywords of `Map.view`.
drawing_options = gathered(
    "drawing",
    _drawing,
    click.option(
        "--color",
        "--colour",
        "color",
        metavar="NAME",
        help="blocks, electronegativity, stoichiometry, cluster, none, or a column.",
    ),
    click.option("--label", metavar="COLUMN", help="Name points by this, not by formula."),
    click.option("--zoom", type=int, metavar="CLUSTER", help="Draw one cluster, with labels."),
)


def _clustering(
    cluster: bool,
    cluster_method: str | None,
    cluster_radius: float | None,
    cluster_size: int | None,
) -> dict[str, Any] | None:
    given = {"method": cluster_method, "radius": cluster_radius, "min_size": cluster_size}
    given = {name: value for name, value in given.items() if value is not None}
    return given if cluster or given else None


# The keywords of `Map.cluster`, or None if no clusters were asked for.
clustering_options = gathered(
    "clustering",
    _clustering,
    click.option("--cluster", is_flag=True, help="Find clusters, and say what each holds."),
    click.option(
        "--cluster-method", type=click.Choice(["dbscan", "hdbscan"]), help="[default: dbscan]"
    ),
    click.option("--cluster-radius", type=float, help="DBSCAN's eps.  [default: found]"),
    click.option("--cluster-size", type=int, metavar="N", help="The least.  [default: found]"),
)
