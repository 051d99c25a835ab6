"""Draws a map of chemical space for print."""

import re
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize, to_rgba, to_rgba_array
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from elemap.chemistry.identity import composition_keys, distinct
from elemap.maps.coloring import Categories, Coloring, Numbers
from elemap.maps.map import Map
from elemap.maps.view import MAPPED, MARKED, PLACED, View
from elemap.metric.base import Floats
from elemap.plots.canvas import Canvas
from elemap.plots.labels import Labeller
from elemap.plots.map_colors import CYCLE, HIGHLIGHT, NO_VALUE, PLAIN, category_colors, legend_order
from elemap.plots.style import SEQUENTIAL, plain, subscripted

SHADE_FROM = 20_000  # Points. Beyond this, dots would hide each other.
SHADE_CELLS = 1000
MAX_LABELS = 70
LEADER_GAPS = (12, 20, 29, 39, 50, 62, 76, 92)
MAX_NUMBERED_CLUSTERS = 150


def map(view: View | Map, **options: Any) -> Canvas:
    """Draw a view, or a map with the options of `Map.view`.

    >>> import elemap as em
    >>> oxides = em.Map().fit(["MgO", "CaO", "TiO2", "SiO2"])
    >>> em.plots.save(em.plots.map(oxides, mark=["CaTiO3", "MgSiO3"]), "oxides.svg")
    """
    view = view.view(**options) if isinstance(view, Map) else view
    width, height = np.ptp(view.points, axis=0)
    shape = height / width if width and len(view.axes) == 2 else 0
    for_labels = 2 if len(view.points) <= MAX_LABELS else 0
    figure = Canvas(7.2, float(np.clip(1 + 6 * shape + for_labels, 4.2, 6.6)))
    axes = figure.add_plain_axes()
    coloring = view.coloring(view.color)
    colors = _colors(view, coloring)
    _dress(axes, view)
    _explain(axes, view, coloring)
    # Limits, shading and labels all need the size that the axes will have.
    figure.arrange()
    _frame(axes, view)
    figure.freeze()
    _frame(axes, view)
    _draw_mapped(axes, view, colors)
    _draw_new(axes, view, colors if _colors_new(view, coloring) else None)
    _label(axes, view)
    return figure


def _colors(view: View, coloring: Coloring | None) -> Floats:
    if coloring is None:
        return np.tile(to_rgba(PLAIN), (len(view.points), 1))
    if isinstance(coloring, Numbers):
        return np.asarray(colormaps[SEQUENTIAL].with_extremes(bad=NO_VALUE)(coloring.shares))
    return to_rgba_array([*category_colors(view, coloring), NO_VALUE])[coloring.codes]


def _colors_new(view: View, coloring: Coloring | None) -> bool:
    """New points stand out in one colour, unless a column was asked for."""
    return coloring is not None and coloring.title in view.table


def _numbered(view: View) -> bool:
    """Say whether clusters are coloured, and too many for a legend, so their numbers are drawn."""
    return view.color == "cluster" and view.clusters is not None and view.clusters.max() >= CYCLE


def _dress(axes: Axes, view: View) -> None:
    axes.set_title(f"{plain(view.title)}\n", loc="left", fontsize=10)
    note = view.quality + ". Lines give true distances" * bool(view.links)
    style: dict[str, Any] = {"fontsize": 8, "color": "#555555", "transform": axes.transAxes}
    axes.text(0, 1.015, note, va="bottom", **style)
    axes.tick_params(labelsize=8)
    axes.set_xlabel(view.axes[0], fontsize=9)
    if not view.to_scale:  # UMAP's units mean nothing.
        axes.set(xticks=[], yticks=[])
    if len(view.axes) == 1:
        axes.set_yticks([])
        axes.spines["left"].set_visible(False)
    else:
        axes.set_ylabel(view.axes[1], fontsize=9)


def _frame(axes: Axes, view: View) -> None:
    """Set limits that fill the axes, at one scale both ways."""
    lower, upper = view.points.min(axis=0), view.points.max(axis=0)
    halves = (upper - lower) * (0.6 if len(view.points) < 1000 or view.close_up else 0.52)
    if len(view.axes) == 2:
        halves = axes.bbox.size * np.max(halves / axes.bbox.size)
    middle, halves = (
        (lower + upper) / 2,
        np.where(halves > 0, halves, np.divide(axes.bbox.size, 500)),
    )
    left, right = middle - halves, middle + halves
    axes.set(xlim=(left[0], right[0]), ylim=(left[1], right[1]))


def _explain(axes: Axes, view: View, coloring: Coloring | None) -> None:
    """Add the colour bar or the legend."""
    figure, keys, title = axes.figure, [], ""
    dot: dict[str, Any] = {"marker": "o", "linestyle": "", "markersize": 6, "markeredgewidth": 0}
    if isinstance(coloring, Numbers):
        norm = (LogNorm if coloring.logarithmic else Normalize)(coloring.low, coloring.high)
        below, above = (
            (coloring.values < coloring.low).any(),
            (coloring.values > coloring.high).any(),
        )
        extend = (("neither", "max"), ("min", "both"))[int(below)][int(above)]
        bar = figure.colorbar(
            ScalarMappable(norm, SEQUENTIAL), ax=axes, shrink=0.6, pad=0.02, extend=extend
        )
        bar.set_label(plain(_short(coloring.title, 60)), fontsize=9)
        bar.ax.tick_params(labelsize=8)
        bar.ax.spines[:].set_visible(False)
        if np.isnan(coloring.values).any():
            axes.legend(
                [Line2D([], [], color=NO_VALUE, **dot)],
                ["no number"],
                loc="lower left",
                bbox_to_anchor=(1, 0),
                frameon=False,
                fontsize=8,
                handletextpad=0,
                borderpad=0,
            )
    elif isinstance(coloring, Categories) and not _numbered(view):
        colors, title = category_colors(view, coloring), _short(coloring.title, 28)
        show = plain if coloring.title in view.table else subscripted
        keys = [(colors[c], show(_short(coloring.names[c], 28))) for c in legend_order(coloring)]
        keys += [(NO_VALUE, coloring.rest)] * bool((coloring.codes < 0).any())
    if keys:
        axes.legend(
            [Line2D([], [], color=color, **dot) for color, _ in keys],
            [name for _, name in keys],
            title=plain(title),
            title_fontsize=9,
            alignment="left",
            loc="center left",
            bbox_to_anchor=(1, 0.5),
            frameon=False,
            fontsize=8,
            handletextpad=0.2,
        )


def _short(text: str, width: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else text[: width - 1] + "…"


def _rounded(formula: str) -> str:
    """Cut to four figures the amounts that a conversion, as from mass, left with many."""
    return re.sub(
        r"\d+\.\d{7,}",
        lambda amount: np.format_float_positional(float(amount[0]), 4, fractional=False, trim="-"),
        formula,
    )


def _draw_mapped(axes: Axes, view: View, colors: Floats) -> None:
    rows = _back_to_front(np.flatnonzero(view.roles == MAPPED), colors)
    # Thousands of coloured points step back behind those that are placed among them.
    backdrop = len(rows) > 500 and PLACED in view.roles and np.ptp(colors[rows], axis=0).any()
    strength = 0.6 if backdrop else 1
    if len(rows) > SHADE_FROM:
        _shade(axes, view.points[rows], colors[rows], strength)
        return
    x, y = view.points[rows].T
    size = np.clip(600 / len(rows) ** 0.62, 1.5, 30)
    many = len(rows) > 3000
    axes.scatter(x, y, size, colors[rows], linewidths=0, alpha=0.9 * strength, rasterized=many)


def _back_to_front(rows: NDArray[np.int64], colors: Floats) -> NDArray[np.int64]:
    """Shuffle, lest the end of a sorted table cover its start. Points with no value go behind."""
    rows = np.random.default_rng(0).permutation(rows)
    return rows[np.argsort((colors[rows] != to_rgba(NO_VALUE)).any(axis=1), kind="stable")]


def _shade(axes: Axes, points: Floats, colors: Floats, strength: float) -> None:
    """Give each pixel the mean colour of its points, the stronger the more there are."""
    from scipy.ndimage import gaussian_filter

    shape = (round(SHADE_CELLS * axes.bbox.height / axes.bbox.width), SHADE_CELLS)
    shares = axes.transLimits.transform(points)[:, ::-1]
    cells = np.ravel_multi_index(tuple((shares * shape).astype(np.int64).T), shape, mode="clip")

    def blurred(weights: Floats | None) -> Floats:
        sums = np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)
        return gaussian_filter(sums.astype(np.float64), 1) * 2 * np.pi  # A lone point peaks at 1.

    counts = blurred(None)
    channels = [blurred(channel) / np.maximum(counts, 1e-9) for channel in colors.T[:3]]
    full = max(4.0, float(np.quantile(counts.ravel()[cells], 0.9)))
    depth = np.log(np.maximum(counts, 1)) / np.log(full)
    alpha = strength * (0.65 * counts.clip(max=1) + 0.35 * depth)
    image = np.dstack([*channels, alpha.clip(max=strength)]).clip(0, 1)
    extent = (*axes.get_xlim(), *axes.get_ylim())
    axes.imshow(image, extent=extent, origin="lower", aspect="auto", interpolation="bilinear")


def _draw_new(axes: Axes, view: View, colors: Floats | None) -> None:
    for link in view.links:
        x, y = view.points[[link.first, link.second]].T
        axes.plot(x, y, color="black", linewidth=0.8, linestyle=(0, (4, 2)), zorder=3)
    placed = np.flatnonzero(view.roles == PLACED)
    if len(placed):
        placed = placed if colors is None else _back_to_front(placed, colors)
        size = float(np.clip(400 / np.sqrt(len(placed)), 2, 36))
        axes.scatter(
            view.points[placed, 0],
            view.points[placed, 1],
            size,
            HIGHLIGHT if colors is None else colors[placed],
            marker="D",
            edgecolors="black",
            linewidths=size / 55 * (size > 5),
            zorder=4,
            rasterized=len(placed) > 3000,
        )
    x, y = view.points[view.roles == MARKED].T
    axes.scatter(x, y, 150, HIGHLIGHT, marker="*", edgecolors="black", linewidths=0.7, zorder=5)


def _label(axes: Axes, view: View) -> None:
    """Label marks and their distances, then clusters, then as many other points as have room."""
    labeller, formulas = Labeller(axes), view.compositions.formulas

    def add(row: Any, gaps: tuple[int, ...], **style: Any) -> bool:
        name = view.names[row]
        text = plain(_short(name, 30)) if name else subscripted(_short(_rounded(formulas[row]), 45))
        return labeller.add(text, view.points[row], gaps, **style)

    marked, placed, mapped = (
        np.flatnonzero(view.roles == role) for role in (MARKED, PLACED, MAPPED)
    )
    if not (view.close_up or (len(mapped) <= MAX_LABELS)):
        mapped = mapped[:0]
    labeller.keep_clear(view.points[marked], 5)
    labeller.keep_clear(view.points[placed[:2000]], 3)
    labeller.keep_clear(view.points[mapped[:2000]], 2)
    box = {
        "boxstyle": "round,pad=0.2",
        "facecolor": "white",
        "edgecolor": "black",
        "linewidth": 0.5,
    }
    for link in view.links:
        middle = view.points[[link.first, link.second]].mean(axis=0)
        labeller.add(f"{link.distance:.4g}", middle, (0, 12, 24, 40, 70), fontsize=8, bbox=box)
    for link in view.links:
        labeller.keep_line_clear(*view.points[[link.first, link.second]])
    for row in marked:
        add(row, (6, 16, 28, 44, 70, 110), fontsize=9, fontweight="bold")
    centers = view.cluster_centers() if view.color != "cluster" or _numbered(view) else {}
    for cluster, center in list(centers.items())[:MAX_NUMBERED_CLUSTERS]:
        gaps = (2, 5, 12, 22, 36)
        labeller.add(str(cluster), view.points[center], gaps, fontsize=7.5, fontweight="bold")
    for rows, most in (
        (placed, MAX_LABELS if len(placed) <= MAX_LABELS else 15),
        (mapped, MAX_LABELS),
    ):
        chosen = _spread_out(view, rows, most)
        # In a huddle, only a leader line says whose label it is.
        huddled = labeller.huddled(view.points[chosen])
        left = [row for row in chosen[~huddled] if not add(row, (4,), fontsize=7)]
        for row in (*chosen[huddled], *left):
            add(row, LEADER_GAPS, fontsize=7)


def _spread_out(view: View, rows: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    """Choose rows to label, each as far as can be from those before it."""
    if not len(rows):
        return rows
    if not view.names[rows].any():
        rows = rows[distinct(composition_keys(view.compositions[rows]))[0]]
    clearances, chosen = np.full(len(rows), np.inf), []
    for _ in range(min(len(rows), most)):
        place = int(np.argmax(clearances))
        chosen.append(int(rows[place]))
        gaps = np.hypot(*(view.points[rows] - view.points[rows[place]]).T)
        clearances = np.minimum(clearances, gaps)
        clearances[place] = -1
    return np.array(chosen)
