"""Turns whatever users hold into a `Composition` or a list, without importing its library."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from elemap.chemistry.composition import Composition
from elemap.chemistry.formula import FormulaError, FormulaOptions, parse
from elemap.chemistry.formula.options import DEFAULTS
from elemap.runtime.errors import InputError

_ION = re.compile(r"([A-Z][a-z]?)[0-9.]*[-+]")


def as_composition(
    item: Any, variables: Mapping[str, float] | None = None, options: FormulaOptions = DEFAULTS
) -> Composition:
    """Return the composition of a formula, a mapping of amounts, or a pymatgen or ASE object.

    Anything else raises `FormulaError`.

    >>> as_composition({"D": 2, "O": 1})
    Composition('H2O')
    """
    if isinstance(item, str):
        return parse(item, variables, options)
    if isinstance(item, Composition):
        return item
    if isinstance(item, bytes):
        return parse(item.decode(errors="replace"), variables, options)
    if not is_composition(item):
        text = str(item)
        if item is None or text in ("nan", "<NA>", "NaT"):
            raise FormulaError("", "the formula is empty.")
        raise FormulaError(text, f"it is of type {type(item).__name__}, not a formula.")
    try:
        return Composition(_by_symbol(_amounts(item), options.tritium))
    except InputError as error:
        raise FormulaError(str(item), str(error)) from None


def is_composition(item: Any) -> bool:
    """Tell whether `item` stands for one composition, even though it may be iterable."""
    if isinstance(item, str | bytes | Mapping):
        return True
    # Ask the type: a DataFrame answers for any attribute that names one of its columns.
    kind = type(item)
    return hasattr(kind, "get_chemical_symbols") or hasattr(kind, "composition")


def as_cells(items: Any) -> list[Any]:
    """Return the cells of one column, whichever library holds it."""
    if isinstance(items, list):
        return items
    if is_composition(items):
        return [items]
    kind = type(items)
    if hasattr(kind, "collect_schema") and not hasattr(kind, "shape"):
        raise InputError("a lazy table holds no formulas yet. Collect it and pass one column.")
    shape: tuple[int, ...] = getattr(items, "shape", ())
    if len(shape) > 1:
        if len(shape) > 2 or shape[1] != 1:
            raise InputError(
                f"expected one column of formulas, not a table of shape {tuple(shape)}. "
                'Pass the column, as in table["formula"].'
            )
        if hasattr(kind, "to_pylist"):
            items = items.column(0)
        else:
            items = items.iloc[:, 0] if hasattr(kind, "iloc") else items[:, 0]
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(type(items), method):
            cells = getattr(items, method)()
            return cells if isinstance(cells, list) else [cells]
    return list(items) if isinstance(items, Iterable) else [items]


def _amounts(item: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(item, Mapping):
        return item.items()
    if not hasattr(item, "get_chemical_symbols"):
        return _amounts(item.composition)
    # From a disordered CIF, ASE keeps each site's main element and puts the others aside.
    occupancies = item.info.get("occupancy")
    if not occupancies:
        return Counter(item.get_chemical_symbols()).items()
    kinds = item.arrays.get("spacegroup_kinds", item.get_tags()).tolist()
    pairs: list[tuple[Any, Any]] = []
    for symbol, kind in zip(item.get_chemical_symbols(), kinds, strict=True):
        site = occupancies.get(str(kind), occupancies.get(kind, {}))
        if symbol not in site:
            raise InputError('its atoms no longer match info["occupancy"]. Update or delete that.')
        pairs += site.items()
    return pairs


def _by_symbol(pairs: Iterable[tuple[Any, Any]], tritium: bool) -> dict[str, Any]:
    """Add up the amounts of species, such as Fe2+ and Fe3+, that are the same element."""
    amounts: dict[str, Any] = {}
    for species, amount in pairs:
        symbol = str(getattr(species, "symbol", species))
        if ion := _ION.fullmatch(symbol):
            symbol = ion[1]
        if symbol == "T" and (tritium or not isinstance(species, str)):
            symbol = "H"
        if symbol in amounts:
            # Each is checked alone, so that a negative amount cannot hide in a sum.
            both = (Composition({symbol: one}) for one in (amounts[symbol], amount) if one)
            amount = sum(value for one in both for value in one.values())
        amounts[symbol] = amount
    return amounts
