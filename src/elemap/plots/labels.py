"""Labels points so that no label covers another, or a labelled point."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

HALO = [withStroke(linewidth=2.2, foreground="white")]
# Right and left first, then the diagonals, above and below, and the angles between.
_ANGLES = np.radians([0, 180, 45, 135, -45, -135, 90, -90, *range(7, 360, 15)])


class Labeller:
    """Places labels in the order given. The axes' limits and size must be final."""

    def __init__(self, axes: Axes) -> None:
        self._axes = axes
        self._point = axes.figure.dpi / 72
        # Boxes, as left, bottom, right and top in pixels.
        self._taken, self._labels = np.empty((0, 4)), np.empty((0, 4))
        self._dots = np.empty((0, 2))

    def keep_clear(self, points: NDArray[Any], radius: float) -> None:
        """Keep labels `radius` typographic points away from these."""
        centers, half = self._axes.transData.transform(points), radius * self._point
        self._taken = np.vstack([self._taken, np.hstack([centers - half, centers + half])])
        if radius:
            self._dots = np.vstack([self._dots, centers])

    def keep_line_clear(self, start: NDArray[Any], end: NDArray[Any]) -> None:
        length = np.hypot(*np.subtract(*self._axes.transData.transform([start, end])))
        self.keep_clear(np.linspace(start, end, int(length / self._point / 4) + 2), 0)

    def huddled(self, points: NDArray[Any]) -> NDArray[np.bool_]:
        """Say which of these points are so near another that a label might be for either."""
        centers = self._axes.transData.transform(points)
        gaps = np.linalg.norm(centers[:, None] - centers, axis=2)
        return np.asarray((gaps < 7 * self._point).sum(axis=1) > 1)

    def add(self, text: str, point: NDArray[Any], gaps: Sequence[float], **style: Any) -> bool:
        """Put `text` at the first of `gaps` from `point` that has room, and say whether one had.

        Gaps are in typographic points. 0 is on the point, and a wide one gets a leader line.
        """
        axes = self._axes
        style = {"ha": "center", "va": "center", "path_effects": HALO, "zorder": 6, **style}
        label = axes.text(point[0], point[1], text, in_layout=False, **style)
        size = np.asarray(label.get_window_extent().size)
        half = size / 2 + self._point * (2.5 if "bbox" in style else 0.8)
        origin = axes.transData.transform(point)
        directions = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
        # The label's nearest edge or corner lies at the gap.
        sides = (directions * 1.5).clip(-1, 1) * half
        # A leader line that passes through another point seems to belong to that one.
        offsets = (self._dots - origin) / self._point
        along, across = directions @ offsets.T, directions @ (offsets[:, ::-1] * [1, -1]).T
        open_for = np.where((along > 1) & (abs(across) < 3), along, np.inf).min(1, initial=np.inf)
        # It crosses points only where it must, and another label only as the last resort.
        attempts = ((self._labels, open_for), (self._labels, np.inf), (self._labels[:0], np.inf))
        for (avoided, longest), gap in product(attempts, gaps):
            ends = origin + directions * gap * self._point
            centers = ends + sides * (gap > 0)
            lower, upper = centers - half, centers + half
            inside = ((lower >= axes.bbox.min) & (upper <= axes.bbox.max)).all(axis=1)
            leaders = np.linspace(origin + 0 * ends, ends, 16).reshape(-1, 2)
            uncrossed = _clear(leaders, leaders, avoided).reshape(16, -1).all(axis=0)
            fits = inside & uncrossed & (gap <= longest) & _clear(lower, upper, self._taken)
            if (free := np.flatnonzero(fits)).size:
                spot = free[0]
                center, end = axes.transData.inverted().transform([centers[spot], ends[spot]])
                label.set_position(center)
                self._labels = np.vstack([self._labels, [*lower[spot], *upper[spot]]])
                self._taken = np.vstack([self._taken, self._labels[-1]])
                if gap > 7:
                    line = np.column_stack([point, end])
                    axes.plot(line[0], line[1], color="#444444", linewidth=0.4, zorder=3)
                    self.keep_line_clear(point, end)
                return True
        label.remove()
        return False


def _clear(lower: NDArray[Any], upper: NDArray[Any], boxes: NDArray[Any]) -> NDArray[np.bool_]:
    """Say which of the boxes between these corners touch none of `boxes`."""
    apart = (lower[:, None] > boxes[:, 2:]) | (upper[:, None] < boxes[:, :2])
    return np.asarray(np.all(apart.any(axis=2), axis=1))
