"""The database file: one Parquet table with a row for each entry.

Compositions are stored as numbers, so a file reads the same whatever later parsers make of its
formulas. Entries of one composition are adjacent, and compositions with an experimental entry
come first: every "experimental wins a tie" rests on that order.
"""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.identity import composition_keys, distinct
from elemap.runtime.atomic import atomic_path
from elemap.runtime.errors import InputError

FORMAT_VERSION = 1
METADATA_KEY = b"elemap.database"
STATUSES = ("experimental", "computed")
# Every database has these columns. Any others are the user's, kept as they came.
COLUMNS = {
    "formula": pa.string(),
    "status": pa.string(),
    "source": pa.string(),
    "id": pa.string(),
    "space_group": pa.int16(),
    "e_above_hull": pa.float64(),
    "year": pa.int16(),
    "path": pa.string(),
    "note": pa.string(),
    "ordered": pa.bool_(),
    "lost_hydrogen": pa.bool_(),
}
DERIVED = ("entries", "ids")  # Not stored: a compound has them from its entries.
HIDDEN = ("_compound", "_elements", "_amounts")


def arrange(entries: pd.DataFrame, compositions: Compositions) -> pa.Table:
    """Return the table that stores `entries`, whose compositions are given in the same order."""
    if not entries["status"].isin(STATUSES).all():
        raise InputError(f"an entry's status must be {' or '.join(STATUSES)}.")
    entries = entries.reindex(
        columns=[*COLUMNS, *entries.columns.difference(list(COLUMNS), sort=False)]
    )
    # Amounts that are not whole numbers stand for partial occupancy.
    whole = (
        compositions.row_sums(np.abs(compositions.amounts - compositions.amounts.round())) < 1e-9
    )
    entries["ordered"] = whole & entries["ordered"].astype("boolean").fillna(True)
    entries["lost_hydrogen"] = entries["lost_hydrogen"].astype("boolean").fillna(False)

    columns = {str(name): _column(cells, COLUMNS.get(str(name))) for name, cells in entries.items()}
    best_first = np.lexsort((~entries["ordered"].to_numpy(bool), entries["status"] == "computed"))
    _, compound = distinct(composition_keys(compositions)[best_first])
    grouped = np.argsort(compound, kind="stable")
    offsets = pa.array(compositions.offsets, pa.int32())
    columns["_elements"] = pa.ListArray.from_arrays(offsets, compositions.elements)
    columns["_amounts"] = pa.ListArray.from_arrays(offsets, compositions.amounts)
    table = pa.table(columns).take(best_first[grouped])
    return table.append_column("_compound", pa.array(compound[grouped], pa.int32()))


def _column(cells: "pd.Series[str]", kind: pa.DataType | None) -> pa.Array:
    from elemap.files.serialise import arrow_column, as_text  # Only building needs them.

    if kind is None:
        return arrow_column(cells)
    if cells.isna().all():
        return pa.nulls(len(cells), kind)
    return (
        as_text(cells).cast(kind)
        if kind == pa.string()
        else pa.array(cells, kind, from_pandas=True)
    )


def compositions_in(table: pa.Table) -> Compositions:
    """Return the composition of each entry, without labels."""
    elements, amounts = (table[name].combine_chunks() for name in ("_elements", "_amounts"))
    return Compositions.from_arrays(
        elements.flatten().to_numpy(), amounts.flatten().to_numpy(), elements.offsets.to_numpy()
    )


def write(table: pa.Table, path: str | os.PathLike[str]) -> None:
    """Write `table` whole, or leave `path` as it was."""
    marked = table.replace_schema_metadata({METADATA_KEY: json.dumps({"format": FORMAT_VERSION})})
    with atomic_path(path) as scratch:
        pq.write_table(marked, scratch, compression="zstd", write_page_checksum=True)


def is_database(path: Path) -> bool:
    """Say whether `path` is a stored database, as opposed to a table or CIFs."""
    if not path.is_file():
        return False
    try:
        return METADATA_KEY in (pq.read_schema(path).metadata or {})
    except pa.ArrowInvalid:
        return False


def read(path: Path) -> pa.Table:
    """Return the stored table."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if not is_database(path):
        raise InputError(f"{path} is not an elemap database. Make one with `elemap db build`.")
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        version = json.loads(file.schema_arrow.metadata[METADATA_KEY])["format"]
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has database format {version}, and this elemap reads up to"
                f" {FORMAT_VERSION}. Upgrade elemap."
            )
        try:
            return file.read()
        except (pa.ArrowInvalid, OSError) as error:
            raise InputError(f"{path} is damaged ({error}). Build it again.") from error


def to_frame(table: pa.Table) -> pd.DataFrame:
    """Return `table` in pandas, where whole numbers stay whole beside missing values."""
    nullable = {
        kind: pd.UInt64Dtype() if kind == pa.uint64() else pd.Int64Dtype()
        for kind in table.schema.types
        if pa.types.is_integer(kind)
    } | {pa.int16(): pd.Int16Dtype()}
    frame: pd.DataFrame = table.to_pandas(types_mapper=nullable.get, ignore_metadata=True)
    return frame
