"""The colours of a map, which its figure and its page share."""

from typing import TYPE_CHECKING

import numpy as np

from elemap.maps.coloring import Categories
from elemap.maps.traits import BLOCK_NAMES
from elemap.plots.style import PALETTE

if TYPE_CHECKING:
    from elemap.maps.view import View

# Okabe and Ito's, then Paul Tol's, which were also chosen for colour-blind readers. Yellow is
# faint on white, and comes late.
COLORS = (
    *PALETTE[:6],
    *("#332288", "#882255", "#999933", "#000000", PALETTE[6], "#117733", "#AA4499", "#44AA99"),
    "#661100",
)
CYCLE = 9  # Clusters take turns at this many of the colours.
NO_VALUE = "#C4C4C4"
PLAIN = PALETTE[0]
HIGHLIGHT = PALETTE[3]
# Common sets of blocks take the most distinct colours, and keep them from one map to the next.
_BLOCK_ORDER = "p-d s-p p-f d-f p d s-d s-f f s s-p-d p-d-f s-p-f s-p-d-f s-d-f"


def category_colors(view: "View", coloring: Categories) -> list[str]:
    """Return a colour for each name."""
    if coloring.names is BLOCK_NAMES:
        colors = dict(zip(_BLOCK_ORDER.split(), COLORS, strict=True))
        return [colors.get(name, NO_VALUE) for name in BLOCK_NAMES]
    if coloring.codes is not view.clusters or len(coloring.names) <= CYCLE:
        return list(COLORS[: len(coloring.names)])
    # Colours must repeat, so each cluster takes the one whose nearest use is furthest away.
    centers = view.points[list(view.cluster_centers().values())]
    clearances, chosen = np.full((len(centers), CYCLE), np.inf), []
    for center, clearance in zip(centers, clearances, strict=True):
        slot = int(np.argmax(clearance))
        chosen.append(COLORS[slot])
        clearances[:, slot] = np.minimum(clearances[:, slot], np.hypot(*(centers - center).T))
    return chosen


def legend_order(coloring: Categories) -> list[int]:
    """Return the codes that occur, as a legend lists them."""
    codes: list[int] = np.unique(coloring.codes[coloring.codes >= 0]).tolist()
    return sorted(codes, key=int.bit_count) if coloring.names is BLOCK_NAMES else codes
