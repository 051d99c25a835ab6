"""Decides whether a bracket's number is shared among its elements, or multiplies each."""

from fractions import Fraction

from elemap.chemistry.formula.errors import Refusal
from elemap.chemistry.formula.markup import VACANCY, unfenced
from elemap.chemistry.formula.options import PercentGroups
from elemap.chemistry.formula.source import Source
from elemap.chemistry.formula.tree import ANIONS, NONMETALS, Part, Unit, add_up, is_hundred

# More atoms than this in a bracket are themselves percentages, as in (Ge20Se80).
_LARGEST_COMPOUND = 30


def settle(part: Part, choice: PercentGroups | None, source: Source) -> None:
    """Settle the 94 of (CoCrFeNi)94Ti2Al4 and the 3 of (CoCrFeMnNi)3O4, or refuse."""
    if choice == "multiply" or all(unit.symbol for unit in part.units):
        return
    total = sum(unit.amount for unit in part.units)
    for group in _percentages(part, source) if total == 1 or is_hundred(total) else _sites(part):
        atoms = sum(group.content.values())
        if not atoms or is_hundred(100 * atoms):
            continue
        if choice == "share":
            group.amount *= Fraction(1, atoms)
        elif group.amount != total:
            doubt = (
                f"{unfenced(group.written)} could be the bracket's share of all atoms, or multiply "
                "each element in it."
                if group.written
                else f"{unfenced(group.text)} could be one shared site, or one atom of each."
            )
            raise Refusal(
                f"{doubt} Add --percent-groups share or multiply, or in Python "
                'percent_groups="share" or "multiply".',
                group.written_at or group.first.start,
            )


def _percentages(part: Part, source: Source) -> list[Unit]:
    """Return the doubtful groups of a formula whose outer numbers total 1 or 100."""
    groups = [unit for unit in part.units if not unit.symbol and unit.written and unit.amount]
    if sum(unit.amount for unit in part.units) == 1:
        # Fractions say the same of an alloy, as in (CoCrFeNi)0.9Al0.1.
        alloys = [group for group in groups if ANIONS.isdisjoint(group.content)]
        return alloys if len(groups) < len(part.units) else []
    if all(map(_is_compound, part.units)):
        source.note("each bracket is read as a compound, and its number as mole percent")
        return []
    if sum("O" in unit.content for unit in part.units) > 1:
        # The numbers of a mineral, such as Ca12Al2Si18O33(OH)36, can total 100 by chance.
        return [group for group in groups if not _is_compound(group)]
    return groups


def _is_compound(unit: Unit) -> bool:
    atoms = sum(unit.content.values())
    return (
        not unit.symbol and 2 <= atoms <= _LARGEST_COMPOUND and not ANIONS.isdisjoint(unit.content)
    )


def _sites(part: Part) -> list[Unit]:
    """Return the brackets of bare metals that may be shared sites written without commas.

    A last bracket with a number is how programs write Ba(ZnSb)2, and (BiNa)0.5 fills one site.
    """
    sites = [
        unit
        for unit in part.units
        if len(unit.content) > 1
        and all(amount == 1 for amount in unit.content.values())
        and unit.text[1:-1].replace(" ", "").isalpha()
        and not unit.content.keys() & (NONMETALS | {VACANCY})
        and 2 * unit.amount > 1
        and not (unit is part.units[-1] and unit.written)
    ]
    if not sites:
        return []
    # Mineralogists mean one of each in Na(NaCa)Mg5Si8O22(OH)2, and leave anions enough for all.
    excess = sum(n if symbol in NONMETALS else -n for symbol, n in add_up([part]).items())
    return [site for site in sites if site.written or excess <= 0]
