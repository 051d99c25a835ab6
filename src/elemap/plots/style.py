"""What all figures share: their frame, colours, labels and saving.

Figures are made without pyplot, so they need no display and leave Matplotlib's settings alone.
"""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from elemap.runtime.atomic import atomic_path, check_writable
from elemap.runtime.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#F0E442", "#000000")
SEQUENTIAL = "viridis"
GREY = "#8C8C8C"
EXTENSIONS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".tif", ".tiff", ".eps")


def new_figure(width: float = 7.0, height: float = 4.5) -> "Figure":
    """Return an empty figure, sized in inches, that makes room for its labels."""
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained")


def new_axes(width: float = 7.0, height: float = 4.5) -> tuple["Figure", "Axes"]:
    """Return a figure with one pair of axes."""
    figure = new_figure(width, height)
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def plain(text: object) -> str:
    """Return a label that shows `text` as it is, though Matplotlib reads `$...$` as mathematics."""
    return str(text).replace("$", r"\$")


def subscripted(formula: str) -> str:
    r"""Return a label that shows the amounts in `formula` as subscripts.

    >>> subscripted("Ca(OH)2")
    'Ca(OH)$_{\\mathregular{2}}$'
    """
    return re.sub(r"(?<=[A-Za-z)\]])\d+(?:[./]\d+)?", r"$_{\\mathregular{\g<0>}}$", plain(formula))


def check_figure_path(path: str | os.PathLike[str]) -> None:
    """Refuse a destination that `save` would refuse, before any long work is spent on it."""
    if Path(path).suffix.lower() not in EXTENSIONS:
        raise InputError(f"cannot write a figure to {path}: end the name in .png, .svg or .pdf.")
    check_writable(Path(path))


def save(figure: "Figure", path: str | os.PathLike[str], dpi: int = 200) -> None:
    """Write `figure` in the format that the extension names: png, svg, pdf, jpg, tif or eps."""
    check_figure_path(path)
    with atomic_path(path) as scratch:
        figure.savefig(scratch, dpi=dpi, format=Path(path).suffix[1:].lower())
