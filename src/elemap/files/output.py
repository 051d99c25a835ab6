"""Writes tables to files and to standard output. Text never becomes a spreadsheet formula."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from elemap.files.display import aligned_text
from elemap.files.serialise import arrow_table, delimited_text, json_text
from elemap.runtime.atomic import atomic_path, check_writable
from elemap.runtime.errors import InputError

_TEXT: dict[str, Callable[[pd.DataFrame], Iterator[bytes]]] = {
    "csv": partial(delimited_text, separator=","),
    "tsv": partial(delimited_text, separator="\t"),
    "json": json_text,
}
FILE_FORMATS = ("csv", "tsv", "xlsx", "parquet", "json")
PRINT_FORMATS = ("table", "csv", "json")


def check_table_path(path: str | os.PathLike[str]) -> None:
    """Refuse a destination that `write_table` would refuse, before any long work."""
    if _format_of(path) not in FILE_FORMATS:
        endings = ", ".join(f".{ending}" for ending in FILE_FORMATS)
        raise InputError(f"cannot write {os.fspath(path)}: end its name in one of {endings}.")
    check_writable(Path(path))


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write the columns of `frame` in the format that the extension names, all or nothing.

    >>> write_table(pd.DataFrame({"formula": ["NaCl"], "note": ["=1+1"]}), "out.csv")
    >>> Path("out.csv").read_text().splitlines()
    ['formula,note', "NaCl,'=1+1"]
    """
    check_table_path(path)
    kind = _format_of(path)
    try:
        with atomic_path(path) as scratch:
            if kind == "xlsx":
                from elemap.files.xlsx import write_xlsx

                write_xlsx(frame, scratch)
            elif kind == "parquet":
                _write_parquet(frame, scratch)
            else:
                with scratch.open("wb") as file:
                    file.writelines(_TEXT[kind](frame))
    except InputError as error:
        raise InputError(f"cannot write {os.fspath(path)}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(path)}: {error.strerror or error}.") from None


def print_table(
    frame: pd.DataFrame, format: str = "table", optional: Sequence[str | int] = ()
) -> None:
    """Print `frame` aligned for people (`table`), or in full and in UTF-8 as `csv` or `json`.

    The table for people is fitted to the terminal, or to `COLUMNS`; for that it may leave out
    `optional` columns (names or places), in the order given. In a pipe, each row is one line.

    >>> print_table(pd.DataFrame({"formula": ["NaCl", "Li2O"], "distance": [0.5, 12.34567]}))
    formula  distance
    NaCl        0.500
    Li2O       12.346
    """
    if format not in PRINT_FORMATS:
        raise InputError(f"unknown format {format!r}. Choose from {', '.join(PRINT_FORMATS)}.")
    binary = getattr(sys.stdout, "buffer", None)
    if format == "table":
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        fitted = sys.stdout.isatty() or "COLUMNS" in os.environ
        width = shutil.get_terminal_size().columns if fitted else None
        for text in aligned_text(frame, width, optional):
            sys.stdout.write(text.encode(encoding, "replace").decode(encoding))
    elif binary is None:
        sys.stdout.writelines(piece.decode() for piece in _TEXT[format](frame))
    else:
        sys.stdout.flush()
        binary.writelines(_TEXT[format](frame))
    sys.stdout.flush()


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    import pyarrow.parquet as pq

    table = arrow_table(frame)
    # Looking for repeats among measured values takes most of the time, and makes the file larger.
    repeating = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
    pq.write_table(table, path, use_dictionary=repeating)


def _format_of(path: str | os.PathLike[str]) -> str:
    return Path(path).suffix.lower().removeprefix(".")
