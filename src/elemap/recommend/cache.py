"""Keeps models and unfinished rankings in the cache folder, as arrays that cannot hold code."""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from elemap.runtime.atomic import atomic_path
from elemap.runtime.errors import InputError
from elemap.runtime.folders import DATA, cache_folder

Arrays = dict[str, NDArray[Any]]
KEPT_BYTES = 500_000_000  # Of each kind. Beyond it, those unused for longest are deleted.
_DIGITS = 24
# The code and tables that candidates and scores depend on.
_SOURCES = (
    "recommend/models/*.py",
    "recommend/questions.py",
    "recommend/ranking.py",
    "recommend/spaces.py",
    *(
        f"chemistry/{n}.py"
        for n in ("charges", "descriptors", "ions", "properties", "stoichiometry")
    ),
    "data/element_properties.csv",
    "data/ions.csv",
)


def cache_path(kind: str, *settings: object) -> Path:
    """Return a file name that changes with `settings` and with the code and tables that score."""
    digest = hashlib.sha256(repr((code_version(), settings)).encode()).hexdigest()
    return cache_folder() / kind / f"{digest[:_DIGITS]}.npz"


@cache
def code_version() -> str:
    """Return a digest of the code and the tables that scores depend on."""
    files = [file for pattern in _SOURCES for file in sorted(DATA.parent.glob(pattern))]
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()


def load(path: Path) -> Arrays | None:
    """Return what `store` kept, or None if it is missing or damaged."""
    with suppress(OSError):
        os.utime(path)  # Marks it as used.
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return dict(archive)
    except (OSError, ValueError, EOFError, BadZipFile):
        return None


def store(path: Path, arrays: Arrays) -> bool:
    """Keep `arrays` if the cache folder can be written, and say whether it could."""
    with suppress(OSError, InputError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as scratch:
            np.savez(scratch, allow_pickle=False, **arrays)
        _trim(path)
        return True
    return False


def _trim(newest: Path) -> None:
    """Delete the files beside `newest` that were used longest ago, down to `KEPT_BYTES`."""
    with suppress(OSError):  # Another process may be doing the same.
        # Only files named as `cache_path` names them: the user may have chosen a shared folder.
        ours = {path: path.stat() for path in newest.parent.glob("[0-9a-f]" * _DIGITS + ".npz")}
        total = 0
        for path in sorted(ours, key=lambda path: -ours[path].st_mtime):
            total += ours[path].st_size
            if total > KEPT_BYTES and path != newest:
                path.unlink()
