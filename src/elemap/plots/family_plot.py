"""Draws the known compounds of a family of pseudo-binary systems: Figure 1a of Seko et al."""

from typing import TYPE_CHECKING

from elemap.plots.canvas import Canvas
from elemap.plots.style import PALETTE, subscripted

if TYPE_CHECKING:
    from elemap.recommend.family import Family


def family(systems: "Family") -> Canvas:
    """Draw a panel for each first end member, with a line for each second and a mark a compound."""
    firsts, seconds, table = systems.firsts, systems.seconds, systems.compounds
    figure = Canvas(max(4, 1 + 1.15 * len(firsts)), 1.3 + 0.21 * len(seconds))
    panels = figure.subplots(1, len(firsts), sharey=True, squeeze=False)[0]
    for axes, first in zip(panels, firsts, strict=True):
        mine = table[table["first"] == first]
        axes.hlines(range(len(seconds)), 0, 1, color="#CCCCCC", linewidth=0.6)
        lines = [seconds.index(second) for second in mine["second"]]
        axes.scatter(mine["fraction"], lines, s=26, marker="^", color=PALETTE[0], zorder=3)
        axes.set(xlim=(-0.05, 1.05), ylim=(len(seconds) - 0.4, -0.6))
        axes.set_xticks([0, 0.5, 1], ["0", "½", "1"])
        axes.set_title(subscripted(first), fontsize=10)
        axes.tick_params(left=False, labelsize=8)
        axes.spines[["top", "right", "left"]].set_visible(False)
    panels[0].set_yticks(range(len(seconds)), [subscripted(second) for second in seconds])
    figure.supxlabel("mole fraction of the end member on the left", fontsize=10)
    return figure
