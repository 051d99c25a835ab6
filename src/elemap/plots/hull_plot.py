"""Draws convex hulls: formation energies between two end members, or tie lines between three."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import NDArray

from elemap.plots.canvas import Canvas
from elemap.plots.labels import Labeller
from elemap.plots.style import GREY, PALETTE, plain, subscripted
from elemap.plots.triangle import CORNERS, draw_triangle
from elemap.runtime.errors import InputError
from elemap.stability.names import MAX_PANELS

if TYPE_CHECKING:
    from elemap.stability.assessment import Assessment
    from elemap.stability.diagram import Diagram


def hull(assessments: "Assessment | Sequence[Assessment]") -> Canvas:
    """Draw what `Stability.assess` returns, a panel for each, after Figure 5 of Seko et al."""
    each = list(assessments) if isinstance(assessments, Sequence) else [assessments]
    if not 1 <= len(each) <= MAX_PANELS:
        raise InputError(f"a figure holds 1 to {MAX_PANELS} hulls, not {len(each)}.")
    columns = math.ceil(math.sqrt(len(each)))
    rows = math.ceil(len(each) / columns)
    figure = Canvas(1.4 + 4.8 * columns, 0.8 + 3.9 * rows)
    panels = []
    for place, assessment in enumerate(each, 1):
        axes, diagram = figure.add_subplot(rows, columns, place), assessment.diagram()
        panels.append((axes, diagram, _draw(axes, diagram), assessment.formula))
        energy = f"{round(assessment.mev_per_cation):+} meV/cation".replace("-", "−")
        title = f"{subscripted(assessment.formula)}: {energy}, {plain(assessment.verdict)}"
        axes.set_title(title, fontsize=10, loc="left")
    marks: dict[str, Artist] = {}
    for axes in figure.axes:
        marks |= {
            label: mark for mark, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
    figure.legend(marks.values(), list(marks), loc="outside lower center", ncols=4, frameon=False)

    figure.freeze()
    for panel in panels:
        _label(*panel)
    return figure


def _edges(diagram: "Diagram") -> list[list[int]]:
    pairs = {pair for facet in diagram.facets for pair in combinations(sorted(facet), 2)}
    return sorted(map(list, pairs))


def _draw(axes: Axes, diagram: "Diagram") -> NDArray[np.float64]:
    """Draw the frame, the hull and the marks, and return the place of each point."""
    points = diagram.points
    shares = points[diagram.corners].to_numpy(float)
    candidate, lowest = points["candidate"].to_numpy(bool), points["lowest"].to_numpy(bool)
    on_hull = np.isin(points.index, diagram.facets)
    if len(diagram.corners) == 3:
        draw_triangle(axes, diagram.corners)
        places = shares @ CORNERS
        note = f"{diagram.unit} fractions,\nin steps of 0.2"
        axes.text(-0.1, 0.8, note, fontsize=8, color=GREY)
    else:
        places = np.column_stack([shares[:, 1], points["energy"]])
        _line(axes, diagram, places[lowest, 1])
    for edge in _edges(diagram):
        axes.plot(*places[edge].T, color="black", linewidth=1, zorder=2)
    flat = len(diagram.corners) == 2
    for chosen, marker, size, face, edge_colour, label in (
        (lowest & candidate, "D", 55, PALETTE[3], "white", "candidate"),
        (lowest & ~candidate & on_hull, "o", 36, "black", "black", "on the hull"),
        (lowest & ~candidate & ~on_hull, "o", 36, "white", "black", "above it"),
        (~lowest & flat, "x", 14, GREY, None, "other structures"),
    ):
        if not flat or marker == "x":
            chosen = chosen & (places[:, 1] <= axes.get_ylim()[1])
        if chosen.any():
            x, y = places[chosen].T
            marks = axes.scatter(x, y, s=size, c=face, marker=marker, linewidths=0.8, label=label)
            marks.set(edgecolor=edge_colour or face, clip_on=False, zorder=3 + size / 100)
    return np.asarray(places)


def _line(axes: Axes, diagram: "Diagram", energies: NDArray[np.float64]) -> None:
    first, second = map(subscripted, diagram.corners)
    span = max(float(np.ptp(energies)), 60)
    axes.spines[["top", "right"]].set_visible(False)
    axes.axhline(0, color=GREY, linewidth=0.6, linestyle=":")
    axes.set(xlim=(0, 1), ylim=(energies.min() - 0.15 * span, energies.max() + 0.25 * span))
    axes.set_xticks(np.linspace(0, 1, 6), [first, "0.2", "0.4", "0.6", "0.8", second])
    axes.set_xlabel(f"share of {diagram.unit}s from {second}")
    axes.set_ylabel(f"formation energy (meV/{diagram.unit})")


def _label(axes: Axes, diagram: "Diagram", places: NDArray[np.float64], typed: str) -> None:
    labeller, points = Labeller(axes), diagram.points
    labeller.keep_clear(places, 4)
    for edge in _edges(diagram):
        labeller.keep_line_clear(*places[edge])
    for row in np.flatnonzero(points["lowest"] & ~points["formula"].isin(diagram.corners)):
        colour = PALETTE[3] if points["candidate"][row] else "black"
        text = subscripted(typed if points["candidate"][row] else points["formula"][row])
        if not labeller.add(text, places[row], (6, 14, 26, 42, 60), fontsize=9, color=colour):
            axes.annotate(text, places[row], (5, 5), textcoords="offset points", color=colour)
