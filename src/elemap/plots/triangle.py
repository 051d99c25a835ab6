"""The frame of a diagram between three end members."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from elemap.plots.style import subscripted

CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])


def draw_triangle(axes: Axes, formulas: Sequence[str]) -> None:
    """Draw the edges and a grid in steps of 0.2, and name the corners."""
    axes.set(aspect="equal", xlim=(-0.14, 1.14), ylim=(-0.15, 0.95))
    axes.set_axis_off()
    for turn in range(3):
        a, b, c = np.roll(CORNERS, turn, axis=0)
        for share in (0, 0.2, 0.4, 0.6, 0.8):
            ends = share * a + (1 - share) * np.array([b, c])
            colour, width = ("#DDDDDD", 0.5) if share else ("black", 0.9)
            axes.plot(*ends.T, color=colour, linewidth=width, zorder=0 if share else 1)
    for name, (x, y) in zip(formulas, CORNERS, strict=True):
        level = y + (0.045 if y else -0.085)
        axes.text(x, level, subscripted(name), ha="center", va="center", fontsize=12)
