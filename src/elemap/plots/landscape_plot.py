"""Draws scores between end members: along a line for two, in a triangle for three."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import FuncFormatter
from numpy.typing import NDArray

from elemap.plots.canvas import Canvas
from elemap.plots.labels import Labeller
from elemap.plots.style import GREY, PALETTE, subscripted
from elemap.plots.triangle import CORNERS, draw_triangle
from elemap.runtime.errors import InputError

if TYPE_CHECKING:
    from elemap.recommend.landscape import Landscape

DECADES = 4  # Of score that are told apart. Lower ones are small grey dots, or left out.
KNOWN_LABELS = 16
_DECIMALS = FuncFormatter(lambda value, _: f"{value:g}")


def landscape(surveyed: "Landscape", labelled: int = 8) -> Canvas:
    """Draw a `Recommender.landscape`, after Figure 4 of Seko et al.

    Known compounds are marked, and the `labelled` best candidates are named.
    """
    count = len(surveyed.end_members)
    if count not in (2, 3):
        raise InputError(f"a landscape is drawn for two or three end members, not {count}.")
    fresh = surveyed.candidates[surveyed.candidates["status"] != "experimental"]
    least = _least_score(surveyed)
    shown = fresh[fresh["score"] >= least]
    figure = Canvas(7.6, 4.8 if count == 2 else 6.4)
    axes = figure.add_plain_axes()
    points, known = positions(surveyed, shown), positions(surveyed, surveyed.known)
    if count == 2:
        _line(axes, surveyed, points, least)
    else:
        _triangle(axes, surveyed, shown, fresh[fresh["score"] < least], least)
    ordered = surveyed.known["ordered"].to_numpy(bool)
    computed = points[(shown["status"] == "computed").to_numpy(bool)]
    for marks, marker, face, label in (
        (known[~ordered], "^", "white", "known, partly occupied"),
        (known[ordered], "^", "black", "known"),
        (computed, "s", "none", "computed"),
    ):
        if len(marks):
            size = 130 if marker == "s" else 48
            drawn = axes.scatter(marks[:, 0], marks[:, 1], s=size, marker=marker, label=label)
            drawn.set(facecolor=face, edgecolor="black", linewidth=0.7, zorder=5, clip_on=False)
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside lower center", ncols=3, frameon=False)

    figure.freeze()
    labeller = Labeller(axes)
    labeller.keep_clear(np.vstack([known, points[:labelled]]), 4)
    if count == 3:
        for turn in range(3):
            labeller.keep_line_clear(CORNERS[turn - 1], CORNERS[turn])
    gaps = (6, 16, 28, 42)
    for formula, point in zip(shown["formula"][:labelled], points, strict=False):
        labeller.add(subscripted(formula), point, gaps, fontsize=9, color=PALETTE[3])
    for row in _worth_naming(surveyed) if count == 3 else ():
        labeller.add(subscripted(surveyed.known["formula"].iloc[row]), known[row], gaps, fontsize=8)
    return figure


def positions(surveyed: "Landscape", rows: pd.DataFrame) -> NDArray[np.float64]:
    """Return where rows of `surveyed.candidates` or `.known` stand in the figure's first axes."""
    shares = rows.iloc[:, -len(surveyed.end_members) :].to_numpy(float)
    if len(surveyed.end_members) == 3:
        return np.asarray(shares @ CORNERS)
    least = _least_score(surveyed)
    heights = rows["score"].to_numpy(float) if "score" in rows else np.zeros(len(rows))
    return np.column_stack([shares[:, 1], heights.clip(min=least)])


def _worth_naming(surveyed: "Landscape") -> list[int]:
    """Return rows of `known` that stand apart, short and whole formulas first."""
    known, count = surveyed.known, len(surveyed.end_members)
    shares, taken = known.iloc[:, -count:].to_numpy(float), np.eye(count)
    rows: list[int] = []
    for row in np.lexsort((known["formula"].str.len(), ~known["ordered"].to_numpy(bool))):
        if len(rows) < KNOWN_LABELS and np.abs(taken - shares[row]).max(axis=1).min() > 0.02:
            rows.append(row)
            taken = np.vstack([taken, shares[row]])
    return rows


def _least_score(surveyed: "Landscape") -> float:
    fresh = surveyed.candidates["score"][surveyed.candidates["status"] != "experimental"]
    return float(10 ** (np.ceil(np.log10(fresh.to_numpy().max(initial=1e-30))) - DECADES))


def _line(axes: Axes, surveyed: "Landscape", points: NDArray[np.float64], least: float) -> None:
    first, second = map(subscripted, surveyed.end_members)
    axes.vlines(points[:, 0], least, points[:, 1], color=PALETTE[0], linewidth=0.8, alpha=0.6)
    axes.scatter(points[:, 0], points[:, 1], s=22, color=PALETTE[0], zorder=3)
    axes.set(xlim=(0, 1), yscale="log", ylim=(least, least * 2 * 10**DECADES))
    axes.set(xlabel=f"mole fraction of {second}", ylabel="score")
    axes.set_xticks(np.linspace(0, 1, 6), [first, "0.2", "0.4", "0.6", "0.8", second])
    axes.yaxis.set_major_formatter(_DECIMALS)
    named = surveyed.known.iloc[_worth_naming(surveyed)]
    places = positions(surveyed, named)[:, 0]
    for place in places:
        axes.axvline(place, color="black", linewidth=0.6, linestyle=":", zorder=0)
    above = axes.secondary_xaxis("top")
    above.set_xticks(places, list(map(subscripted, named["formula"])), rotation=90, fontsize=8)
    above.spines["top"].set_visible(False)


def _triangle(
    axes: Axes, surveyed: "Landscape", shown: pd.DataFrame, rest: pd.DataFrame, least: float
) -> None:
    draw_triangle(axes, surveyed.end_members)
    x, y = positions(surveyed, rest).T
    axes.scatter(x, y, s=1.2, color=GREY, alpha=0.5, linewidths=0)
    shown = shown[::-1]  # The best lie on top.
    norm = LogNorm(least, least * 10**DECADES)
    scores = shown["score"].to_numpy(float)
    sizes = 6 + 110 * np.log10(scores / least) ** 2 / DECADES**2
    x, y = positions(surveyed, shown).T
    dots = axes.scatter(x, y, s=sizes, c=scores, cmap="plasma_r", norm=norm)
    dots.set(linewidth=0, zorder=4)
    axes.figure.colorbar(dots, shrink=0.55, label="score", format=_DECIMALS)
    axes.set_title("mole fractions, in steps of 0.2", fontsize=8, color=GREY, y=-0.02)
