"""Figures of results. Each function returns a Matplotlib figure, which `save` writes.

Names load on first use, so that one figure does not pay for the libraries of another.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "save": "style",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'elemap.plots' has no attribute {name!r}")
    return getattr(import_module(f"elemap.plots.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
