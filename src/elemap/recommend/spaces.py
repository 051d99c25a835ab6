"""Spaces of candidates: chemical systems, each with the amounts that a rule allows in it.

A space is never held whole. It yields chunks of systems, which become candidates where they
are scored.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, islice
from math import comb

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.identity import composition_keys, distinct, locate, system_keys
from elemap.chemistry.ions import ANION_FORMERS, Ions, coprime_amounts, neutral_amounts
from elemap.chemistry.properties import electronegativity_ranks

System = tuple[int, ...]  # Atomic numbers.
BATCH_ROWS = 32_768
CHUNK_ROWS = 200_000


@dataclass(frozen=True)
class Systems:
    """The systems of all of `fixed` and any `choose` of `pool`.

    With an `anion`, that element of `fixed` is the only one, and the others are cations.
    """

    fixed: System
    pool: System
    choose: int
    anion: int | None = None

    @property
    def size(self) -> int:
        return len(self.fixed) + self.choose

    def __len__(self) -> int:
        return comb(len(self.pool), self.choose)

    def holds(self, system: System) -> bool:
        rest = set(system) - set(self.fixed)
        return len(system) == self.size and len(rest) == self.choose and rest <= set(self.pool)


@dataclass(frozen=True)
class Chunk:
    systems: tuple[System, ...]
    anion: int | None


@dataclass(frozen=True)
class Space:
    """Groups of systems, and the rule for their amounts.

    `charge_rule` None applies the rule to the systems that hold an anion former.
    """

    name: str
    groups: tuple[Systems, ...]
    ions: Ions
    max_amount: int = 15
    charge_rule: bool | None = True
    mixed_valence: bool = False

    def _systems_per_chunk(self, group: Systems) -> int:
        """Aim at `CHUNK_ROWS`. Neutrality leaves about one set of amounts in a hundred."""
        share = 1 if not self.charge_rule else 0.1 if self.mixed_valence else 0.01
        return max(1, int(CHUNK_ROWS / max(share * self.max_amount**group.size, 50)))

    def chunk_count(self) -> int:
        return sum(-(-len(group) // self._systems_per_chunk(group)) for group in self.groups)

    def chunks(self) -> Iterator[Chunk]:
        for group in self.groups:
            systems = (rest + group.fixed for rest in combinations(group.pool, group.choose))
            while part := tuple(islice(systems, self._systems_per_chunk(group))):
                yield Chunk(part, group.anion)

    def amounts(self, system: System, anion: int | None) -> tuple[System, NDArray[np.int16]]:
        """Return the elements of `system`, anions last, and their allowed amounts."""
        if anion is not None:
            # Systems with the same charges share one cached table, whatever their order.
            charged = sorted(
                (tuple(q for q in self.ions[e] if q > 0), e) for e in system if e != anion
            )
            charged.append((tuple(q for q in self.ions[anion] if q < 0), anion))
            charges, system = zip(*charged, strict=True)
        elif self.charge_rule or (self.charge_rule is None and ANION_FORMERS & set(system)):
            ranks = electronegativity_ranks()
            # An element that can only be a cation never closes the list, as Au would in CsAuTe.
            system = tuple(
                sorted(system, key=lambda e: (min(self.ions.get(e, (0,))) < 0, ranks[e]))
            )
            charges = tuple(self.ions.get(element, ()) for element in system)
        else:
            return system, coprime_amounts(len(system), self.max_amount)
        return system, neutral_amounts(charges, self.max_amount, self.mixed_valence)

    def candidates(self, chunk: Chunk) -> Iterator[Compositions]:
        """Yield the candidates of `chunk`, in batches of bounded size."""
        systems, tables, rows = [], [], 0
        for position, members in enumerate(chunk.systems, 1):
            system, table = self.amounts(members, chunk.anion)
            systems.append(system)
            tables.append(table)
            rows += len(table)
            if rows >= BATCH_ROWS or position == len(chunk.systems):
                elements = np.repeat(np.array(systems, np.uint8), [len(t) for t in tables], axis=0)
                amounts = np.concatenate(tables)
                for start in range(0, rows, 2 * BATCH_ROWS):
                    part = slice(start, start + 2 * BATCH_ROWS)
                    offsets = np.arange(len(amounts[part]) + 1) * len(system)
                    yield Compositions.from_arrays(
                        elements[part].ravel(), amounts[part].ravel(), offsets
                    )
                systems, tables, rows = [], [], 0

    def batches(self, chunks: Iterable[Chunk] | None = None) -> Iterator[Compositions]:
        for chunk in self.chunks() if chunks is None else chunks:
            yield from self.candidates(chunk)

    def members(self, batch: Compositions) -> NDArray[np.bool_]:
        """Return which rows of `batch` are candidates."""
        first, _ = distinct(system_keys(batch))
        systems = [tuple(row.tolist()) for row in np.split(batch.elements, batch.offsets[1:-1])]
        keys, found = composition_keys(batch), np.zeros(len(batch), bool)
        chunks = [
            Chunk(tuple(systems[row] for row in first if group.holds(systems[row])), group.anion)
            for group in self.groups
        ]
        for candidates in self.batches(chunks):
            found |= locate(keys, composition_keys(candidates)) >= 0
        return found
