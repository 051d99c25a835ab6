"""Finds a compound's lowest structure, in stages that drop the poor ones early.

Each stage takes twice as many new starts as the one before, likeliest first. The lowest energy so
far sets a bar, and a start is relaxed for only as long as it may still come down to that.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from elemap.stability.cells import Cell
from elemap.stability.compounds import Compound
from elemap.stability.models import Model
from elemap.stability.names import MAX_ATOMS
from elemap.stability.relaxation import Relaxed, relax
from elemap.stability.structures.entries import Start
from elemap.stability.structures.generation import COMMON_GROUPS, generate
from elemap.stability.structures.library import Library
from elemap.stability.symmetry import primitive
from elemap.stability.tasks import Runner, Task

GENERATED = "generated"
STEP_LIMIT = 150
FIRST_STAGE = 4  # Starts, which have no bar.


class Recipe(NamedTuple):
    # Of the bar above the lowest energy, in eV per atom. It allows for a start that lingers near a
    # saddle point, where small forces hide how far it will fall.
    margin: float = 0.04
    steps: int = STEP_LIMIT
    batches: int = 8  # Of generated cells, where there is no prototype.
    shaken: int = 2  # How many of the best are relaxed again without symmetry.


STAGED, FULL = Recipe(), Recipe(margin=math.inf)
# For each so many prototypes, one batch fewer is generated.
PROTOTYPES_PER_BATCH = 40
KEPT = 5  # Structures of each compound.


class Structure(NamedTuple):
    prototype: str
    own: bool
    relaxed: Relaxed


@dataclass
class Found:
    """A compound's distinct structures, lowest first, and an account of the search."""

    structures: list[Structure] = field(default_factory=list)
    tried: int = 0
    lost: Counter[str] = field(default_factory=Counter)  # Relaxations, by what went wrong.

    def stored(self) -> dict[str, Any]:
        structures = [[s.prototype, s.own, _stored(s.relaxed)] for s in self.structures]
        error = any(why != "collapsed" for why in self.lost)
        return vars(self) | {"structures": structures, "error": error}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "Found":
        structures = [Structure(name, own, _restored(r)) for name, own, r in stored["structures"]]
        return cls(structures, stored["tried"], Counter(stored["lost"]))


class Wanted(NamedTuple):
    """A compound to search for.

    `groups` are space groups that its ground state is listed with. If the library has such a
    structure of it, only its own and prototypes in the other groups are tried.
    With `borrowed_only`, its own structures are left out.
    """

    compound: Compound
    groups: tuple[int, ...] = ()
    borrowed_only: bool = False


@dataclass
class Search:
    """`screen` goes through the stages. If `model` is another, it then relaxes the best few."""

    library: Library
    screen: Model
    model: Model
    runner: Runner
    recipe: Recipe = STAGED
    refined: int = 2

    def find(self, wanted: Sequence[Wanted]) -> list[Found]:
        """Search for all together, so that each stage has enough tasks for every core."""
        method = self.screen.key, self.library.digest, self.recipe
        keys = [self.screen.key and ["search", method, each] for each in wanted]
        kept = [self.runner.recall(key) for key in keys]
        found = [Found() if stored is None else Found.restored(stored) for stored in kept]
        left = [place for place, stored in enumerate(kept) if stored is None]
        self._screen([wanted[place] for place in left], [found[place] for place in left])
        for place in left:
            self.runner.keep(keys[place], found[place].stored())
        if self.model is not self.screen:
            best = [
                [Start(s.prototype, primitive(s.relaxed.cell), s.own) for s in each.structures]
                for each in found
            ]
            found = [replace(each, structures=[]) for each in found]
            best = [starts[: self.refined] for starts in best]
            self._add(found, best, self.model, self.recipe.steps, self.model.name)
        return found

    def starts(self, wanted: Sequence[Wanted]) -> list[list[Start]]:
        """Return each compound's own, borrowed and generated structures."""
        starts: list[list[Start]] = []
        tasks, places = [], []
        for compound, groups, borrowed_only in wanted:
            own = [] if borrowed_only else self.library.own(compound)
            starts.append([Start(p.name, p.cell, own=True) for p in own])
            if compound.atoms > MAX_ATOMS:
                continue
            if any(p.group in groups for p in own):
                if others := set(groups) - {p.group for p in own}:
                    starts[-1] += self.library.substituted(compound, others)
                continue
            starts[-1] += self.library.substituted(compound)
            for seed in range(self.recipe.batches - len(starts[-1]) // PROTOTYPES_PER_BATCH):
                arguments = compound, groups if groups and seed % 2 == 0 else COMMON_GROUPS, seed
                tasks.append(Task([GENERATED, arguments], _generate, arguments))
                places.append(len(starts) - 1)
        for place, cells in zip(places, self.runner.run(tasks, "generating"), strict=True):
            starts[place] += [Start(GENERATED, Cell.of(*cell)) for cell in cells]
        return starts

    def _screen(self, wanted: list[Wanted], found: list[Found]) -> None:
        left, recipe = self.starts(wanted), self.recipe
        for each, starts in zip(found, left, strict=True):
            each.tried = len(starts)
        stage = 0
        while any(left):
            size, stage = FIRST_STAGE * 2**stage, stage + 1
            now, left = [starts[:size] for starts in left], [starts[size:] for starts in left]
            self._add(found, now, self.screen, recipe.steps, f"stage {stage}", recipe.margin)
        # Symmetry can hold a cell on a saddle point.
        shaken = [
            [
                Start(s.prototype, _shaken(s.relaxed.cell), s.own)
                for s in each.structures[: recipe.shaken]
                if len(s.relaxed.cell.numbers) <= MAX_ATOMS
            ]
            for each in found
        ]
        self._add(found, shaken, self.screen, recipe.steps // 2, "shaking")

    def _add(
        self,
        found: list[Found],
        starts: list[list[Start]],
        model: Model,
        steps: int,
        title: str,
        margin: float = math.inf,
    ) -> None:
        """Relax each compound's starts, and keep the lowest of its old and new structures."""
        tasks = []
        for each, own_starts in zip(found, starts, strict=True):
            bar = margin + min((s.relaxed.energy for s in each.structures), default=math.inf)
            for cell in (start.cell.listed() for start in own_starts):
                key = model.key and ["relax", model.key, steps, bar, cell]
                tasks.append(Task(key, _relax, (cell, model, steps, bar)))
        results = map(_restored, self.runner.run(tasks, title, here=not model.portable))
        for each, own_starts in zip(found, starts, strict=True):
            for start, relaxed in zip(own_starts, results, strict=False):
                if math.isfinite(relaxed.energy):
                    each.structures.append(Structure(start.prototype, start.own, relaxed))
                elif relaxed.state != "dropped":
                    each.lost[relaxed.reason or relaxed.state] += 1
            each.structures = _distinct(each.structures)[:KEPT]


def _distinct(structures: list[Structure]) -> list[Structure]:
    """Of structures that relaxed to the same, keep the first: own before borrowed and shaken."""
    kept: list[tuple[float, float, Structure]] = []
    for structure in structures:
        energy, volume = structure.relaxed.energy, structure.relaxed.cell.volume
        if not any(
            abs(energy - other) < 3e-4 and abs(volume / size - 1) < 0.01 for other, size, _ in kept
        ):
            kept.append((energy, volume, structure))
    return [structure for *_, structure in sorted(kept, key=lambda row: row[0])]


def _shaken(cell: Cell) -> Cell:
    chance = np.random.default_rng(0)
    lattice = cell.lattice @ (np.eye(3) + chance.normal(0, 0.015, (3, 3)))
    moves = chance.normal(0, 0.08, cell.positions.shape) @ np.linalg.inv(lattice)
    return primitive(Cell(lattice, cell.positions + moves, cell.numbers))


def _generate(compound: Compound, groups: tuple[int, ...], seed: int) -> list[Any]:
    return [cell.listed() for cell in generate(compound, groups, seed)]


def _relax(listed: list[Any], model: Model, steps: int, bar: float) -> dict[str, Any]:
    cell = Cell.of(*listed)
    try:
        return _stored(relax(cell, model.surface_of, steps, bar))
    except Exception as error:  # A calculator may raise anything, and one cell must not end a run.
        reason = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        return _stored(Relaxed(cell, np.inf, "failed", 0, reason=reason))


def _stored(relaxed: Relaxed) -> dict[str, Any]:
    return relaxed._asdict() | {"cell": relaxed.cell.listed(), "error": relaxed.state == "failed"}


def _restored(stored: dict[str, Any]) -> Relaxed:
    return Relaxed(Cell.of(*stored["cell"]), *(stored[name] for name in Relaxed._fields[1:]))
