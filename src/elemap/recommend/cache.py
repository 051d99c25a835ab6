"""Keeps models and unfinished rankings in the cache folder, as arrays that cannot hold code."""

import hashlib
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
_CHEMISTRY = ("charges", "descriptors", "ions", "properties", "stoichiometry")


def cache_path(kind: str, *settings: object) -> Path:
    """Return a file name that changes with `settings` and with the code and tables that score."""
    digest = hashlib.sha256(repr((code_version(), settings)).encode()).hexdigest()
    return cache_folder() / kind / f"{digest[:24]}.npz"


@cache
def code_version() -> str:
    """Return a digest of the code and the tables that scores depend on."""
    here = Path(__file__).parent
    files = [
        *sorted(here.glob("*.py")),
        *(here.parent / "chemistry" / f"{name}.py" for name in _CHEMISTRY),
        DATA / "element_properties.csv",
        DATA / "ions.csv",
    ]
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()


def load(path: Path) -> Arrays | None:
    """Return what `store` kept, or None if it is missing or damaged."""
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
        return True
    return False
