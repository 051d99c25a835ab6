"""Draws how many real compounds are found down a ranking, after Figure 3 of Seko et al."""

from typing import TYPE_CHECKING

import numpy as np

from elemap.plots.canvas import Canvas
from elemap.plots.style import GREY, PALETTE

if TYPE_CHECKING:
    from elemap.recommend.evaluation import Evaluation

BINS = 15


def discovery_curves(evaluation: "Evaluation") -> Canvas:
    """Draw the count found so far, and the share found in each stretch of the ranking.

    A line is a model's mean over its seeds, and a band spans them.
    """
    figure = Canvas(9.5, 4.2)
    total, rate = figure.subplots(1, 2)
    length = int(evaluation.rankings["rank"].max())
    ranks = np.arange(length + 1)
    edges = np.unique(np.linspace(0, length, BINS + 1).astype(int))
    for colour, (model, runs) in zip(
        PALETTE, evaluation.rankings.groupby("model", sort=False), strict=False
    ):
        found = runs.pivot(index="seed", columns="rank", values="found").to_numpy(int)
        counts = np.pad(found.cumsum(axis=1), ((0, 0), (1, 0)))
        mean = counts.mean(axis=0)
        total.plot(ranks, mean, color=colour, label=model)
        total.fill_between(ranks, counts.min(axis=0), counts.max(axis=0), color=colour, alpha=0.2)
        shares = 100 * np.diff(mean[edges]) / np.diff(edges)
        rate.stairs(shares, edges, baseline=None, color=colour, linewidth=1.5)
    chance = evaluation.targets / evaluation.candidates
    total.plot(ranks, chance * ranks, "--", color=GREY, label="random")
    rate.axhline(100 * chance, linestyle="--", color=GREY)
    total.set(xlabel="candidates tried, best first", ylabel="real compounds found")
    rate.set(xlabel="rank", ylabel="% that are real compounds")
    for axes in (total, rate):
        axes.set(xlim=(0, length), ylim=(0, None))
        axes.spines[["top", "right"]].set_visible(False)
    total.legend(frameon=False)
    figure.suptitle(
        f"{evaluation.targets:,} to find among {evaluation.candidates:,} candidates", fontsize=11
    )
    return figure
