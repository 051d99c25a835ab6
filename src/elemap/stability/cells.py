"""A periodic cell as three plain arrays, and the neighbours of its atoms."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from elemap.runtime.jit import kernel

if TYPE_CHECKING:
    from ase import Atoms

Reals = NDArray[np.float64]
Ints = NDArray[np.int64]


class Cell(NamedTuple):
    """Lattice vectors as rows, in Å; fractional positions; atomic numbers. As spglib takes them."""

    lattice: Reals
    positions: Reals
    numbers: Ints

    @classmethod
    def of(cls, lattice: Any, positions: Any, numbers: Any) -> Self:
        return cls(
            np.array(lattice, float, order="C"),
            np.array(positions, float, order="C"),
            np.array(numbers, np.int64),
        )

    @property
    def volume(self) -> float:
        """In Å³ per atom."""
        return abs(float(np.linalg.det(self.lattice))) / len(self.numbers)

    def scaled(self, factor: float) -> "Cell":
        return self._replace(lattice=self.lattice * factor)

    def substituted(self, numbers: Mapping[int, int]) -> "Cell":
        return self._replace(numbers=np.array([numbers[old] for old in self.numbers.tolist()]))

    def listed(self) -> list[Any]:
        """Return what JSON can hold and `of` takes."""
        return [np.round(array, 8).tolist() for array in self]

    def atoms(self) -> "Atoms":
        from ase import Atoms

        return Atoms(self.numbers, scaled_positions=self.positions, cell=self.lattice, pbc=True)


class Pairs(NamedTuple):
    """Vectors from `first` to `second` atoms. `offsets` says where each centre's pairs start."""

    offsets: Ints
    first: Ints
    second: Ints
    vectors: Reals
    lengths: Reals


def neighbors(cell: Cell, cutoff: float, centres: Ints | None = None) -> Pairs:
    """Return each periodic image within `cutoff` of the `centres`, by default of every atom."""
    centres = np.arange(len(cell.numbers)) if centres is None else centres
    reach = cutoff * np.linalg.norm(np.linalg.inv(cell.lattice), axis=0)
    offsets = np.zeros(len(centres) + 1, np.int64)
    room = len(centres) * int(cutoff**3)
    while True:
        second, vectors = np.empty(room, np.int64), np.empty((room, 3))
        _find(cell.lattice, cell.positions, centres, cutoff, reach, offsets, second, vectors)
        if offsets[-1] <= room:
            break
        room = offsets[-1]
    second, vectors = second[: offsets[-1]], vectors[: offsets[-1]]
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return Pairs(offsets, np.repeat(centres, np.diff(offsets)), second, vectors, lengths)


@kernel
def _find(
    lattice: Reals,
    positions: Reals,
    centres: Ints,
    cutoff: float,
    reach: Reals,
    offsets: Ints,
    second: Ints,
    vectors: Reals,
) -> None:
    count = 0
    for place, i in enumerate(centres):
        for j in range(len(positions)):
            u = positions[j, 0] - positions[i, 0]
            v = positions[j, 1] - positions[i, 1]
            w = positions[j, 2] - positions[i, 2]
            for a in range(int(np.ceil(-reach[0] - u)), int(np.floor(reach[0] - u)) + 1):
                for b in range(int(np.ceil(-reach[1] - v)), int(np.floor(reach[1] - v)) + 1):
                    for c in range(int(np.ceil(-reach[2] - w)), int(np.floor(reach[2] - w)) + 1):
                        p, q, r = u + a, v + b, w + c
                        x = p * lattice[0, 0] + q * lattice[1, 0] + r * lattice[2, 0]
                        y = p * lattice[0, 1] + q * lattice[1, 1] + r * lattice[2, 1]
                        z = p * lattice[0, 2] + q * lattice[1, 2] + r * lattice[2, 2]
                        if x * x + y * y + z * z < cutoff * cutoff and (i != j or a or b or c):
                            if count < len(second):
                                second[count] = j
                                vectors[count, 0], vectors[count, 1], vectors[count, 2] = x, y, z
                            count += 1
        offsets[place + 1] = count
