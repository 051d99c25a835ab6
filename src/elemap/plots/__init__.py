"""Figures of results. Each function returns a Matplotlib figure, which `save` writes.

Names load on first use, so that one figure does not pay for the libraries of another.
"""

from elemap.runtime.lazy import lazy_names

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "neighborhood": "plots.neighborhood_plot",
        "save": "plots.style",
        "transport": "plots.transport_plot",
    },
)
