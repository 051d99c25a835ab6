"""Draws a query among its nearest compounds."""

from typing import TYPE_CHECKING

import numpy as np

from elemap.plots.canvas import Canvas
from elemap.plots.style import GREY, PALETTE, plain, subscripted

if TYPE_CHECKING:
    from elemap.database.neighborhood import Neighborhood


def neighborhood(around: "Neighborhood") -> Canvas:
    """Draw each neighbour at its true distance from the query, labelled with that distance."""
    table = around.neighbors
    reach = max(table["distance"], default=0) or 1
    # Labels stand in two columns, in the order of their points, so that none can overlap.
    halves = np.array_split(np.argsort(table["x"].to_numpy(), kind="stable"), 2)
    figure = Canvas(9.5, max(4.2, 1.2 + 0.3 * len(halves[0])))
    axes = figure.add_subplot(aspect="equal", xlim=(-1.1, 1.1), ylim=(-1.1, 1.1))
    axes.set_axis_off()
    x, y = table["x"].to_numpy() / reach, table["y"].to_numpy() / reach

    turn = np.linspace(0, 2 * np.pi, 200)
    axes.plot(np.cos(turn), np.sin(turn), color=GREY, linewidth=0.5, linestyle=":")
    axes.text(0, -1.03, f"{reach:.3g}", ha="center", va="top", fontsize=8, color=GREY)
    axes.scatter(0, 0, marker="*", s=260, color=PALETTE[3], zorder=2, label="query")
    for status, face in (("experimental", PALETTE[0]), ("computed", "white")):
        if (chosen := (table["status"] == status).to_numpy()).any():
            style = {"facecolor": face, "edgecolor": PALETTE[0], "zorder": 3}
            axes.scatter(x[chosen], y[chosen], s=40, label=status, **style)  # type: ignore[arg-type]

    for side, rows in zip((-1, 1), halves, strict=True):
        for place, row in enumerate(rows[np.argsort(y[rows], kind="stable")]):
            axes.plot(
                [0, x[row]], [0, y[row]], color=PALETTE[0], linewidth=0.9, alpha=0.6, zorder=1
            )
            name, distance = table["formula"].iloc[row], table["distance"].iloc[row]
            axes.annotate(
                f"{subscripted(name)}   {distance:.3g}",
                (x[row], y[row]),
                (side * 1.15, 2 * (place + 0.5) / len(rows) - 1),
                ha="left" if side > 0 else "right",
                va="center",
                fontsize=min(10, 420 / len(name)),
                arrowprops={
                    "arrowstyle": "-",
                    "color": GREY,
                    "linewidth": 0.4,
                    "relpos": ((1 - side) / 2, 0.5),
                },
            )
    figure.suptitle(f"Nearest to {subscripted(around.query)} ({plain(around.metric)})")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure
