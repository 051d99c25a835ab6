"""The figure that every plot is drawn on.

It is made without pyplot, so it needs no display and leaves Matplotlib's settings alone.
"""

import io

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

SCREEN_DPI = 90


class Canvas(Figure):
    """A figure, sized in inches, that makes room for its labels and shows itself in a notebook."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__((width, height), layout="constrained")

    def add_plain_axes(self) -> Axes:
        axes = self.add_subplot()
        axes.spines[["top", "right"]].set_visible(False)
        return axes

    def arrange(self) -> None:
        """Give each pair of axes the place and size that it would be drawn with now."""
        ConstrainedLayoutEngine().execute(self)
        for axes in self.axes:
            axes.apply_aspect()

    def freeze(self) -> None:
        """Arrange the axes for good, so that what is then placed by pixels stays in place."""
        self.arrange()
        # The engine "none" would cost a second drawing at every save. None reads these settings.
        with rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
            self.set_layout_engine(None)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """IPython asks for this unless `%matplotlib inline` has given it a way of its own."""
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=2 * SCREEN_DPI)
        return picture.getvalue(), {"width": round(self.get_figwidth() * SCREEN_DPI)}
