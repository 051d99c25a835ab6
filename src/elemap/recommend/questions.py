"""Turns a chemist's question into a space of candidates, or says why it has none."""

from collections.abc import Iterable
from typing import Any

from elemap.chemistry.compositions import Compositions, CompositionsLike
from elemap.chemistry.elements import SYMBOLS, element_numbers
from elemap.chemistry.end_members import EndMembers
from elemap.chemistry.ions import (
    ANION_FORMERS,
    NOBLE_GASES,
    Ions,
    IonsLike,
    as_ions,
    shipped_ions,
    show_ions,
)
from elemap.chemistry.properties import LAST_ELEMENT, check_properties, missing_properties
from elemap.recommend.names import MAX_AMOUNT, SPACES
from elemap.recommend.spaces import Family, Space, System
from elemap.runtime.errors import InputError

Symbols = str | Iterable[str]
MAX_ELEMENTS = 7
MAX_GRID = 1_000_000  # The most sets of amounts that are tried in one system.
# H to Bi without Tc, Pm and the noble gases, and Th and U: what a laboratory can weigh out.
_PRACTICAL = frozenset([*range(1, 84), 90, 92]) - NOBLE_GASES - {43, 61}


class Question:
    """Which candidates to rank. It is checked here, before any model is trained.

    Give one of:

    - `end_members`: two to four compounds, of which up to `max_amount` units each are mixed;
    - `elements`: a chemical system, with up to `max_amount` atoms of each;
    - `space`: one of `SPACES`. The pseudo-... ones have one anion, which is among `anions`.

    Candidates hold all of `include` and none of `exclude`. `subsystems` also allows those that
    lack an end member (the default) or an element (not the default). `ions` gives the charges
    to balance. `charge_rule` is by default on where an element is an anion former.
    """

    name: str
    candidates: Compositions | Space

    def __init__(
        self,
        end_members: "CompositionsLike | None" = None,
        *,
        elements: Symbols | None = None,
        space: str | None = None,
        anions: Symbols = (),
        include: Symbols = (),
        exclude: Symbols = (),
        subsystems: bool | None = None,
        ions: IonsLike | None = None,
        max_amount: int | None = None,
        charge_rule: bool | None = None,
    ) -> None:
        if sum(given is not None for given in (end_members, elements, space)) != 1:
            raise InputError("give one of end members, elements and a space, such as Li2S P2S5.")
        if anions and space is None:
            raise InputError("anions narrow a space. Give one, or leave them out.")
        if subsystems and space is not None:
            raise InputError("a space has a fixed number of elements, and so no subsystems.")
        if end_members is not None:
            if ions is not None or charge_rule:
                raise InputError(
                    "end members are mixed as given. Ions are for elements or a space."
                )
            members = EndMembers(end_members)
            self.name = str(members)
            mixed = mixtures_of(members, max_amount, subsystems is not False)
            needed = _numbers(include)
            fits = (mixed.count(needed) == len(needed)) & (mixed.count(_numbers(exclude)) == 0)
            if not fits.any():
                raise InputError(
                    f"no mixture of {members} fits the elements included and excluded."
                )
            self.candidates = mixed[fits]
            return
        rule: dict[str, Any] = {"ions": ions, "max_amount": max_amount, "charge_rule": charge_rule}
        rule |= {"include": include, "exclude": exclude}
        if elements is not None:
            self.candidates = element_space(elements, subsystems=bool(subsystems), **rule)
            self.name = self.candidates.name
        else:
            self.candidates = named_space(str(space), anions=anions, **rule)
            self.name = f"the {space} space"


def mixtures_of(
    members: EndMembers, max_amount: int | None, subsystems: bool = True
) -> Compositions:
    """Return the mixtures of two to four end members."""
    if not 2 <= len(members) <= 4:
        raise InputError(f"give two to four end members, such as Li2S P2S5, not {len(members)}.")
    check_properties(members.compositions)
    mixed = members.mixtures(_max_amount(max_amount, len(members)), 0 if subsystems else 1)
    if not len(mixed):
        raise InputError(f"the mixtures of {members} are all end members. Allow larger amounts.")
    return mixed


def named_space(
    name: str,
    *,
    anions: Symbols = (),
    include: Symbols = (),
    exclude: Symbols = (),
    ions: IonsLike | None = None,
    max_amount: int | None = None,
    charge_rule: bool | None = None,
) -> Space:
    """Return one of `SPACES`, narrowed to systems with all of `include` and none of `exclude`."""
    if name not in SPACES:
        raise InputError(f"there is no space {name!r}. Choose one of {', '.join(SPACES)}.")
    size, pseudo = SPACES[name], name.startswith("pseudo-")
    table = as_ions(("paper" if pseudo else "common") if ions is None else ions)
    needed, banned = _numbers(include), set(element_numbers(exclude))
    if both := banned.intersection(needed):
        raise InputError(f"{_names(both)} is both included and excluded. Choose one.")
    if pseudo:
        if charge_rule is False:
            raise InputError(f"{name} is defined by its charges. For alloys, use ternary.")
        chosen = _numbers(anions or ("O N S" if size > 3 and ions is None else ()))
        if ions is None:  # Table 1 lacks some elements that a user may ask for by name.
            asked = {e: shipped_ions("common").get(e, ()) for e in needed + chosen}
            table = asked | table | {e: asked[e] for e in chosen if min(table.get(e, (0,))) >= 0}
        families = _ionic_families(size, table, chosen, needed, banned)
        charge_rule = True
    else:
        if anions:
            raise InputError(f"{name} has no fixed anion. Name the element under include.")
        pool = tuple(sorted(set(_PRACTICAL if ions is None else table) - banned - set(needed)))
        families = [Family(needed, pool, size - len(needed))] if len(needed) <= size else []
    _numbers(SYMBOLS[element] for element in table)
    if not any(families):
        raise InputError(
            f"no {name} system of {size} elements fits these filters and ions. Include fewer"
            " elements, or exclude fewer."
        )
    largest = _max_amount(max_amount, size - (charge_rule is True))
    return Space(name, tuple(filter(None, families)), table, largest, charge_rule)


def _ionic_families(
    size: int, ions: Ions, anions: System, needed: System, banned: set[int]
) -> list[Family]:
    for element in anions:
        if min(ions.get(element) or (0,)) >= 0:
            raise InputError(f"{SYMBOLS[element]} is not among the anions. Add it to the ions.")
    if missing := [element for element in needed if not ions.get(element)]:
        raise InputError(f"{_names(missing)} is not among the ions. Add its charges to them.")
    cations = {element for element, charges in ions.items() if max(charges) > 0}
    families = []
    for anion in sorted(set(anions or [e for e in ions if min(ions[e]) < 0]) - banned):
        fixed = (*sorted(set(needed) - {anion}), anion)
        if cations.issuperset(fixed[:-1]) and len(fixed) <= size:
            pool = tuple(sorted(cations - banned - set(fixed)))
            families.append(Family(fixed, pool, size - len(fixed), anion))
    return families


def element_space(
    elements: Symbols,
    *,
    subsystems: bool = False,
    include: Symbols = (),
    exclude: Symbols = (),
    ions: IonsLike | None = None,
    max_amount: int | None = None,
    charge_rule: bool | None = None,
) -> Space:
    """Return the compositions of all these elements or, with `subsystems`, of any two or more.

    `ions` replaces the common charges of the elements that it names.
    """
    needed = _numbers(include)
    system = tuple(e for e in _numbers(elements) if e not in element_numbers(exclude))
    name = "-".join(SYMBOLS[element] for element in system)
    if not 2 <= len(system) <= MAX_ELEMENTS:
        raise InputError(f"give 2 to {MAX_ELEMENTS} different elements, not {len(system)}.")
    if outside := set(needed) - set(system):
        raise InputError(f"no candidate in {name} can include {_names(outside)}.")
    table = shipped_ions("common") | ({} if ions is None else as_ions(ions))
    if ions == "paper":
        table = shipped_ions("paper")
    if charge_rule is None:
        charge_rule = ions is not None or bool((ANION_FORMERS | NOBLE_GASES) & set(system))
    if charge_rule and (inert := [element for element in system if element not in table]):
        raise InputError(
            f"{name} has no charge-neutral candidate: no charge is listed for {_names(inert)}."
            " Give ions, or drop the charge rule (--no-charge-rule)."
        )
    fixed = needed if subsystems else system
    pool = tuple(element for element in system if element not in fixed)
    families = [Family(fixed, pool, n) for n in range(len(pool) + 1) if len(fixed) + n > 1]
    largest = _max_amount(max_amount, len(system) - charge_rule)
    table = {element: table.get(element, ()) for element in system}
    space = Space(name, tuple(families), table, largest, charge_rule, mixed_valence=True)
    if next(space.batches(), None) is None:
        listed = ", ".join(show_ions(element, table[element]) for element in system)
        raise InputError(
            f"{name} has no charge-neutral candidate with amounts up to {largest}: its ions are"
            f" {listed}. Give other ions, or drop the charge rule (--no-charge-rule)."
        )
    return space


def _max_amount(asked: int | None, free: int) -> int:
    """Return the largest amount, given how many amounts vary freely."""
    limit = min(int(MAX_GRID ** (1 / free) + 1e-9), 50)
    if asked is not None and not 1 <= asked <= limit:
        raise InputError(f"the largest amount must be from 1 to {limit} here, not {asked}.")
    return asked or min(MAX_AMOUNT, limit)


def _numbers(symbols: Symbols) -> System:
    numbers = tuple(element_numbers(symbols))
    if max(numbers, default=0) > LAST_ELEMENT:
        raise InputError(missing_properties(SYMBOLS[number] for number in numbers))
    return numbers


def _names(numbers: Iterable[int]) -> str:
    return " and ".join(SYMBOLS[number] for number in sorted(numbers))
