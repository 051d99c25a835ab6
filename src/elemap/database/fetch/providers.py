"""What the attributes of an OPTIMADE structure mean: by the standard, and at three providers."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from elemap.chemistry.composition import Composition
from elemap.chemistry.elements import NUMBERS
from elemap.chemistry.formula import parse
from elemap.database.fetch.service import Entry, number, readable, whole_number
from elemap.files.symmetry import space_group_number

Attributes = Mapping[str, Any]
# A server may refuse a field that its version of the standard lacks, so these are all from 1.0.
STANDARD_FIELDS = (
    "chemical_formula_reduced",
    "chemical_formula_descriptive",
    "elements",
    "elements_ratios",
    "structure_features",
)


@dataclass(frozen=True)
class Provider:
    source: str
    endpoint: str
    read: Callable[[str, Attributes], Entry]
    fields: tuple[str, ...] = STANDARD_FIELDS
    page_limit: int = 500


def standard_entry(id: str, attributes: Attributes, status: str) -> Entry:
    features = attributes.get("structure_features")
    ordered = (
        not {"disorder", "assemblies"} & {*map(str, features)}
        if isinstance(features, list)
        else None
    )
    return Entry(
        id,
        _standard_formula(attributes, ordered),
        status,
        whole_number(attributes, "space_group_it_number"),
        ordered=ordered,
    )


def _standard_formula(attributes: Attributes, ordered: bool | None) -> str | None:
    """Prefer a formula as written, but not over the ratios: the reduced one rounds occupancies."""
    reduced = readable(attributes.get("chemical_formula_reduced"))
    descriptive = readable(attributes.get("chemical_formula_descriptive"))
    ratios = _ratios(attributes)
    if ratios is None:
        return descriptive if ordered is False else reduced or descriptive
    rounding = 1e-6 if ordered is False else 1e-3
    for formula in (reduced, descriptive):
        fractions = parse(formula, literal=True).fractions if formula else {}
        if fractions.keys() == ratios.keys() and all(
            math.isclose(fractions[symbol], ratios[symbol], abs_tol=rounding) for symbol in ratios
        ):
            return formula
    return Composition({symbol: float(f"{r:.8g}") for symbol, r in ratios.items()}).formula


def _ratios(attributes: Attributes) -> dict[str, float] | None:
    symbols, shares = attributes.get("elements"), attributes.get("elements_ratios")
    if not (isinstance(symbols, list) and isinstance(shares, list) and len(symbols) == len(shares)):
        return None
    ratios = {str(s): number(share) or 0.0 for s, share in zip(symbols, shares, strict=True)}
    if not ratios or not ratios.keys() <= NUMBERS.keys() or min(ratios.values()) <= 0:
        return None
    return {symbol: ratio / sum(ratios.values()) for symbol, ratio in ratios.items()}


def _cod_entry(id: str, attributes: Attributes) -> Entry:
    if attributes.get("_cod_status") == "retracted":
        return Entry(id, fault="retracted")
    # The authors' sum, as `- Cl Na -`. The one calculated from the sites often lacks hydrogen.
    sums = (str(attributes.get(name) or "") for name in ("_cod_formula", "_cod_calcformula"))
    formula = next(filter(None, (readable(text.strip(" -")) for text in sums)), None)
    formula = formula or _standard_formula(attributes, None)
    disordered = "disorder" in str(attributes.get("_cod_flags")) or "." in (formula or "")
    return Entry(
        id,
        formula,
        "computed"
        if "theoretical" in str(attributes.get("_cod_method")).lower()
        else "experimental",
        whole_number(attributes, "_cod_sgnumber")
        or space_group_number(str(attributes.get("_cod_sg") or "")),
        year=whole_number(attributes, "_cod_year"),
        ordered=False if disordered else None,
    )


def _mp_entry(id: str, attributes: Attributes) -> Entry:
    # One hull for all entries: each functional has its own, and they do not mix.
    energy = number(attributes, "_mp_stability", "gga_gga+u", "energy_above_hull")
    return standard_entry(id, attributes, "computed")._replace(e_above_hull=energy)


def _oqmd_entry(id: str, attributes: Attributes) -> Entry:
    stability = number(attributes, "_oqmd_stability")  # Negative for a phase on the hull.
    return standard_entry(id, attributes, "computed")._replace(
        id=str(attributes.get("_oqmd_entry_id") or id),  # The number that OQMD's own pages use.
        space_group=space_group_number(str(attributes.get("_oqmd_spacegroup") or "")),
        e_above_hull=None if stability is None else max(stability, 0.0),
    )


_COD_FIELDS = ("formula", "calcformula", "method", "status", "flags", "sg", "sgnumber", "year")
NAMED = {
    "cod": Provider(
        "COD",
        "https://www.crystallography.net/cod/optimade/v1/structures",
        _cod_entry,
        ("chemical_formula_descriptive", *(f"_cod_{name}" for name in _COD_FIELDS)),
        page_limit=100,
    ),
    "mp": Provider(
        "Materials Project",
        "https://optimade.materialsproject.org/v1/structures",
        _mp_entry,
        (*STANDARD_FIELDS, "_mp_stability"),
    ),
    "oqmd": Provider(
        "OQMD",
        "https://oqmd.org/optimade/v1/structures",
        _oqmd_entry,
        ("chemical_formula_reduced", "_oqmd_entry_id", "_oqmd_spacegroup", "_oqmd_stability"),
        page_limit=200,
    ),
}
