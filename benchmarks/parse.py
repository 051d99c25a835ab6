"""Times formula reading against pymatgen, or reports how much of real formula lists is read.

python -m benchmarks.parse
python -m benchmarks.parse --read SOURCE... [--show]

A source is a .jsonl file of one string a line, or TABLE.csv:COLUMN.
"""

import argparse
import json
import math
import random
import re
import warnings
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from pymatgen.core import Composition as PeerComposition

import elemap as em
from benchmarks.samples import bundled_formulas
from benchmarks.timing import best_time, report_ratio

ROWS = 100_000
LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
NUMBER = re.compile(r"[0-9.]+")
# From two real formulas and two numbers, each gives our text and the same in pymatgen's notation.
Style = Callable[[str, str, int, int], tuple[str, str]]
STYLES: dict[str, Style] = {
    "spaced, as in CIFs": lambda a, b, n, share: (PeerComposition(a).formula,) * 2,
    "nested brackets": lambda a, b, n, share: (f"K{n}[{a}(OH)2]2",) * 2,
    "Unicode subscripts": lambda a, b, n, share: (a.translate(LOWERED), a),
    "HTML subscripts": lambda a, b, n, share: (NUMBER.sub(r"<sub>\g<0></sub>", a), a),
    "hydrates": lambda a, b, n, share: (f"{a}·{n}H2O", f"{a}(H2O){n}"),
    "mixtures": lambda a, b, n, share: (
        f"{share}{a}–{100 - share}{b}",
        f"({a}){share}({b}){100 - share}",
    ),
}


def compare(work: str, ours: Callable[[], object], texts: list[str]) -> None:
    ours()  # Loads the scanner, where the batch is large enough to use it.
    theirs = best_time(lambda: [PeerComposition(text) for text in texts], repeats=2)
    report_ratio(work, best_time(ours, repeats=2), "pymatgen", theirs)


def speed() -> None:
    plain = bundled_formulas(ROWS, 0)
    few = plain[:1000]
    # Until Numba is loaded, so few are read without it.
    compare(f"{len(few):,} plain formulas into a batch", lambda: em.Compositions(few), few)
    compare(f"{len(plain):,} plain formulas into a batch", lambda: em.Compositions(plain), plain)
    compare("the same, one `parse` each", lambda: [em.parse(text) for text in plain], plain)

    rng = random.Random(0)
    columns = {
        name: [
            style(text, rng.choice(plain), rng.randint(2, 12), rng.randint(5, 95)) for text in plain
        ]
        for name, style in STYLES.items()
    }
    columns["all six styles mixed"] = list(map(rng.choice, zip(*columns.values(), strict=True)))
    for name, pairs in columns.items():
        cells, peer_cells = map(list, zip(*pairs, strict=True))
        refused = len(em.read_formulas(cells).errors)
        work = f"{len(cells):,}, {name} ({refused:,} refused)"
        compare(work, lambda cells=cells: em.read_formulas(cells), peer_cells)


def formulas_in(source: str) -> tuple[str, list[str]]:
    if source.endswith(".jsonl"):
        lines = Path(source).read_bytes().splitlines()
        return Path(source).name, [json.loads(line) for line in lines]
    path, _, column = source.rpartition(":")
    cells = pd.read_csv(path, dtype=str, keep_default_na=False)[column]
    return f"{Path(path).name}, {column}", cells[cells != ""].unique().tolist()


def peer_fractions(text: str) -> dict[str, float] | None:
    try:
        return PeerComposition(text, strict=True).fractional_composition.get_el_amt_dict() or None
    except Exception:  # pymatgen refuses with errors of many types.
        return None


def coverage(sources: list[str], show: bool) -> None:
    print("| Source | Formulas | Read | Read by pymatgen | Read differently | By pymatgen only |")
    for name, texts in map(formulas_in, sources):
        reading = em.read_formulas(texts)
        rows = iter(reading.compositions)
        peer_read = different = peer_only = 0
        for row, text in enumerate(texts):
            peer = peer_fractions(text)
            peer_read += peer is not None
            if row in reading.errors:
                peer_only += peer is not None
                if show:
                    print("pymatgen only:" if peer else "refused:", reading.errors[row])
                continue
            ours = next(rows).fractions
            if peer and not (
                peer.keys() == ours.keys() and all(math.isclose(peer[s], ours[s]) for s in peer)
            ):
                different += 1
                if show:
                    print(f"differs: {text!r} is {ours}, and for pymatgen {peer}")
        shares = [f"{n:,} ({n / len(texts):.2%})" for n in (len(reading.compositions), peer_read)]
        print(f"| {name} | {len(texts):,} | {' | '.join(shares)} | {different} | {peer_only} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--read", nargs="+", metavar="SOURCE", help="report the share read")
    parser.add_argument("--show", action="store_true", help="list refusals and disagreements")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.read:
        coverage(arguments.read, arguments.show)
    else:
        speed()


if __name__ == "__main__":
    main()
