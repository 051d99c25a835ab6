"""Reads the user's structures with ASE, and keeps them as arrays for the next run."""

import hashlib
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import offsets_of
from elemap.runtime.atomic import atomic_path
from elemap.runtime.errors import InputError
from elemap.runtime.folders import cache_folder
from elemap.runtime.progress import notes, progress
from elemap.stability.cells import Cell
from elemap.stability.structures.entries import Entry

Arrays = dict[str, NDArray[Any]]


class Source(NamedTuple):
    entries: list[Entry]
    digest: str  # Of the content, which names results that came from it.
    skipped: list[str]  # Why each file that could not be read was not.


def read_structures(path: Path) -> Source:
    """Read any file that ASE can, or the CIFs in a folder and below it."""
    if not path.exists():
        raise InputError(f"there is no file or folder {path}.")
    files = [path]
    if path.is_dir():
        files = sorted(file for file in path.rglob("*.[cC][iI][fF]") if file.name[0] != ".")
    digest = hashlib.sha256()
    for file in files:
        digest.update(str(file).encode() + hashlib.sha256(file.read_bytes()).digest())
    kept = cache_folder() / "structures" / f"{digest.hexdigest()[:32]}.npz"
    try:
        with np.load(kept) as stored:
            arrays = dict(stored)
    except (OSError, ValueError, EOFError, BadZipFile):
        skipped: list[str] = []
        named = progress(_frames(files, skipped), f"reading {path.name}", unit="structure")
        arrays = _as_arrays(named) | {"skipped": np.array(skipped, str)}
        with suppress(OSError, InputError):
            kept.parent.mkdir(parents=True, exist_ok=True)
            with atomic_path(kept) as scratch:
                np.savez(scratch, allow_pickle=False, **arrays)
    return _source(arrays, str(path), arrays["skipped"].tolist())


def given_structures(structures: Iterable[Any]) -> Source:
    """Take ASE `Atoms`."""
    named = ((f"structure {place}", atoms) for place, atoms in enumerate(structures, 1))
    return _source(_as_arrays(named), "the given structures", [])


def _frames(files: list[Path], skipped: list[str]) -> Iterator[tuple[str, Any]]:
    for file in files:
        try:
            frames = _read(file)
        except Exception as error:  # ASE's readers raise whatever they run into.
            cause = " ".join(str(error).split())[:120] or type(error).__name__
            skipped.append(f"{file}: ASE cannot read it ({cause}).")
            continue
        if not frames:
            skipped.append(f"{file}: it holds no structure.")
        for place, atoms in enumerate(frames, 1):
            yield file.name + f" #{place}" * (len(frames) > 1), atoms


def _read(file: Path) -> Any:
    from ase.io import read
    from ase.io.formats import get_compression, open_with_compression

    root, compression = get_compression(str(file))
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if compression:  # ASE seeks back for every frame, which unpacks the file again each time.
            with open_with_compression(str(file), "rb") as packed:
                file = Path(folder, Path(root).name)
                file.write_bytes(packed.read())
        kind = "cif" if file.suffix.lower() == ".cif" else None
        return read(file, ":", kind, do_not_split_by_at_sign=True)


def _is_ordered_crystal(atoms: Any) -> bool:
    shares = [share for site in atoms.info.get("occupancy", {}).values() for share in site.values()]
    return bool(
        len(atoms)
        and atoms.numbers.min() > 0
        and np.isfinite(atoms.positions).all()
        and atoms.cell.volume > len(atoms)
        and all(not isinstance(share, float | int) or share > 0.98 for share in shares)
    )


def _as_arrays(named: Iterable[tuple[str, Any]]) -> Arrays:
    names, cells, unfit = [], [], 0
    for name, atoms in named:
        if _is_ordered_crystal(atoms):
            names.append(str(atoms.info.get("id") or atoms.info.get("material_id") or name))
            cells.append(Cell.of(atoms.cell, atoms.get_scaled_positions(), atoms.numbers))
        else:
            unfit += 1
    return {
        "names": np.array(names, str),
        "unfit": np.array(unfit),
        "offsets": offsets_of([len(cell.numbers) for cell in cells]),
        "lattices": np.array([cell.lattice for cell in cells]),
        "positions": np.vstack([np.empty((0, 3)), *(cell.positions for cell in cells)]),
        "numbers": np.concatenate([np.empty(0, int), *(cell.numbers for cell in cells)]),
    }


def _source(arrays: Arrays, name: str, skipped: list[str]) -> Source:
    unfit = f"{arrays['unfit']:,} have partly occupied sites or no cell"
    if not len(arrays["names"]):
        cause = f"{unfit}." if arrays["unfit"] else "it has no CIFs."
        raise InputError(f"no structure in {name} can be used: {skipped[0] if skipped else cause}")
    if arrays["unfit"]:
        notes.info("Of the structures in %s, %s, and are left out.", name, unfit)
    cuts = arrays["offsets"][1:-1]
    positions, kinds = (np.split(arrays[key], cuts) for key in ("positions", "numbers"))
    parts = zip(arrays["names"].tolist(), arrays["lattices"], positions, kinds, strict=True)
    entries = [
        Entry(label, dict(Counter(numbers.tolist())), partial(Cell.of, axes, places, numbers))
        for label, axes, places, numbers in parts
    ]
    content = b"".join(arrays[key].tobytes() for key in sorted(arrays) if key != "skipped")
    return Source(entries, hashlib.sha256(content).hexdigest(), skipped)
