"""Draws a transport plan, after Figure 2 of Hargreaves et al."""

from functools import partial

import numpy as np

from elemap.metric.pair import TransportPlan
from elemap.plots.canvas import Canvas
from elemap.plots.style import GREY, PALETTE, plain, subscripted


def transport(plan: TransportPlan) -> Canvas:
    """Draw each side's elements as discs, with area by fraction, joined by bands as wide as a move.

    Each band is labelled with its amount times its cost; these products sum to the distance.
    """
    # Every move has a line of its own at the middle, so that no two labels can collide.
    moves = plan.moves
    sources = list(dict.fromkeys(move.source for move in moves))
    mean_line = {
        target: np.mean([line for line, move in enumerate(moves) if move.target == target])
        for target in dict.fromkeys(move.target for move in moves)
    }
    targets = sorted(mean_line, key=lambda target: mean_line[target])
    height = 1.2 + max(0.3 * len(moves), 0.6 * len(sources), 0.6 * len(targets), 1.6)
    figure = Canvas(7.5, height)
    axes = figure.add_subplot(xlim=(-0.22, 1.22), ylim=(1, 0))
    axes.set_axis_off()

    def level(place: int, count: int) -> float:
        return (place + 0.5) / count

    x = np.linspace(0, 1, 200)
    outward = np.clip((np.abs(x - 0.5) - 0.13) / 0.37, 0, 1)
    bend = outward**2 * (3 - 2 * outward)
    for line, move in enumerate(moves):
        middle = level(line, len(moves))
        start = level(sources.index(move.source), len(sources))
        end = level(targets.index(move.target), len(targets))
        y = middle + (np.where(x < 0.5, start, end) - middle) * bend
        colour = PALETTE[1] if move.cost else GREY
        axes.plot(x, y, color=colour, alpha=0.5, linewidth=0.7 + 22 * move.amount, zorder=1)
        label = f"{move.amount:.3g} × {move.cost:.4g} = {move.amount * move.cost:.4g}"
        box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "linewidth": 0, "alpha": 0.9}
        axes.text(0.5, middle, label, ha="center", va="center", fontsize=8, bbox=box)

    for side, symbols, composition in ((0, sources, plan.source), (1, targets, plan.target)):
        for place, symbol in enumerate(symbols):
            fraction, at = composition.fractions[symbol], level(place, len(symbols))
            axes.scatter(side, at, s=8 + 1400 * fraction, color=PALETTE[2 * side], zorder=2)
            write = partial(axes.annotate, ha="center", textcoords="offset points")
            beside = (side + (0.14 if side else -0.14), at)
            write(symbol, beside, (0, 1), weight="bold")
            write(f"{fraction:.3g}", beside, (0, -10), fontsize=8)

    names = " → ".join(subscripted(side.formula) for side in (plan.source, plan.target))
    length = len(plan.source.formula + plan.target.formula)
    figure.suptitle(names, fontsize=min(13, 900 / length))
    axes.set_title(
        f"distance {plan.distance:.5g} ({plain(plan.metric)}), the sum of amount × cost", fontsize=9
    )
    return figure
