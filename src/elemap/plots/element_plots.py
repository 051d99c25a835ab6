"""Draws the elements: by their properties, and by how many entries hold each."""

from typing import TYPE_CHECKING

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.patches import Rectangle

from elemap.chemistry.elements import NUMBERS
from elemap.plots.canvas import Canvas
from elemap.plots.labels import Labeller
from elemap.plots.style import GREY, PALETTE, SEQUENTIAL, plain

if TYPE_CHECKING:
    from elemap.recommend.elements import ElementSimilarity

COLOURS = [colour for colour in PALETTE if colour != "#F0E442"] + ["#7F3C8D"]  # Yellow is faint.
PERIOD_ENDS = (0, 2, 10, 18, 36, 54, 86, 118)


def element_map(similarity: "ElementSimilarity") -> Canvas:
    """Draw the elements' principal components and dendrogram: Figures 6 and 7 of Seko et al."""
    from scipy.cluster.hierarchy import dendrogram

    table = similarity.table
    colours = [COLOURS[(cluster - 1) % len(COLOURS)] for cluster in table["cluster"]]
    figure = Canvas(12, 10)
    plane, tree = figure.subplots(2, 1, height_ratios=(2.2, 1))
    points = table[["pc1", "pc2"]].to_numpy()
    plane.scatter(points[:, 0], points[:, 1], s=14, c=colours)
    first, second = similarity.explained
    plane.set(xlabel=f"PC1 ({first:.0%} of the variance)", ylabel=f"PC2 ({second:.0%})")

    # A branch has a colour while all its leaves share one.
    for left, right in similarity.linkage[:, :2].astype(int):
        colours.append(colours[left] if colours[left] == colours[right] else GREY)
    names = table["element"].tolist()
    dendrogram(
        similarity.linkage,
        ax=tree,
        labels=names,
        leaf_rotation=90,
        leaf_font_size=8,
        link_color_func=colours.__getitem__,
    )
    tree.set_ylabel("complete-link distance")
    for axes in (plane, tree):
        axes.spines[["top", "right"]].set_visible(False)

    figure.freeze()
    labeller = Labeller(plane)
    labeller.keep_clear(points, 2)
    crowding = np.sort(np.linalg.norm(points[:, None] - points, axis=2))[:, :5].sum(axis=1)
    for row in np.argsort(crowding):
        gaps = (2.5, 8, 14, 22, 32, 44)
        labeller.add(names[row], points[row], gaps, fontsize=9, color=colours[row], path_effects=[])
    return figure


def periodic_table(counts: "pd.Series[int]", title: str = "") -> Canvas:
    """Draw a count for each element symbol in `counts`' index, after Figure 2 of Seko et al."""
    figure = Canvas(11, 6)
    axes = figure.add_plain_axes()
    axes.set(aspect="equal", xlim=(0.4, 18.6), ylim=(10.1, 0.4), title=plain(title))
    axes.set_axis_off()
    shades = ScalarMappable(LogNorm(1, max(counts.max(), 10)), matplotlib.colormaps[SEQUENTIAL])
    for symbol, count in counts.items():
        x, y = _cell(NUMBERS[str(symbol)])
        face = tuple(shades.to_rgba(np.array([count]))[0]) if count else (0.94, 0.94, 0.94, 1)
        ink = GREY if not count else "black" if face[1] > 0.6 else "white"
        axes.add_patch(Rectangle((x - 0.47, y - 0.47), 0.94, 0.94, facecolor=face))
        axes.text(x, y - 0.12, str(symbol), ha="center", va="center", color=ink, weight="bold")
        axes.text(x, y + 0.25, f"{count:,}", ha="center", va="center", color=ink, fontsize=7)
    bar = axes.inset_axes((0.2, 0.84, 0.4, 0.03))
    figure.colorbar(shades, bar, orientation="horizontal", format="{x:,.0f}")
    return figure


def _cell(number: int) -> tuple[int, float]:
    """Return an element's column and row, with the f block below the rest."""
    period = int(np.searchsorted(PERIOD_ENDS, number))
    place, from_end = number - PERIOD_ENDS[period - 1], PERIOD_ENDS[period] - number
    if period > 5 and 3 <= place <= 17:
        return place, period + 2.5
    return (place if place <= 2 and number != 2 else 18 - from_end), period
