"""Find similar compounds and recommend unreported ones from a chemical formula.

Names load on first use, so that importing the package costs neither Numba nor pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from elemap.chemistry.composition import Composition as Composition
    from elemap.chemistry.compositions import Compositions as Compositions
    from elemap.chemistry.formula import FormulaError as FormulaError
    from elemap.chemistry.formula import parse as parse
    from elemap.runtime.errors import InputError as InputError

_HOMES = {
    "Composition": "chemistry.composition",
    "Compositions": "chemistry.compositions",
    "Database": "database.database",
    "FormulaError": "chemistry.formula",
    "Index": "metric.index",
    "InputError": "runtime.errors",
    "Recommender": "recommend.recommender",
    "cdist": "metric.matrix",
    "describe": "chemistry.descriptors",
    "distance": "metric.pair",
    "explain": "metric.pair",
    "paired_distances": "metric.matrix",
    "parse": "chemistry.formula",
    "pdist": "metric.matrix",
}
_SUBPACKAGES = ("learn", "plots")

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"elemap.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'elemap' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"elemap.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*_HOMES, *_SUBPACKAGES]
