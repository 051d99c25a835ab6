"""`Stability`: from formulas to their energies above the convex hull."""

import math
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from elemap.chemistry.composition import Composition
from elemap.chemistry.compositions import Compositions, CompositionsLike, as_batch
from elemap.chemistry.elements import NUMBERS
from elemap.chemistry.stoichiometry import reduced
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes
from elemap.stability.names import CALCULATORS, ERROR, HULLS, MAX_ATOMS, MAX_ELEMENTS
from elemap.stability.requirements import require_extra

if TYPE_CHECKING:
    import pandas as pd

    from elemap.stability.assessment import Assessment
    from elemap.stability.compounds import Compound
    from elemap.stability.search import Search
    from elemap.stability.structures.library import Library


class Stability:
    """Checks whether compounds would be stable at 0 K. docs/stability.md has the method.

    `calculator` gives every energy of a hull: "sevennet", "espresso", what
    `elemap.stability.espresso.espresso` returns, an ASE calculator, or a function that makes one,
    which can run on all cores. Any but the first relaxes each compound's `refined` best structures
    after the potential has screened them, or with `screen=False` goes through the stages itself.
    An ASE calculator's results are kept on disk only under a `name`, which must change whenever
    its settings do. Within `error` meV per cation of the threshold, a verdict is uncertain.

    `structures` are paths, or ASE `Atoms`, to use beside the AFLOW prototypes. With `leave_out`,
    a candidate's own structures and listed energy are ignored, as in a test on known compounds.
    `hull="end-members"` allows only the phases between a candidate's end members.
    """

    def __init__(
        self,
        calculator: Any = "sevennet",
        *,
        structures: str | os.PathLike[str] | Iterable[Any] = (),
        hull: str = "full",
        leave_out: bool = False,
        screen: bool = True,
        refined: int = 2,
        name: str | None = None,
        error: float = ERROR,
        device: str = "auto",
        scheduler: str | None = None,
    ) -> None:
        require_extra()
        from elemap.stability.espresso import espresso
        from elemap.stability.models import Model, ase_model, potential
        from elemap.stability.search import KEPT

        if hull not in HULLS:
            raise InputError(f"the hull is {' or '.join(HULLS)}, not {hull!r}.")
        if refined not in range(1, KEPT + 1) or not error >= 0:
            raise InputError(f"refined must be from 1 to {KEPT}, and error at least 0.")
        if isinstance(calculator, str):
            if calculator not in CALCULATORS:
                raise InputError(f"the calculator is {' or '.join(CALCULATORS)}, or one of ASE.")
            calculator = espresso() if calculator == "espresso" else potential(device)
        self.model: Model = (
            calculator if isinstance(calculator, Model) else ase_model(calculator, name)
        )
        if scheduler and not self.model.portable:
            raise InputError("workers cannot share a calculator. Give a function that makes one.")
        screened = screen and not self.model.materials_project
        self._screen = potential(device) if screened else self.model
        single = isinstance(structures, str | os.PathLike) or hasattr(structures, "numbers")
        self._structures: list[Any] = [structures] if single else list(structures)  # type: ignore[arg-type]
        self.hull, self.leave_out, self.refined = hull, leave_out, refined
        self.error, self.scheduler = error, scheduler

    def __repr__(self) -> str:
        return f"<Stability: {self.model.name}, {self.hull} hull>"

    @cached_property
    def library(self) -> "Library":
        """The structures to start from. Its `skipped` says which files could not be read."""
        from elemap.stability.structures.library import Library
        from elemap.stability.structures.reading import given_structures, read_structures

        paths = [item for item in self._structures if isinstance(item, str | os.PathLike)]
        given = [item for item in self._structures if not isinstance(item, str | os.PathLike)]
        sources = [read_structures(Path(path)) for path in paths]
        return Library([*sources, given_structures(given)] if given else sources)

    def refusal(self, composition: Composition) -> str | None:
        """Return why this composition cannot be checked, if it cannot."""
        if not all(math.isclose(amount, round(amount)) for amount in composition.values()):
            whole = reduced(Compositions([composition]))[0]
            fits = sum(whole.values()) <= MAX_ATOMS
            return "its amounts are not whole, as with partial occupancy. Give an ordered cell" + (
                f", such as {whole}." if fits else f" of at most {MAX_ATOMS} atoms."
            )
        amounts = [round(amount) for amount in composition.values()]
        if (atoms := sum(amounts) // math.gcd(*amounts)) > MAX_ATOMS:
            return f"its smallest cell has {atoms:,} atoms, and the limit is {MAX_ATOMS}."
        if not 2 <= len(composition) <= MAX_ELEMENTS:
            return f"a hull needs a compound of 2 to {MAX_ELEMENTS} elements."
        for model in (self.model, self._screen):
            known = NUMBERS.values() if model.elements is None else model.elements
            if lacking := [symbol for symbol in composition if NUMBERS[symbol] not in known]:
                return f"{model.name} lacks {' and '.join(lacking)}."
        return None

    def check(self, formulas: CompositionsLike) -> "pd.DataFrame":
        """Return a row for each formula, with its energy above the hull and the verdict."""
        from elemap.stability.assessment import tabulate

        return tabulate(self.assess(formulas))

    def assess(self, formulas: CompositionsLike) -> "list[Assessment]":
        """Return each formula's result with its structures, for `plots.hull` and `export`."""
        from elemap.stability.compounds import compounds_of
        from elemap.stability.search import Search
        from elemap.stability.tasks import open_runner

        batch = as_batch(formulas)
        for formula, composition in zip(batch.formulas, batch, strict=True):
            if reason := self.refusal(composition):
                raise InputError(f"cannot check {formula}: {reason}")
        assessments: list[Assessment] = []
        with open_runner(self.scheduler) as runner:
            search = Search(self.library, self._screen, self.model, runner, refined=self.refined)
            for formula, compound in zip(batch.formulas, compounds_of(batch), strict=True):
                count = f" ({len(assessments) + 1} of {len(batch)})" * (len(batch) > 1)
                notes.info("Checking %s%s.", formula, count)
                assessments.append(self._assess(str(formula), compound, search))
        return assessments

    @staticmethod
    def export(assessments: "Iterable[Assessment]", folder: str | os.PathLike[str]) -> None:
        """Write the best structures and their competitors as CIFs and VASP inputs."""
        from elemap.stability.export import export

        export(assessments, folder)

    def _assess(self, formula: str, compound: "Compound", search: "Search") -> "Assessment":
        from elemap.stability.assessment import Assessment
        from elemap.stability.competitors import Listed, System
        from elemap.stability.corrections import corrections
        from elemap.stability.phases import Phase
        from elemap.stability.search import Wanted

        system = System(compound, self.hull == "end-members")
        listed = system.listed | {compound: Listed() if self.leave_out else system.own}
        phases: dict[Compound, Phase] = {}
        wanted = [Wanted(compound, (), self.leave_out)]
        # A competitor that yields no structure makes way for the phases behind it.
        while True:
            empty = [other for other, phase in phases.items() if not phase.polymorphs]
            rivals = [other for other in system.competitors(empty) if other not in phases]
            wanted += [Wanted(other, listed[other].groups) for other in rivals]
            if not wanted or compound in empty:
                break
            for (other, *_), found in zip(wanted, search.find(wanted), strict=True):
                cells = [structure.relaxed.cell for structure in found.structures]
                added = [0.0] * len(cells)
                if self.model.materials_project:
                    added = corrections(other, cells, search.runner)
                phases[other] = Phase(other, listed[other], found, added)
            wanted = []
        candidate, *competitors = phases.values()
        members = system.end_members
        return Assessment(formula, candidate, competitors, members, self.model.name, self.error)
