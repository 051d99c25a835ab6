"""The batch of compositions that every calculation takes: a few flat arrays."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeAlias, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from elemap.chemistry.columns import read_column
from elemap.chemistry.composition import Composition
from elemap.chemistry.elements import CODES, SYMBOLS
from elemap.chemistry.formula.options import DEFAULTS, FormulaOptions, OptionChanges
from elemap.chemistry.labels import print_column
from elemap.runtime.notebook import Shown

if TYPE_CHECKING:
    import pandas as pd

CompositionsLike: TypeAlias = "Compositions | Iterable[Any]"
SHOWN_ROWS = 10


class Compositions(Shown):
    """Many compositions, held as flat arrays.

    Row `r` is `elements[offsets[r]:offsets[r + 1]]` (atomic numbers, each once, in the order
    written) with the same slice of `amounts` (positive, as written). No row is empty. `labels`
    holds each row's text, where the batch came from text.

    >>> import elemap as em
    >>> batch = em.Compositions(["NaCl", {"Fe": 2, "O": 3}])
    >>> batch.fractions.tolist()
    [0.5, 0.5, 0.4, 0.6]
    """

    elements: NDArray[np.uint8]
    amounts: NDArray[np.float64]
    offsets: NDArray[np.int64]
    labels: NDArray[np.object_] | None

    def __init__(
        self,
        items: Any,
        variables: Mapping[str, Any] | None = None,
        options: FormulaOptions = DEFAULTS,
        **changes: Unpack[OptionChanges],
    ) -> None:
        """Read formulas, mappings, or pymatgen or ASE objects: one, an iterable or a column.

        The first that cannot be read raises `FormulaError`, naming its row (counted from 0). A
        variable has one number, or one for each row. Options are those of `parse`.
        """
        if isinstance(items, Compositions):
            self._hold(items.elements, items.amounts, items.offsets, items.labels)
            return
        options = replace(options, **changes) if changes else options
        column = read_column(items, variables, options, strict=True)
        self._hold(column.elements, column.amounts, offsets_of(column.sizes), column.labels)

    def _hold(
        self, elements: ArrayLike, amounts: ArrayLike, offsets: ArrayLike, labels: ArrayLike | None
    ) -> None:
        # Numba compiles again for every new layout or read-only flag, so allow it only one.
        self.elements = np.require(elements, np.uint8, ("C", "W"))
        self.amounts = np.require(amounts, np.float64, ("C", "W"))
        self.offsets = np.require(offsets, np.int64, ("C", "W"))
        self.labels = None if labels is None else np.asarray(labels, dtype=object)

    @classmethod
    def from_arrays(
        cls,
        elements: ArrayLike,
        amounts: ArrayLike,
        offsets: ArrayLike,
        labels: ArrayLike | None = None,
    ) -> Self:
        """Wrap arrays that already keep the class's rules."""
        batch = cls.__new__(cls)
        batch._hold(elements, amounts, offsets, labels)
        return batch

    @classmethod
    def from_padded(cls, elements: ArrayLike, amounts: NDArray[Any]) -> Self:
        """Make a batch from a table of amounts, in which 0 is absence.

        `elements` is a table of the same shape, or one row for all. None repeats within a row.
        """
        present = amounts > 0
        codes = np.broadcast_to(elements, amounts.shape)
        return cls.from_arrays(codes[present], amounts[present], offsets_of(present.sum(axis=1)))

    @classmethod
    def concatenate(cls, batches: Sequence["Compositions"]) -> Self:
        """Join one or more batches, keeping their labels if all have them."""
        labels = [batch.labels for batch in batches if batch.labels is not None]
        return cls.from_arrays(
            np.concatenate([batch.elements for batch in batches]),
            np.concatenate([batch.amounts for batch in batches]),
            offsets_of(np.concatenate([batch.sizes for batch in batches])),
            np.concatenate(labels) if len(labels) == len(batches) else None,
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, rows: int | np.integer[Any]) -> Composition: ...
    @overload
    def __getitem__(self, rows: slice | Sequence[int] | NDArray[Any]) -> "Compositions": ...
    def __getitem__(self, rows: Any) -> "Composition | Compositions":
        starts, stops = self.offsets[:-1][rows], self.offsets[1:][rows]
        if np.ndim(starts) == 0:
            symbols = [SYMBOLS[code] for code in self.elements[starts:stops].tolist()]
            amounts = self.amounts[starts:stops].tolist()
            return Composition.unchecked(dict(zip(symbols, amounts, strict=True)))
        items, offsets = ranges(starts, stops)
        labels = None if self.labels is None else self.labels[rows]
        return Compositions.from_arrays(self.elements[items], self.amounts[items], offsets, labels)

    def __iter__(self) -> Iterator[Composition]:
        return (self[row] for row in range(len(self)))

    def _headline(self) -> str:
        shown = ", ".join([*self[:4].formulas, *["..."] * (len(self) > 4)])
        return f"{len(self):,} Compositions: {shown}"

    def _main_table(self) -> "pd.DataFrame":
        import pandas as pd

        head = self[:SHOWN_ROWS]
        return pd.DataFrame(list(map(dict, head)), pd.Index(head.formulas, name="formula"))

    @property
    def formulas(self) -> NDArray[np.object_]:
        """Each row's text: as given, or else printed from its amounts."""
        if self.labels is None:
            return print_column(self.sizes, self.elements, self.amounts)
        return self.labels

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """The number of elements in each row."""
        return np.diff(self.offsets)

    @cached_property
    def fractions(self) -> NDArray[np.float64]:
        """Atomic fractions, laid out as `amounts`."""
        totals: NDArray[np.float64] = np.repeat(self.row_sums(self.amounts), self.sizes)
        return self.amounts / totals

    def row_sums(self, values: NDArray[Any]) -> NDArray[Any]:
        """Add up, within each row, `values` that are laid out as `amounts`."""
        sums: NDArray[Any] = np.add.reduceat(values, self.offsets[:-1])
        return sums

    def count(self, numbers: Iterable[int]) -> NDArray[np.int64]:
        """Return how many of the elements with these atomic numbers each row holds."""
        wanted = np.zeros(CODES, np.int64)
        wanted[list(numbers)] = 1
        return self.row_sums(wanted[self.elements])

    def dense(self) -> NDArray[np.float64]:
        """Return the fractions as a table with a column for each atomic number."""
        table = np.zeros((len(self), CODES))
        table[np.repeat(np.arange(len(self)), self.sizes), self.elements] = self.fractions
        return table


def as_batch(items: CompositionsLike) -> Compositions:
    """Return `items` as a batch. A single formula becomes a batch of one."""
    return items if isinstance(items, Compositions) else Compositions(items)


def offsets_of(sizes: ArrayLike) -> NDArray[np.int64]:
    """Return where each of consecutive runs of these sizes starts, and where the last ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def ranges(
    starts: NDArray[np.int64], stops: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return all of `range(start, stop)` for each pair, joined, and the offsets of each range."""
    sizes = stops - starts
    offsets = offsets_of(sizes)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes), offsets
