"""Writes that either finish or leave the old file as it was."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from elemap.runtime.errors import InputError


def check_writable(path: Path) -> None:
    """Refuse a destination that cannot be written, before any long work is spent on it."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder. Give a file name.")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {path.parent} does not exist.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied.")


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` if the block succeeds."""
    check_writable(Path(path))
    target = Path(path).resolve()  # Writes through a symbolic link and keeps the link.
    scratch = target.with_name(f".partial-{os.urandom(6).hex()}{''.join(target.suffixes[-2:])}")
    try:
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
