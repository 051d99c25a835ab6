"""Reads the composition and the particulars of one CIF block."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from gemmi.cif import Block, as_number

from elemap.chemistry.composition import Composition
from elemap.chemistry.elements import NUMBERS
from elemap.chemistry.formula import FormulaError, parse
from elemap.files.sites import GROUP_NUMBER, GROUP_SYMBOL, Sites, first_value
from elemap.files.symmetry import space_group_number
from elemap.runtime.errors import InputError

FORMULA_SUM = ("_chemical_formula_sum", "_chemical_formula.sum")
_TERM = re.compile(r"(?<![^ ])([A-Z][a-z]?)((?:0|[1-9][0-9]{0,5})?(?:\.[0-9]{1,12})?)(?![^ ])")
_YEAR = re.compile(r"\d{4}\b")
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


def structural_blocks(blocks: list[Block]) -> list[Sites]:
    """Leave out blocks that only describe a publication or a diffraction pattern."""
    with_formula = [s for s in map(Sites, blocks) if s.count or _formula_sum(s.block)]
    cell = ("_cell_length_a", "_cell.length_a")
    return [s for s in with_formula if s.count or first_value(s.block, *cell)] or with_formula


def read_block(sites: Sites) -> Structure:
    """Take a block's formula, checked against its sites, or the sites where it has none."""
    block = sites.block
    composition, note = _composition(sites)
    year = _YEAR.match(first_value(block, "_journal_year", "_citation_year"))
    method = first_value(block, "_cod_struct_determination_method")
    return Structure(
        composition,
        note,
        first_value(block, *_CODES),
        space_group_number(first_value(block, *GROUP_NUMBER))
        or space_group_number(first_value(block, *GROUP_SYMBOL)),
        int(year[0]) if year else None,
        sites.is_ordered(),
        method.lower() == "theoretical" or bool(first_value(block, "_tcod_model")),
    )


def _formula_sum(block: Block) -> str:
    text = " ".join(first_value(block, *FORMULA_SUM).split())
    return "" if text in ("?", ".") else text


def parse_sum(text: str) -> Composition:
    """Read a formula that a program wrote, most quickly in CIF's own form: `Cl0.5 H2 O`."""
    terms = _TERM.findall(text)
    amounts = {symbol: float(amount or 1) for symbol, amount in terms}
    plain = len(amounts) == text.count(" ") + 1 and amounts.keys() <= NUMBERS.keys()
    if plain and all(amounts.values()):
        return Composition.unchecked(amounts)
    return parse(text, literal=True)


def _composition(sites: Sites) -> tuple[Composition, str]:
    why_not = "there is no _chemical_formula_sum"
    if text := _formula_sum(sites.block):
        try:
            stated = parse_sum(text)
        except FormulaError as error:
            why_not = str(error).rstrip(".")
        else:
            return stated, _check(stated, sites)
    try:
        first, *others = sites.contents((), thorough=True)
        if not all(_agree(first, other) for other in others):
            raise InputError("it does not say which origin its space group takes")
    except InputError as error:
        raise InputError(f"{why_not}, and {error}.") from None
    return _per_formula_unit(sites.block, first), f"from the sites: {why_not}"


def _check(stated: Composition, sites: Sites) -> str:
    """Return a note on how the sites differ from the formula, if they do."""
    try:
        for thorough in (False, True):  # Most blocks pass without the slower count.
            counts = sites.contents(stated.keys(), thorough=thorough)
            if any(_agree(stated, count) for count in counts):
                return ""
    except InputError as error:
        return f"not checked: {error}"
    heavy = _without_hydrogen(stated)
    in_hydrogen = any(_agree(heavy, _without_hydrogen(count)) for count in counts)
    cell = _rounded(counts[0], _scale(stated, counts[0]), digits=4)
    return f"the sites differ{' in hydrogen' * in_hydrogen}: {cell.formula}"


def _without_hydrogen(amounts: Mapping[str, float]) -> Mapping[str, float]:
    return {symbol: amount for symbol, amount in amounts.items() if symbol != "H"} or amounts


def _scale(formula: Mapping[str, float], cell: Mapping[str, float]) -> float:
    """Return the formula units in the cell, judged by the commonest element that both have."""
    shared = [(s != "H", amount, cell[s]) for s, amount in formula.items() if s in cell]
    _, in_formula, in_cell = max(shared, default=(True, 1.0, 1.0))
    return in_cell / in_formula


def _agree(formula: Mapping[str, float], cell: Mapping[str, float]) -> bool:
    """Compare to 1%, or to the two decimals that formulas are rounded to."""
    units, stated = _scale(formula, cell), dict(formula.items())
    found = {symbol: amount / units for symbol, amount in cell.items()}
    return found == stated or all(
        math.isclose(stated.get(s, 0), found.get(s, 0), rel_tol=0.01, abs_tol=0.0101)
        for s in stated | found
    )


def _per_formula_unit(block: Block, cell: Mapping[str, float]) -> Composition:
    units = as_number(block.find_value("_cell_formula_units_Z") or "?")
    if not 1 <= units < 1e6:
        whole = [round(amount) for amount in cell.values() if abs(amount - round(amount)) < 1e-6]
        units = math.gcd(*whole) or 1
    return _rounded(cell, units)


def _rounded(cell: Mapping[str, float], units: float, digits: int = 6) -> Composition:
    return Composition({s: float(f"{amount / units:.{digits}g}") for s, amount in cell.items()})
