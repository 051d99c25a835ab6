"""Reads the composition and the particulars of one CIF block."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from gemmi.cif import Block, as_number

from elemap.chemistry.composition import Composition
from elemap.chemistry.formula import FormulaError, parse
from elemap.files.sites import GROUP_NUMBER, GROUP_SYMBOL, Sites, first_value
from elemap.files.symmetry import space_group_number
from elemap.runtime.errors import InputError

FORMULA_SUM = ("_chemical_formula_sum", "_chemical_formula.sum")
_CODES = (
    "_cod_database_code",
    "_tcod_database_code",
    "_database_code_ICSD",
    "_database_code_CSD",
    "_database_code_depnum_ccdc_archive",
    "_database_code_amcsd",
    "_database_code_COD",
    "_cod_database.code",
    "_database.code_ICSD",
)


@dataclass(frozen=True)
class Structure:
    """What one block says. `note` is empty where its formula and its sites agree."""

    composition: Composition
    note: str
    code: str
    space_group: int | None
    year: int | None
    ordered: bool | None
    theoretical: bool


def structural_blocks(blocks: list[Block]) -> list[Block]:
    """Leave out blocks that only describe a publication or a diffraction pattern."""
    with_formula = [block for block in blocks if Sites.of(block) or _formula_sum(block)]
    if len(with_formula) < 2:
        return with_formula
    cell = ("_cell_length_a", "_cell.length_a")
    return [b for b in with_formula if Sites.of(b) or first_value(b, *cell)] or with_formula


def read_block(block: Block) -> Structure:
    """Take the block's formula, checked against its sites, or the sites where it has none."""
    sites = Sites.of(block)
    composition, note = _composition(block, sites)
    year = re.match(r"\d{4}\b", first_value(block, "_journal_year", "_citation_year"))
    method = first_value(block, "_cod_struct_determination_method")
    return Structure(
        composition,
        note,
        first_value(block, *_CODES),
        space_group_number(first_value(block, *GROUP_NUMBER))
        or space_group_number(first_value(block, *GROUP_SYMBOL)),
        int(year[0]) if year else None,
        sites.is_ordered() if sites else None,
        method.lower() == "theoretical" or bool(first_value(block, "_tcod_model")),
    )


def _formula_sum(block: Block) -> str:
    text = " ".join(first_value(block, *FORMULA_SUM).split())
    return "" if text in ("?", ".") else text


def _composition(block: Block, sites: Sites | None) -> tuple[Composition, str]:
    stated, why_not = None, "there is no _chemical_formula_sum"
    if text := _formula_sum(block):
        try:
            stated = parse(text, literal=True)
        except FormulaError as error:
            why_not = str(error).rstrip(".")
    try:
        counts = [count for count in sites.contents(stated or ()) if count] if sites else []
        if not counts:
            raise InputError("it lists no atom sites")
        if stated is None and not all(_agree(counts[0], count) for count in counts[1:]):
            raise InputError("it does not say which origin its space group takes")
    except InputError as error:
        if stated is None:
            raise InputError(f"{why_not}, and {error}.") from None
        return stated, f"not checked: {error}"
    if stated is None:
        return _per_formula_unit(block, counts[0]), f"from the sites: {why_not}"
    if any(_agree(stated, count) for count in counts):
        return stated, ""
    heavy = _without_hydrogen(stated)
    if any(_agree(heavy, _without_hydrogen(count)) for count in counts):
        kind = "the sites differ in hydrogen"
    else:
        kind = "the sites differ"
    return stated, f"{kind}: {_rounded(counts[0], _scale(stated, counts[0])).formula}"


def _without_hydrogen(amounts: Mapping[str, float]) -> Mapping[str, float]:
    return {symbol: amount for symbol, amount in amounts.items() if symbol != "H"} or amounts


def _scale(formula: Mapping[str, float], cell: Mapping[str, float]) -> float:
    """Return the formula units in the cell, judged by the commonest element that both have."""
    shared = [symbol for symbol in _without_hydrogen(formula) if symbol in cell]
    if not shared:
        return 1.0
    commonest = max(shared, key=formula.__getitem__)
    return cell[commonest] / formula[commonest]


def _agree(formula: Mapping[str, float], cell: Mapping[str, float]) -> bool:
    """Compare to 1%, or to the two decimals that formulas are rounded to."""
    units = _scale(formula, cell)
    return all(
        math.isclose(formula.get(s, 0), cell.get(s, 0) / units, rel_tol=0.01, abs_tol=0.0101)
        for s in {*formula, *cell}
    )


def _per_formula_unit(block: Block, cell: Mapping[str, float]) -> Composition:
    units = as_number(block.find_value("_cell_formula_units_Z") or "?")
    if not 1 <= units < 1e6:
        whole = [round(amount) for amount in cell.values() if abs(amount - round(amount)) < 1e-6]
        units = math.gcd(*whole) or 1
    return _rounded(cell, units)


def _rounded(cell: Mapping[str, float], units: float) -> Composition:
    return Composition({symbol: float(f"{amount / units:.6g}") for symbol, amount in cell.items()})
