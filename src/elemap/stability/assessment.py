"""A candidate on the hull of its competitors: its energy, its decomposition and the verdict."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from elemap.runtime.notebook import Shown
from elemap.stability.compounds import Compound
from elemap.stability.diagram import Diagram, diagram_of
from elemap.stability.hull import fractions_of, lowest_mixture
from elemap.stability.names import THRESHOLD
from elemap.stability.phases import Phase, likely_energies

if TYPE_CHECKING:
    from ase import Atoms

# In meV per atom. A candidate this far below known phases more likely fooled the model, unless it
# is listed as stable: MgO and CaSO4 do lie so far below all others.
TOO_LOW = -250.0
DIATOMIC = ("H", "N", "O", "F", "Cl", "Br", "I")
COLUMNS = [
    "formula",
    "prototype",
    "space_group",
    "mev_per_atom",
    "mev_per_cation",
    "decomposes_to",
    "verdict",
    "structures",
    "note",
]


class Assessment(Shown):
    """One candidate's result. Energies are negative below the hull of the other phases.

    `decomposition` gives the formula units of each phase that one of the candidate would make.
    `outcome` is stable, unstable, uncertain, or failed where there is no energy.
    """

    def __init__(
        self,
        formula: str,
        candidate: Phase,
        competitors: list[Phase],
        end_members: list[Compound],
        model: str,
        error: float,
    ) -> None:
        self.formula, self.model, self.error = formula, model, error
        self.candidate, self.competitors, self._end_members = candidate, competitors, end_members
        compound = candidate.compound
        points = fractions_of([compound, *(p.compound for p in competitors)], compound.numbers)
        energies = np.array([phase.energy for phase in competitors])
        floor = lowest_mixture(points[1:], energies, points[0])
        height = 1000 * (candidate.energy - floor.energy)
        self.mev_per_atom = height if math.isfinite(height) else math.nan
        self.mev_per_cation = self.mev_per_atom / compound.cation_share
        self._products = [p for p, share in zip(competitors, floor.shares, strict=True) if share]
        self.decomposition = {
            phase.formula: float(share * compound.atoms / phase.compound.atoms)
            for phase, share in zip(self._products, floor.shares[floor.shares > 0], strict=True)
        }
        likely = likely_energies(competitors, points[1:])
        lower = lowest_mixture(points[1:], likely, points[0])
        taking_part = (lower.shares > 0) & ~(likely >= energies)
        # The competitors whose structures were probably missed, and the energy with them.
        self.missed = [p.formula for p, part in zip(competitors, taking_part, strict=True) if part]
        self._highest = 1000 * (candidate.energy - lower.energy) / compound.cation_share
        self._listed = 1000 * candidate.listed.above_hull / compound.cation_share
        self._too_low = self.mev_per_atom <= TOO_LOW and not self._listed < THRESHOLD

    def _headline(self) -> str:
        return f"Assessment of {self.formula}: {self.mev_per_cation:.0f} meV/cation, {self.verdict}"

    def _main_table(self) -> pd.DataFrame:
        return tabulate([self])

    @property
    def atoms(self) -> "Atoms | None":
        """The lowest structure that was found."""
        return self.candidate.polymorphs[0].atoms if self.candidate.polymorphs else None

    @property
    def outcome(self) -> str:
        if math.isnan(self.mev_per_atom):
            return "failed"
        if self._highest + self.error < THRESHOLD and not self._too_low:
            return "stable"
        if self.mev_per_cation - self.error >= THRESHOLD and not self._listed < THRESHOLD:
            return "unstable"
        return "uncertain"

    @property
    def verdict(self) -> str:
        return f"{self.outcome} ({self.model})"

    @property
    def notes(self) -> list[str]:
        """What a reader should know before trusting the energy."""
        return list(self._notes())

    def _notes(self) -> Iterator[str]:
        if not self.candidate.polymorphs:
            yield "No structure of it could be relaxed."
        elif math.isnan(self.mev_per_atom):
            yield "Too few competitors could be relaxed to make a hull."
        elif self.missed:
            yield (
                f"The structure of {' and '.join(self.missed)} was probably missed, which makes it"
                f" look too stable: it may lie at {self._highest:.0f} meV/cation."
            )
        if self.mev_per_cation - self._listed > self.error:
            yield (
                f"The Materials Project lists it at {self._listed:.0f} meV/cation, so its own best"
                " structure may have been missed."
            )
        if self._too_low:
            yield "So far below the hull, a missing competitor or an error of the model is likely."
        for phase in (self.candidate, *self._products):
            if phase.polymorphs and phase.polymorphs[0].structure.relaxed.state != "converged":
                yield f"{phase.formula} reached the step limit, so it may lie lower."
        lost = sum((p.found.lost for p in (self.candidate, *self.competitors)), Counter[str]())
        for reason, count in lost.items():
            what = reason if reason == "collapsed" else f"failed ({reason})"
            yield f"{count} relaxation{'s' * (count > 1)} {what}."

    def diagram(self) -> Diagram:
        """Return the hull between the end members, or else between what it decomposes to."""
        by_compound = {phase.compound: phase for phase in self.competitors if phase.polymorphs}
        members = [by_compound[member] for member in self._end_members if member in by_compound]
        return diagram_of(self.candidate, list(by_compound.values()), members, self._products)


def tabulate(assessments: Iterable[Assessment]) -> pd.DataFrame:
    """Return a row for each assessment."""
    rows = []
    for each in assessments:
        best = each.candidate.polymorphs[0] if each.candidate.polymorphs else None
        products = (
            f"{units / 2:.3g} {name}2" if name in DIATOMIC else f"{units:.3g} {name}"
            for name, units in each.decomposition.items()
        )
        rows.append(
            (
                each.formula,
                best and best.prototype,
                best and best.space_group.symbol,
                round(each.mev_per_atom, 1) + 0.0,
                round(each.mev_per_cation, 1) + 0.0,
                " + ".join(product.removeprefix("1 ") for product in products) or None,
                each.verdict,
                each.candidate.found.tried,
                " ".join(each.notes) or None,
            )
        )
    return pd.DataFrame(rows, columns=COLUMNS)
