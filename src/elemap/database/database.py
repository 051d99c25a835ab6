"""A collection of known compounds, and the questions that it answers."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from elemap.chemistry.compositions import (
    Compositions,
    CompositionsLike,
    as_batch,
    offsets_of,
    ranges,
)
from elemap.chemistry.elements import NUMBERS, element_numbers
from elemap.chemistry.identity import Keys, composition_keys, locate
from elemap.database import storage
from elemap.database.searcher import Searcher
from elemap.metric.base import Neighbors
from elemap.metric.catalog import DEFAULT_METRIC, MetricLike, as_metric
from elemap.runtime.errors import InputError
from elemap.runtime.folders import DATA
from elemap.runtime.notebook import Shown

if TYPE_CHECKING:
    from elemap.database.neighborhood import Neighborhood
    from elemap.database.refined import RefinedForms

BUNDLED = "the bundled database"
Ints = NDArray[np.int64]
PathLike = str | os.PathLike[str]
Symbols = str | Iterable[str]
SEARCH_COLUMNS = [
    "formula",
    "status",
    "source",
    "id",
    "space_group",
    "e_above_hull",
    "entries",
    "ids",
    "note",
]


class Database(Shown):
    """Known compounds. An *entry* is one report; a *compound* is all entries of one composition.

    A *row* is a compound's place in `compounds` and `compositions`. Those with an experimental
    entry come first. `skipped` says what could not be read when the database was built.

    >>> import elemap as em
    >>> em.Database.bundled().search("Fe2O3", k=1)[["formula", "distance", "status"]]
      formula  distance        status
    0   Fe2O3       0.0  experimental
    """

    def __init__(self, table: pa.Table, name: str, skipped: Sequence[str] = ()) -> None:
        self._table = table
        self.name = name
        self.skipped = tuple(skipped)
        self._offsets = offsets_of(np.bincount(table["_compound"].to_numpy()))
        self._searcher = lru_cache(maxsize=3)(lambda m: Searcher(self.compositions, m, name))
        self._holds = cache(self._find_element)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._table, self.name, self.skipped)

    @classmethod
    @cache
    def bundled(cls) -> Self:
        """Return the shipped database: experimental entries of COD, computed ones of the MP."""
        return cls(storage.read(DATA / "compounds.parquet"), BUNDLED)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Return the database that `save` or `elemap db build` wrote."""
        return cls(storage.read(Path(path)), str(path))

    @classmethod
    def open(cls, path: PathLike | None) -> Self:
        """Return a saved database, a table or CIFs as a database. None is the bundled one."""
        if path is None:
            return cls.bundled()
        return cls.load(path) if storage.is_database(Path(path)) else cls.from_files([path])

    @classmethod
    def from_files(
        cls, paths: PathLike | Iterable[PathLike], *, with_bundled: bool = False, **options: Any
    ) -> Self:
        """Return the entries of any mix of tables, CIFs, folders, zip archives and databases.

        `options` are those of `elemap.database.sources.read_source`.
        """
        from elemap.database.sources import read_source

        chosen = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        parts = [read_source(path, **options) for path in chosen]
        return cls.join(
            [*(cls(*part) for part in parts), *([cls.bundled()] if with_bundled else [])]
        )

    @classmethod
    def from_table(cls, table: Any, **options: Any) -> Self:
        """Return the entries of a DataFrame or a list of formulas, with `from_files`' options."""
        from elemap.database.sources import read_source

        return cls.join([cls(*read_source(table, **options))])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Return one database with all entries of `parts`. Earlier ones lead among equals."""
        name = " + ".join(part.name for part in parts)
        skipped = [reason for part in parts for reason in part.skipped]
        parts = [part for part in parts if len(part)]
        if not parts:
            cause = f": {skipped[0]}" if skipped else "."
            raise InputError(f"no compounds could be read from {name or 'no sources'}{cause}")
        if len(parts) == 1:
            return cls(parts[0]._table, name, skipped)
        entries = pd.concat([part._entries.astype(object) for part in parts], ignore_index=True)
        compositions = Compositions.concatenate([storage.compositions_in(p._table) for p in parts])
        return cls(storage.arrange(entries, compositions), name, skipped)

    def save(self, path: PathLike) -> None:
        """Write one Parquet file, whole or not at all."""
        storage.write(self._table, path)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def _headline(self) -> str:
        return f"Database of {len(self):,} compounds: {self.name}"

    def _main_table(self) -> pd.DataFrame:
        return self.summary()

    # Both hand out copies: every caller shares the bundled database, and some edit their tables.
    @property
    def entries(self) -> pd.DataFrame:
        """A row for each entry. The index is the row of its compound."""
        return self._entries.copy()

    @property
    def compounds(self) -> pd.DataFrame:
        """A row for each distinct composition, as `compounds_at` gives it."""
        return self._compounds.copy()

    @cached_property
    def _entries(self) -> pd.DataFrame:
        frame = storage.to_frame(self._table.drop_columns(list(storage.HIDDEN)))
        return frame.set_axis(pd.Index(self._table["_compound"].to_numpy(), name="row"))

    @cached_property
    def _compounds(self) -> pd.DataFrame:
        return self.compounds_at(np.arange(len(self)))

    def compounds_at(self, rows: Ints, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """Describe these rows by their leading entries. Row -1 gives missing values.

        `e_above_hull` and `year` are the least of any entry, `entries` counts them and `ids`
        lists them.
        """
        wanted, places = np.unique(rows[rows >= 0], return_inverse=True)
        items, offsets = ranges(self._offsets[wanted], self._offsets[wanted + 1])
        made = {}
        for name in self.columns if columns is None else columns:
            if name == "entries":
                made[name] = pa.array(np.diff(offsets))
            elif name == "ids":
                ids = self._table["id"].take(items).combine_chunks()
                kept = offsets_of(ids.is_valid().to_numpy(zero_copy_only=False))[offsets]
                made[name] = pc.binary_join(
                    pa.LargeListArray.from_arrays(kept, ids.drop_null()), "; "
                )
            elif name in ("e_above_hull", "year"):
                values = self._table[name].take(items).to_numpy().astype(float)
                least = np.fmin.reduceat(values, offsets[:-1])
                made[name] = pa.array(least, from_pandas=True).cast(storage.COLUMNS[name])
            else:
                made[name] = self._table[name].take(self._offsets[wanted])
        spread = np.zeros(len(rows), np.int64)
        spread[rows >= 0] = places
        return storage.to_frame(pa.table(made).take(pa.array(spread, mask=rows < 0)))

    @property
    def columns(self) -> list[str]:
        """The columns of `compounds`."""
        stored = [name for name in self._table.column_names if name not in storage.HIDDEN]
        return [*stored, *storage.DERIVED]

    @cached_property
    def compositions(self) -> Compositions:
        """The composition of each compound, without labels: its text is in `compounds`."""
        return storage.compositions_in(self._table)[self._offsets[:-1]]

    def _leading(self, column: Any) -> NDArray[Any]:
        values: NDArray[Any] = column.to_numpy()[self._offsets[:-1]]
        return values

    @cached_property
    def experimental_count(self) -> int:
        """How many compounds have an experimental entry. They are the first rows."""
        return int(self._leading(pc.equal(self._table["status"], "experimental")).sum())

    @cached_property
    def _keys(self) -> Keys:
        return composition_keys(self.compositions)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the compounds, their flags and ids, which names results cached from them."""
        ids = self._table["id"].take(self._offsets[:-1]).fill_null("").combine_chunks()
        joined = pc.binary_join(pa.ListArray.from_arrays([0, len(ids)], ids), "\n")[0].as_buffer()
        flags = [self._leading(self._table[name]) for name in ("ordered", "lost_hydrogen")]
        parts = (self.compositions.amounts, self._keys, *flags, np.int64(self.experimental_count))
        digest = hashlib.sha256(b"".join([joined, *(part.tobytes() for part in parts)]))
        return digest.hexdigest()[:24]

    def passes(
        self,
        *,
        include: Symbols = (),
        exclude: Symbols = (),
        elements: int | tuple[int, int] | None = None,
        experimental: bool = False,
    ) -> NDArray[np.bool_]:
        """Say of each row whether it holds all of `include` and none of `exclude`.

        `elements` is how many elements it must have, or the least and the most. `experimental`
        leaves out those that are only computed.
        """
        keep = np.zeros(len(self), bool)
        keep[: self.experimental_count if experimental else len(self)] = True
        for number in element_numbers(include):
            keep &= self._holds(number)
        for number in element_numbers(exclude):
            keep &= ~self._holds(number)
        if elements is not None:
            counts = np.ravel(elements)
            if counts.dtype.kind not in "iuf" or len(counts) not in (1, 2):
                raise InputError(f"elements is a count or (least, most), not {elements!r}.")
            least, most = counts[0], counts[-1]
            if least > most:
                raise InputError(f"the least number of elements, {least}, is above the most.")
            keep &= (self.compositions.sizes >= least) & (self.compositions.sizes <= most)
        return keep

    def _find_element(self, number: int) -> NDArray[np.bool_]:
        return self.compositions.count([number]) > 0

    def rows(self, **filters: Any) -> Ints:
        """Return the rows that pass the filters of `passes`."""
        return np.flatnonzero(self.passes(**filters))

    def reference_rows(self) -> Ints:
        """Return the rows to learn from: experimental, not both C and H, and no hydrogen lost."""
        organic = self.compositions.count([NUMBERS["C"], NUMBERS["H"]]) == 2
        unfit = organic | self._leading(self._table["lost_hydrogen"])
        return np.flatnonzero(~unfit[: self.experimental_count])

    def locate(self, compositions: CompositionsLike) -> Ints:
        """Return the row of each composition, or -1."""
        return locate(composition_keys(as_batch(compositions)), self._keys)

    def locate_refined(self, compositions: CompositionsLike) -> Ints:
        """Return the row of each composition or of a refined form of it, or -1.

        A refined form has the same elements and every fraction within 1%, relatively. An
        experimental row is preferred, and then the closest.
        """
        return self._refined_forms.locate(as_batch(compositions))

    @cached_property
    def _refined_forms(self) -> "RefinedForms":
        from elemap.database.refined import RefinedForms

        return RefinedForms(self.compositions, self.experimental_count)

    def nearest(
        self,
        queries: CompositionsLike,
        k: int = 5,
        *,
        rows: Ints | None = None,
        metric: MetricLike = DEFAULT_METRIC,
    ) -> Neighbors:
        """Return the `k` closest of `rows` (default: all) to each query, closest first.

        Distances are exact. Ties keep database order, so an experimental compound wins them.
        """
        chosen = np.zeros(len(self), bool)
        chosen[slice(None) if rows is None else rows] = True
        return self._searcher(as_metric(metric)).nearest(as_batch(queries), k, chosen)

    def search(
        self,
        queries: CompositionsLike,
        k: int = 5,
        *,
        metric: MetricLike = DEFAULT_METRIC,
        **filters: Any,
    ) -> pd.DataFrame:
        """Return the `k` closest compounds to each query, among those that `passes(**filters)`.

        >>> import elemap as em
        >>> found = em.Database.bundled().search("NaCl", k=1, include="K", elements=2)
        >>> found[["query", "formula", "distance"]]
          query formula  distance
        0  NaCl     KCl       0.5
        """
        batch = as_batch(queries)
        distances, rows = self.nearest(batch, k, rows=self.rows(**filters), metric=metric)
        frame = self.compounds_at(rows.ravel(), SEARCH_COLUMNS)
        frame.insert(0, "query", np.repeat(batch.formulas, rows.shape[1]))
        frame.insert(1, "rank", np.tile(np.arange(1, rows.shape[1] + 1), len(batch)))
        frame.insert(3, "distance", distances.ravel())
        return frame

    def neighborhood(
        self, query: Any, k: int = 5, *, metric: MetricLike = DEFAULT_METRIC, **filters: Any
    ) -> "Neighborhood":
        """Return one formula's `search` result laid out in a plane, for `plots.neighborhood`."""
        from elemap.database.neighborhood import neighborhood

        return neighborhood(self, query, k, as_metric(metric), self.rows(**filters))

    def summary(self) -> pd.DataFrame:
        """Count the entries and the compounds of each source and status."""
        groups = self._entries.reset_index(drop=True).assign(entries=self._entries.index)
        counts = groups.groupby(["source", "status"], sort=False, dropna=False)["entries"]
        return counts.agg(entries="size", compounds="nunique").reset_index()

    def match(self, table: Any, max_distance: float = 1.0, **options: Any) -> pd.DataFrame:
        """Return `table` with each row's closest compound beside it.

        `table` is a path, a DataFrame or a list of formulas. `options` are those of
        `elemap.database.matching.match`.

        >>> import elemap as em
        >>> em.Database.bundled().match(["O6Fe4", "Fe2O3?"])["match_kind"].tolist()
        ['exact', 'unreadable']
        """
        from elemap.database.matching import match

        return match(self, table, max_distance, **options)
