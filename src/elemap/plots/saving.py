"""Writes a figure to a file."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from elemap.runtime.atomic import atomic_path, check_writable
from elemap.runtime.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EXTENSIONS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".tif", ".tiff", ".eps")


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
