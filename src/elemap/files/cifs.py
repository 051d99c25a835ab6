"""Reads the compositions in CIF files, folders of them and zip archives."""

import json
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

import gemmi
import pandas as pd

from elemap.chemistry.compositions import Compositions
from elemap.files.blocks import Structure, read_block, structural_blocks
from elemap.files.content import check_size, read_content, unpack
from elemap.files.sites import Sites
from elemap.runtime.errors import InputError
from elemap.runtime.notebook import Shown
from elemap.runtime.progress import notes, progress

MAX_CIF_BYTES = 2**28
MAX_ARCHIVE_BYTES = 2**35
MAX_ARCHIVE_FILES = 2_000_000
_CIF_ENDING = re.compile(r"\.m?cif(\.gz)?$", re.IGNORECASE)
PathLike = str | os.PathLike[str]
# A file's name for people, and how to get its bytes.
_Source = tuple[str, Callable[[], bytes]]


@dataclass(frozen=True, eq=False, repr=False)
class CifEntries(Shown):
    """One entry for each structural block, and a line for each file or block that failed.

    The columns of `entries` are `formula`, `id`, `path`, `space_group`, `year`, `ordered` (no site
    is partly occupied), `theoretical` (the file says that it was calculated) and `note`.
    """

    entries: pd.DataFrame
    compositions: Compositions
    failures: list[str]

    def _headline(self) -> str:
        return f"{len(self.entries):,} structures read from CIFs, {len(self.failures):,} failed"

    def _main_table(self) -> pd.DataFrame:
        return self.entries


def is_cif_source(path: PathLike) -> bool:
    """Say whether `path` is for `read_cifs`: a CIF, a folder or a zip archive."""
    name = os.fspath(path)
    return bool(_CIF_ENDING.search(name)) or _is_zip(name) or Path(name).is_dir()


def read_cifs(paths: PathLike | Iterable[PathLike]) -> CifEntries:
    """Read CIFs, plain or gzipped, from files, folders (at any depth) and zip archives.

    The composition is the block's `_chemical_formula_sum`, with a note where the atom sites say
    otherwise, or that of the sites where there is no sum. A bad file never stops the rest.

    >>> _ = Path("salt.cif").write_text("data_x\\n_chemical_formula_sum 'Na Cl'\\n")
    >>> read_cifs("salt.cif").entries[["formula", "id"]].values.tolist()
    [['NaCl', 'salt']]
    """
    found: list[tuple[Structure, str, str]] = []
    failures = []
    with ExitStack() as archives:
        paths = [paths] if isinstance(paths, str | os.PathLike) else paths
        sources = [source for path in paths for source in _sources(path, archives)]
        for name, blocks in _parsed(progress(sources, "Reading CIFs", unit="file")):
            if isinstance(blocks, str):
                failures.append(f"{name}: {blocks}")
                continue
            stem = _CIF_ENDING.sub("", name[max(name.rfind("/"), name.rfind(os.sep)) + 1 :])
            for sites in blocks:
                try:
                    label = stem if len(blocks) == 1 else f"{stem}:{sites.block.name}"
                    found.append((read_block(sites), label, name))
                except InputError as error:
                    within = "" if len(blocks) == 1 else f"block {sites.block.name}: "
                    failures.append(f"{name}: {within}{error}")
    structures = [structure for structure, _, _ in found]
    compositions = Compositions([structure.composition for structure in structures])
    columns = {
        "formula": pd.Series(compositions.formulas, dtype=str),
        "id": pd.Series([structure.code or label for structure, label, _ in found], dtype=str),
        "path": pd.Series([name for _, _, name in found], dtype=str),
        "space_group": pd.Series([s.space_group for s in structures], dtype="Int64"),
        "year": pd.Series([s.year for s in structures], dtype="Int64"),
        "ordered": pd.Series([s.ordered for s in structures], dtype="boolean"),
        "theoretical": pd.Series([s.theoretical for s in structures], dtype=bool),
        "note": pd.Series([s.note for s in structures], dtype=str),
    }
    return CifEntries(pd.DataFrame(columns), compositions, failures)


def _parsed(sources: Iterable[_Source]) -> Iterator[tuple[str, list[Sites] | str]]:
    """Yield each file's structural blocks, or why it has none.

    Files are parsed some way ahead: taking turns with each is a fifth slower.
    """
    ahead: list[tuple[str, list[Sites] | str]] = []
    size = 0
    for name, read in sources:
        try:
            size += len(content := read())
            ahead.append((name, _blocks(content)))
        except InputError as error:
            ahead.append((name, str(error)))
        if size > 2**18:
            yield from ahead
            ahead, size = [], 0
    yield from ahead


def _blocks(content: bytes) -> list[Sites]:
    # CIF is ASCII, but names in the references often are not. Nothing that counts here needs more.
    if not content.isascii():
        text = content.decode(json.detect_encoding(content), "replace")
        content = text.encode("ascii", "replace")
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        document = gemmi.cif.read_string(content, check_level=0)  # Tolerates repeated tags.
    except (ValueError, RuntimeError) as error:
        reason = re.sub(r"^\w+:(\d+)\S*( in \S+)? ", r"line \1: ", str(error).splitlines()[0])
        raise InputError(f"it is not a valid CIF ({reason}).") from None
    if blocks := structural_blocks([document[i] for i in range(len(document))]):
        return blocks
    raise InputError("it has neither a _chemical_formula_sum nor atom sites.")


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def _is_wanted(parts: Iterable[str]) -> bool:
    """Leave out hidden files and folders, such as the `._name.cif` twins that macOS makes."""
    return not any(p == "__MACOSX" or (p.startswith(".") and p != "..") for p in parts)


def _sources(given: PathLike, archives: ExitStack) -> list[_Source]:
    path = given if isinstance(given, Path) else Path(given)
    try:
        is_folder = stat.S_ISDIR(path.stat().st_mode)
    except OSError:
        raise InputError(f"{path}: no such file or folder.") from None
    if is_folder:
        sources = [_file_source(file) for file in _walk(path)]
    elif _is_zip(path.name):
        try:
            sources = _archive_sources(path, archives.enter_context(zipfile.ZipFile(path)))
        except (zipfile.BadZipFile, OSError, UnicodeError, NotImplementedError) as error:
            raise InputError(f"{path}: cannot open it as a zip archive ({error}).") from None
    else:
        sources = [_file_source(path)]
    if not sources:
        raise InputError(f"{path}: it holds no files that end in .cif or .cif.gz.")
    return sources


def _file_source(path: Path) -> _Source:
    name = str(path).encode(errors="replace").decode()  # A name need not be valid text.
    return name, partial(read_content, path, MAX_CIF_BYTES)


def _walk(folder: Path) -> Iterator[Path]:
    """Yield the CIFs under `folder`, and any folder that cannot be listed, to fail in its turn."""
    closed: list[OSError] = []
    seen, others = set(), []
    for parent, folders, files in os.walk(folder, onerror=closed.append, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # A link has led back here.
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if _is_wanted([name]))
        for name in sorted(files):
            if _CIF_ENDING.search(name) and _is_wanted([name]):
                yield Path(parent, name)
            elif _is_wanted([name]):
                others.append(name)
    if others:
        example = next(filter(_is_zip, others), others[0])
        notes.info(
            "%s: passed over what is not a CIF, such as %r (%d in all).",
            folder,
            example,
            len(others),
        )
    yield from (Path(error.filename) for error in closed)


def _archive_sources(path: Path, archive: zipfile.ZipFile) -> list[_Source]:
    members = [
        member
        for member in archive.infolist()
        if _CIF_ENDING.search(member.filename) and _is_wanted(PurePosixPath(member.filename).parts)
    ]
    if len(members) > MAX_ARCHIVE_FILES or sum(m.file_size for m in members) > MAX_ARCHIVE_BYTES:
        raise InputError(
            f"{path}: it holds more than the limit of {MAX_ARCHIVE_FILES:,} CIFs or "
            f"{MAX_ARCHIVE_BYTES // 2**30} GiB. Unpack it and give the folder."
        )

    def read(member: zipfile.ZipInfo) -> bytes:
        check_size(member.file_size, MAX_CIF_BYTES)
        try:
            with archive.open(member) as file:
                return unpack(file.read(member.file_size + 1), MAX_CIF_BYTES)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
            reason = "it needs a password" if member.flag_bits & 1 else error
            raise InputError(f"cannot unpack it ({reason}).") from None

    members.sort(key=lambda member: member.filename)
    return [(f"{path}/{member.filename}", partial(read, member)) for member in members]
