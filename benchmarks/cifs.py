"""Reads real CIFs: lists where formula and sites differ, and times pymatgen on the same files.

python -m benchmarks.cifs FOLDER_OR_ZIP...
"""

import argparse
import tempfile
import warnings
import zipfile
from collections import Counter
from pathlib import Path

from pymatgen.io.cif import CifParser

from benchmarks.timing import best_time, report_ratio
from elemap.files import sites, symmetry
from elemap.files.cifs import CifEntries, read_cifs


def pymatgen_fractions(files: list[Path]) -> dict[str, dict[str, float]]:
    """Return the atomic fractions of the first structure in each file that pymatgen reads."""
    found = {}
    for file in files:
        try:
            composition = CifParser(file).parse_structures(primitive=False)[0].composition
            amounts = Counter[str]()
            for symbol, amount in composition.get_el_amt_dict().items():
                amounts["H" if symbol == "D" else symbol] += amount / composition.num_atoms
            found[str(file)] = dict(amounts)
        except Exception:  # pymatgen has no one error for a file that it cannot read.
            continue
    return found


def list_differences(found: CifEntries, theirs: dict[str, dict[str, float]]) -> None:
    kinds = Counter[str]()
    for entry, composition in zip(found.entries.itertuples(), found.compositions, strict=True):
        ours, peer = composition.fractions, theirs.get(entry.path)
        kind, note = entry.note.partition(":")[0] or "formula and sites agree", entry.note
        kinds[kind] += 1
        if peer is None:
            kinds["pymatgen reads nothing"] += 1
        elif any(abs(ours.get(s, 0) - peer.get(s, 0)) > 0.005 for s in {*ours, *peer}):
            kinds[f"pymatgen differs where: {kind}"] += 1
            note += " | pymatgen: " + " ".join(f"{s}{share:.3f}" for s, share in peer.items())
        if note:
            print(f"{Path(entry.path).name}: {entry.formula} | {note.lstrip(' |')}")
    print(*found.failures, sep="\n")
    print(f"{len(found.entries)} entries, {len(found.failures)} failures")
    for kind, count in kinds.most_common():
        print(f"  {count:4} {kind}")


def compare(name: str, folder: Path) -> None:
    files = sorted(folder.rglob("*.cif"))
    theirs: dict[str, dict[str, float]] = {}
    their_time = best_time(lambda: theirs.update(pymatgen_fractions(files)), repeats=5)
    list_differences(read_cifs(files), theirs)
    ours = best_time(lambda: read_cold(files), repeats=5)
    report_ratio(f"{len(files)} CIFs in {name}", ours, "pymatgen", their_time)


def read_cold(files: list[Path]) -> CifEntries:
    """Read with nothing remembered from an earlier run."""
    for module in (sites, symmetry):
        for function in vars(module).values():
            getattr(function, "cache_clear", lambda: None)()
    return read_cifs(files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path)
    warnings.simplefilter("ignore")
    for source in parser.parse_args().sources:
        with tempfile.TemporaryDirectory() as scratch:
            if source.is_file():  # pymatgen reads no archives.
                with zipfile.ZipFile(source) as archive:
                    archive.extractall(scratch)
            compare(source.name, Path(scratch) if source.is_file() else source)


if __name__ == "__main__":
    main()
