"""Reruns every benchmark, one at a time, and prints the tables.

python -m benchmarks [NAME...] [--data FOLDER]

A NAME is `speed`, `quality`, or the start of a benchmark's name; the default is all of them.
FOLDER holds the public data that elemap does not ship, as docs/benchmarks.md lists it. Without a
file, the benchmarks that need it are left out and named at the end.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.timing import show_time

ROOT = Path(__file__).parent.parent
# These peers need old versions of NumPy or pandas, so each is installed in a place of its own.
PEERS = {"elm2d": ["ElM2D", "numpy<2", "setuptools<80"], "matminer": ["-e", ROOT, "matminer"]}
EVALUATE = "elemap evaluate --against DATA/mp_experimental.csv.gz --model all --seed 0 --seed 1"

# What follows `python -m`. A word `@PEER` is that peer's Python, which as the first word runs it.
GROUPS = {
    "speed": {
        "startup": "benchmarks.startup",
        "distances": "benchmarks.distances",
        "embeddings": "benchmarks.embeddings",
        "parse": "benchmarks.parse",
        "cifs": "benchmarks.cifs DATA/cifs DATA/obelix_cifs.zip",
        "recommender": "benchmarks.recommender",
        "descriptors": "@matminer benchmarks.descriptors",
        "maps-elm2d": "benchmarks.maps elm2d @elm2d",
        "maps-umap": "benchmarks.maps umap",
        "maps-page": "benchmarks.maps page",
        "web": "benchmarks.web",
        "scaling": "benchmarks.scaling",
        "stability-potential": "benchmarks.stability potential",
        "stability-staged": "benchmarks.stability staged DATA/mp_structures.extxyz.gz",
        "stability-held-out": "benchmarks.stability held-out DATA/mp_structures.extxyz.gz",
    },
    "quality": {
        "formulas": "benchmarks.parse --read DATA/formulas/*.jsonl",
        "obelix": "benchmarks.obelix DATA/obelix.csv DATA/obelix_cifs.zip",
        "map-quality": "benchmarks.map_quality",
        "thio-lisicon": "benchmarks.thio_lisicon",
        "hits-binary": f"{EVALUATE} --seed 2",
        "hits-ternary": f"{EVALUATE} --seed 2 --space pseudo-ternary --anions O",
        "paper-models": "benchmarks.recommender --paper",
        "table3": "benchmarks.stability table3",
        "table3-library": "benchmarks.stability table3 DATA/mp_structures.extxyz.gz",
        "random-oxides": "benchmarks.stability random DATA/mp_structures.extxyz.gz",
    },
}


def peer_python(name: str) -> Path:
    """Return the Python of a peer's environment, which is made on first use."""
    folder = ROOT / "build" / name
    python, done = folder / "bin" / "python", folder / "installed"
    if not done.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PEERS[name]], check=True)
        done.touch()
    return python


def command_for(line: str, data: Path | None) -> list[str | Path]:
    words: list[str | Path] = []
    for word in line.split():
        if word.startswith("DATA/"):
            found = sorted(data.resolve().glob(word.removeprefix("DATA/"))) if data else []
            if not found:
                raise FileNotFoundError(f"it needs {word.removeprefix('DATA/')} in --data")
            words += found
        else:
            words.append(peer_python(word[1:]) if word.startswith("@") else word)
    python = words.pop(0) if line.startswith("@") else sys.executable
    return [python, "-m", *words]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", default=list(GROUPS))
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    every = {name: line for group in GROUPS.values() for name, line in group.items()}
    chosen: dict[str, str] = {}
    for given in arguments.names:
        named = GROUPS.get(given) or {n: line for n, line in every.items() if n.startswith(given)}
        if not named:
            parser.error(f"there is no {given}. Choose from {', '.join([*GROUPS, *every])}")
        chosen |= named
    unfinished = []
    for name, line in chosen.items():
        print(f"\n## {name}\n", flush=True)
        try:
            command, start = command_for(line, arguments.data), time.perf_counter()
            subprocess.run(command, cwd=ROOT, check=True)
            print(f"\n({name} took {show_time(time.perf_counter() - start)})")
        except (FileNotFoundError, subprocess.CalledProcessError) as error:
            unfinished.append(f"{name} did not run to its end: {error}")
    sys.exit("\n".join(unfinished) or None)


if __name__ == "__main__":
    main()
