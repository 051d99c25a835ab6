"""Writes a map as one HTML page, which holds its data and code and loads nothing."""

import base64
import gzip
import html
import json
import os
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex
from numpy.typing import NDArray

from elemap.chemistry.elements import SYMBOLS
from elemap.files.serialise import as_text
from elemap.maps.coloring import Numbers
from elemap.maps.map import Map
from elemap.maps.view import View
from elemap.plots.map_colors import HIGHLIGHT, NO_VALUE, PLAIN, category_colors, legend_order
from elemap.plots.style import SEQUENTIAL
from elemap.runtime.atomic import atomic_path
from elemap.runtime.errors import InputError

ASSETS = Path(__file__).parent / "assets"
SHADES = 128
MAX_CELLS = 25_000_000  # A browser cannot hold a text of much over 500 MB.


def map_page(view: View | Map, **options: Any) -> str:
    """Return the page of a view, or of a map with the options of `Map.view`.

    In a frame, the page posts `{ready: true}` to its parent. The parent may then post
    `{samples: [{formula, x, y, star}]}`, in the map's coordinates, to replace a set of marks on
    top. Without `star`, a few samples are stars and many are dots.
    """
    view = view.view(**options) if isinstance(view, Map) else view
    if view.table.size > MAX_CELLS:
        rows, columns = view.table.shape
        raise InputError(
            f"a page holds at most {MAX_CELLS:,} cells, and this map has {rows:,} rows of"
            f" {columns:,} columns. Draw a figure, or leave out some columns."
        )
    files = {
        "notices": "scatterplot.LICENSE.txt",
        "library": "scatterplot.min.js",
        "style": "map.css",
        "text": "map_text.js",
        "search": "map_search.js",
        "script": "map.js",
    }
    parts = {name: (ASSETS / file).read_text(encoding="utf-8") for name, file in files.items()}
    # As Base64, no text of the user's can end the script or become markup.
    packed = gzip.compress(json.dumps(_content(view)).encode(), compresslevel=4, mtime=0)
    return Template((ASSETS / "map.html").read_text(encoding="utf-8")).substitute(
        parts,
        title=html.escape(view.title),
        quality=html.escape(view.quality),
        data=base64.b64encode(packed).decode(),
    )


def save_page(view: View | Map, path: str | os.PathLike[str], **options: Any) -> None:
    """Write `map_page`, whole or not at all."""
    page = map_page(view, **options)
    with atomic_path(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def _content(view: View) -> dict[str, Any]:
    lower, upper = view.points.min(axis=0), view.points.max(axis=0)
    spans = upper - lower
    if len(view.axes) == 2:
        spans[:] = spans.max()
    else:
        spans[1] *= 4
    center, scale = (lower + upper) / 2, 2 / np.where(spans > 0, spans, 1)
    points = (view.points - center) * scale
    batch = view.compositions
    names = dict.fromkeys([*view.colors, view.color])
    return {
        "x": _bytes(points[:, 0], "<f4"),
        "y": _bytes(points[:, 1], "<f4"),
        "center": center.tolist(),
        "scale": scale.tolist(),
        "roles": _bytes(view.roles, "u1"),
        "sizes": _bytes(batch.sizes, "u1"),
        "elements": _bytes(batch.elements, "u1"),
        "fractions": _bytes(np.rint(batch.fractions * 65535), "<u2"),
        "symbols": SYMBOLS,
        "columns": [{"name": name, "cells": _texts(cells)} for name, cells in view.table.items()],
        "results": view.results,
        "names": {row: name for row, name in enumerate(view.names.tolist()) if name},
        "links": view.links,
        "clusters": list(view.cluster_centers().items()),
        "colorings": [_coloring(view, name) for name in names],
        "color": list(names).index(view.color),
        "noValue": NO_VALUE,
        "highlight": HIGHLIGHT,
    }


def _coloring(view: View, name: str) -> dict[str, Any]:
    """Return each point's place in a list of colours, from 1, and what the legend says."""
    coloring = view.coloring(name)
    if coloring is None:
        return {"title": "One colour", "colors": [PLAIN]}
    if isinstance(coloring, Numbers):
        codes = np.nan_to_num(np.rint(coloring.shares * (SHADES - 1)), nan=-1)
        colors = [to_hex(color) for color in colormaps[SEQUENTIAL](np.linspace(0, 1, SHADES))]
        low, high, logarithmic = coloring.low, coloring.high, coloring.logarithmic
        middle = np.sqrt(low) * np.sqrt(high) if logarithmic else (low + high) / 2
        legend: dict[str, Any] = {"ticks": [f"{tick:.3g}" for tick in (low, middle, high)]}
        keys, rest = [], "no number"
    else:
        codes, colors, legend = coloring.codes, category_colors(view, coloring), {}
        keys = [(code + 1, coloring.names[code]) for code in legend_order(coloring)]
        rest = coloring.rest
    return {
        "title": coloring.title,
        "column": coloring.title in view.table,
        "codes": _bytes(codes + 1, "<u2"),
        "colors": colors,
        "keys": keys + [(0, rest)] * bool((codes < 0).any()),
        **legend,
    }


def _bytes(values: NDArray[Any], kind: str) -> str:
    return base64.b64encode(values.astype(kind).tobytes()).decode()


def _texts(cells: "pd.Series[Any]") -> list[str]:
    texts: list[str] = as_text(cells.infer_objects()).fill_null("").to_pylist()
    return texts
