"""Turns a chemist's question into a space of candidates, or says why it has none."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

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
from elemap.recommend.spaces import Space, System, Systems
from elemap.runtime.errors import InputError

Symbols = str | Iterable[str]
MAX_ELEMENTS = 7
MAX_GRID = 1_000_000  # The most sets of amounts that are tried in one system.
# H to Bi without Tc, Pm and the noble gases, and Th and U: what a laboratory can weigh out.
_PRACTICAL = frozenset([*range(1, 84), 90, 92]) - NOBLE_GASES - {43, 61}


@dataclass(frozen=True)
class Rule:
    """What narrows the candidates of any question.

    They hold all of `include` and none of `exclude`, with up to `max_amount` atoms of an element
    or units of an end member. The pseudo-... spaces have one anion, which is among `anions`.
    `ions` gives the charges to balance. `charge_rule` is by default on where an element is an
    anion former.
    """

    anions: System = ()
    include: System = ()
    exclude: System = ()
    ions: IonsLike | None = None
    max_amount: int | None = None
    charge_rule: bool | None = None

    @classmethod
    def of(cls, **keywords: Any) -> Self:
        """Return the rule of these keywords, whose elements are given as symbols."""
        lists = {n: _numbers(keywords.pop(n, ())) for n in ("anions", "include", "exclude")}
        if both := set(lists["include"]) & set(lists["exclude"]):
            raise InputError(f"{_names(both)} is both included and excluded. Choose one.")
        return cls(**lists, **keywords)  # type: ignore[arg-type]

    def largest_amount(self, free: int) -> int:
        """Return `max_amount` or its default, given how many amounts vary freely."""
        asked, limit = self.max_amount, min(int(MAX_GRID ** (1 / free) + 1e-9), 50)
        if asked is not None and not 1 <= asked <= limit:
            raise InputError(f"the largest amount must be from 1 to {limit} here, not {asked}.")
        return asked or min(MAX_AMOUNT, limit)


class Question:
    """Which candidates to rank. It is checked here, before any model is trained.

    Give one of:

    - `end_members`: two to four compounds to mix;
    - `elements`: a chemical system;
    - `space`: one of `SPACES`.

    `subsystems` also allows candidates that lack an end member (the default) or an element (not
    the default). The other keywords are those of `Rule`.
    """

    name: str
    candidates: Compositions | Space

    def __init__(
        self,
        end_members: "CompositionsLike | None" = None,
        *,
        elements: Symbols | None = None,
        space: str | None = None,
        subsystems: bool | None = None,
        **keywords: Any,
    ) -> None:
        rule = Rule.of(**keywords)
        if sum(given is not None for given in (end_members, elements, space)) != 1:
            raise InputError("give one of end members, elements and a space, such as Li2S P2S5.")
        if rule.anions and space is None:
            raise InputError("anions narrow a space. Give one, or leave them out.")
        if end_members is not None:
            members = EndMembers(end_members)
            self.candidates = mixtures_of(members, rule, subsystems is not False)
            self.name = str(members)
        elif elements is not None:
            self.candidates = system_space(elements, rule, bool(subsystems))
            self.name = self.candidates.name
        elif subsystems:
            raise InputError("a space has a fixed number of elements, and so no subsystems.")
        else:
            self.candidates, self.name = named_space(str(space), rule), f"the {space} space"


def mixtures_of(members: EndMembers, rule: Rule, subsystems: bool = True) -> Compositions:
    """Return the mixtures of two to four end members."""
    if rule.ions is not None or rule.charge_rule:
        raise InputError("end members are mixed as given. Ions are for elements or a space.")
    if not 2 <= len(members) <= 4:
        raise InputError(f"give two to four end members, such as Li2S P2S5, not {len(members)}.")
    check_properties(members.compositions)
    mixed = members.mixtures(rule.largest_amount(len(members)), 0 if subsystems else 1)
    if not len(mixed):
        raise InputError(f"the mixtures of {members} are all end members. Allow larger amounts.")
    fits = (mixed.count(rule.include) == len(rule.include)) & (mixed.count(rule.exclude) == 0)
    if not fits.any():
        raise InputError(f"no mixture of {members} fits the elements included and excluded.")
    return mixed[np.flatnonzero(fits)]


def named_space(name: str, rule: Rule | None = None) -> Space:
    """Return one of `SPACES`."""
    if name not in SPACES:
        raise InputError(f"there is no space {name!r}. Choose one of {', '.join(SPACES)}.")
    rule, size, pseudo = rule or Rule(), SPACES[name], name.startswith("pseudo-")
    shipped, needed = rule.ions is None, rule.include
    table = as_ions(("paper" if pseudo else "common") if rule.ions is None else rule.ions)
    if pseudo:
        if rule.charge_rule is False:
            raise InputError(f"{name} is defined by its charges. For alloys, use ternary.")
        anions = rule.anions or _numbers("O N S" if size > 3 and shipped else ())
        if shipped:  # Table 1 lacks some elements that a user may ask for by name.
            asked = {e: shipped_ions("common").get(e, ()) for e in needed + anions}
            table = asked | table | {e: asked[e] for e in anions if min(table.get(e, (0,))) >= 0}
        groups = _ionic_systems(size, table, anions, rule)
    else:
        if rule.anions:
            raise InputError(f"{name} has no fixed anion. Name the element under include.")
        pool = tuple(sorted(set(_PRACTICAL if shipped else table) - {*rule.exclude, *needed}))
        groups = [Systems(needed, pool, size - len(needed))] if len(needed) <= size else []
    _numbers(SYMBOLS[element] for element in table)
    if not any(groups):
        raise InputError(
            f"no {name} system of {size} elements fits these filters and ions. Include fewer"
            " elements, or exclude fewer."
        )
    charge_rule = pseudo or rule.charge_rule
    largest = rule.largest_amount(size - bool(charge_rule))
    return Space(name, tuple(filter(None, groups)), table, largest, charge_rule)


def _ionic_systems(size: int, ions: Ions, anions: System, rule: Rule) -> list[Systems]:
    for element in anions:
        if min(ions.get(element) or (0,)) >= 0:
            raise InputError(f"{SYMBOLS[element]} is not among the anions. Add it to the ions.")
    if missing := [element for element in rule.include if not ions.get(element)]:
        raise InputError(f"{_names(missing)} is not among the ions. Add its charges to them.")
    cations = {element for element, charges in ions.items() if max(charges) > 0}
    groups, banned = [], set(rule.exclude)
    for anion in sorted(set(anions or [e for e in ions if min(ions[e]) < 0]) - banned):
        fixed = (*sorted(set(rule.include) - {anion}), anion)
        if cations.issuperset(fixed[:-1]) and len(fixed) <= size:
            pool = tuple(sorted(cations - banned - set(fixed)))
            groups.append(Systems(fixed, pool, size - len(fixed), anion))
    return groups


def system_space(elements: Symbols, rule: Rule, subsystems: bool) -> Space:
    """Return the compositions of all these elements or, with `subsystems`, of any two or more.

    The rule's ions replace the common charges of the elements that they name.
    """
    system = tuple(element for element in _numbers(elements) if element not in rule.exclude)
    name = "-".join(SYMBOLS[element] for element in system)
    if not 2 <= len(system) <= MAX_ELEMENTS:
        raise InputError(f"give 2 to {MAX_ELEMENTS} different elements, not {len(system)}.")
    if outside := set(rule.include) - set(system):
        raise InputError(f"no candidate in {name} can include {_names(outside)}.")
    table = shipped_ions("common") | ({} if rule.ions is None else as_ions(rule.ions))
    if rule.ions == "paper":
        table = shipped_ions("paper")
    if (charge_rule := rule.charge_rule) is None:
        charge_rule = rule.ions is not None or bool((ANION_FORMERS | NOBLE_GASES) & set(system))
    if charge_rule and (inert := [element for element in system if element not in table]):
        raise InputError(
            f"{name} has no charge-neutral candidate: no charge is listed for {_names(inert)}."
            " Give ions, or drop the charge rule (--no-charge-rule)."
        )
    fixed = rule.include if subsystems else system
    pool = tuple(element for element in system if element not in fixed)
    groups = [Systems(fixed, pool, n) for n in range(len(pool) + 1) if len(fixed) + n > 1]
    largest = rule.largest_amount(len(system) - charge_rule)
    table = {element: table.get(element, ()) for element in system}
    space = Space(name, tuple(groups), table, largest, charge_rule, mixed_valence=True)
    if next(space.batches(), None) is None:
        listed = ", ".join(show_ions(element, table[element]) for element in system)
        raise InputError(
            f"{name} has no charge-neutral candidate with amounts up to {largest}: its ions are"
            f" {listed}. Give other ions, or drop the charge rule (--no-charge-rule)."
        )
    return space


def _numbers(symbols: Symbols) -> System:
    numbers = tuple(element_numbers(symbols))
    if max(numbers, default=0) > LAST_ELEMENT:
        raise InputError(missing_properties(SYMBOLS[number] for number in numbers))
    return numbers


def _names(numbers: Iterable[int]) -> str:
    return " and ".join(SYMBOLS[number] for number in sorted(numbers))
