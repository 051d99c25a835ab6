"""Reads a table from a file as people save it, whatever its format."""

import os
import re
from pathlib import Path

import pandas as pd
import pyarrow as pa

from elemap.files.content import decode, read_content
from elemap.files.delimited import delimited_table
from elemap.files.layout import check_grid
from elemap.files.records import json_table
from elemap.files.table import Table
from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

__all__ = ["Table", "read_table"]
_CIF_LINES = ("data_", "_(cell|chem|atom)")


def read_table(
    path: str | os.PathLike[str], sheet: str | int | None = None, encoding: str | None = None
) -> Table:
    """Read CSV, TSV, plain lines, a workbook, Parquet or JSON, gzipped or not; `-` is stdin.

    Cells of text files stay text, and other formats keep their types. Empty cells are missing
    values. Blank rows and a title above the header are left out. `sheet` is a name, or a number
    from 1. Text that is not UTF-8, UTF-16 or Western Windows text needs its `encoding`.

    >>> _ = Path("samples.csv").write_text("Batch 7\\n\\nid;formula\\n007;NaCl\\n")
    >>> table = read_table("samples.csv")
    >>> table.frame.to_dict("records"), table.where(0)
    ([{'id': '007', 'formula': 'NaCl'}], 'samples.csv, line 4')
    """
    piped = os.fspath(path) == "-"
    name = "standard input" if piped else os.fspath(path)
    try:
        table = _read(None if piped else Path(path), name, sheet, encoding)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if table.title:
        notes.info("%s: skipped the title %r.", table.name, table.title[:80])
    if len(table.overfull):
        notes.info(
            "%s has more cells than the header (%d rows do); they are kept in extra columns.",
            table.where(table.overfull[0]),
            len(table.overfull),
        )
    return table


def _read(path: Path | None, name: str, sheet: str | int | None, encoding: str | None) -> Table:
    content = read_content(path)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from elemap.files.workbooks import workbook_table

        return workbook_table(content, name, sheet)
    if sheet is not None:
        raise InputError("it is not a workbook, so it has no sheets. Leave out --sheet.")
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if content.startswith(b"PAR1\x15") or suffix == ".parquet":
        return _parquet_table(content, name)
    text = decode(content, name, encoding)
    del content
    # A bracket alone does not mark JSON: [Co(NH3)6]Cl3 starts with one.
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*[\[{][\s\[{]*"', text[:1000]):
        return json_table(text, name)
    # Read as a table, a CIF's atom sites would pass for formulas.
    if all(re.search(rf"(^|[\r\n]) *{line}", text[: 2**16]) for line in _CIF_LINES):
        raise InputError("it is a CIF, not a table. Give it as a file whose name ends in .cif.")
    return delimited_table(text, name)


def _parquet_table(content: bytes, name: str) -> Table:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        check_grid(max(file.metadata.num_rows, 1), len(file.schema_arrow))
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"cannot open it as Parquet: {reason}") from None
    # Leave out pandas' row numbers, and the arrays that a database keeps for itself.
    private = [
        f.name for f in table.schema if f.name == "__index_level_0__" and f.type == pa.int64()
    ]
    if b"elemap.database" in (table.schema.metadata or {}):
        private += ["_compound", "_elements", "_amounts"]
    kept = [i for i, label in enumerate(table.column_names) if label not in private]
    return Table.of(arrow_frame(table.select(kept)), name)


def arrow_frame(table: pa.Table) -> pd.DataFrame:
    """Convert an Arrow table, without turning whole numbers into floats where some are missing."""
    nullable = {pa.bool_(): pd.BooleanDtype(), pa.uint64(): pd.UInt64Dtype()}

    def dtype(kind: pa.DataType) -> object:
        return nullable.get(kind, pd.Int64Dtype() if pa.types.is_integer(kind) else None)

    columns = {
        place: column.to_pandas(types_mapper=dtype if column.null_count else None)
        for place, column in enumerate(table.columns)
    }
    return pd.DataFrame(columns).set_axis(table.column_names, axis=1)
