"""Figures of results. Each function returns a Matplotlib figure, which `save` writes.

Names load on first use, so that one figure does not pay for the libraries of another.
"""

from elemap.runtime.lazy import lazy_names

__getattr__, __dir__, __all__ = lazy_names(
    __name__,
    {
        "discovery_curves": "plots.discovery_plot",
        "element_map": "plots.element_plots",
        "family": "plots.family_plot",
        "hull": "plots.hull_plot",
        "landscape": "plots.landscape_plot",
        "map": "plots.map_plot",
        "map_page": "plots.map_html",
        "neighborhood": "plots.neighborhood_plot",
        "periodic_table": "plots.element_plots",
        "save": "plots.saving",
        "save_page": "plots.map_html",
        "transport": "plots.transport_plot",
    },
)
