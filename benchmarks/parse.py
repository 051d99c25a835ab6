"""Times formula reading against pymatgen, or reports how much of real formula lists is read.

python -m benchmarks.parse
python -m benchmarks.parse --formulas DIR [--show]    # *.jsonl, one JSON string a line
"""

import argparse
import json
import math
import random
import warnings
from pathlib import Path

from pymatgen.core import Composition as PeerComposition

import elemap as em
from benchmarks.timing import best_time, report_ratio, show_time
from elemap.chemistry.elements import SYMBOLS
from elemap.chemistry.reading import read_formulas


def plain_formulas(count: int, brackets: bool = False) -> list[str]:
    """Return distinct random formulas of 2 to 5 elements, with a decimal in one amount of six."""
    rng = random.Random(0)
    formulas: dict[str, None] = {}
    while len(formulas) < count:
        amounts = {
            symbol: rng.randint(1, 12) if rng.random() < 5 / 6 else rng.randint(1, 300) / 100
            for symbol in rng.sample(SYMBOLS[1:84], rng.randint(2, 5))
        }
        text = em.Composition(amounts).formula
        if brackets:
            text += f"({rng.choice(['PO4', 'SO4', 'OH', 'NO3', 'SiO4'])}){rng.randint(2, 6)}"
        formulas[text] = None
    cells = list(formulas)
    return read_formulas(cells).compositions.formulas.tolist() if brackets else cells


def compare(work: str, formulas: list[str], batch: bool) -> None:
    def ours() -> object:
        return em.Compositions(formulas) if batch else [em.parse(text) for text in formulas]

    ours()  # Loads the scanner, where the batch is large enough to use it.
    theirs = best_time(lambda: [PeerComposition(text) for text in formulas])
    report_ratio(work, best_time(ours), "pymatgen", theirs)


def speed() -> None:
    plain = plain_formulas(100_000)
    compare("100,000 plain formulas into a batch", plain, batch=True)
    bracketed = plain_formulas(100_000, brackets=True)
    compare(f"{len(bracketed):,} with brackets into a batch", bracketed, batch=True)
    compare("1,000 plain formulas into a batch", plain[:1000], batch=True)
    compare("100,000 plain formulas, one `parse` each", plain, batch=False)

    batch = em.Compositions(plain)
    unlabelled = em.Compositions.from_arrays(batch.elements, batch.amounts, batch.offsets)
    print(f"| print 100,000 rows | {show_time(best_time(lambda: unlabelled.formulas))} |")
    for rows in (100_000, 1_000_000):
        rng = random.Random(0)
        cells = rng.choices(plain + bracketed, k=rows)
        for row in range(0, rows, 10):
            cells[row] = rng.choice([None, f"Sample {row}", "CuSO4·5H2O", "(Mg,Fe)2SiO4"])
        seconds = best_time(lambda cells=cells: read_formulas(cells), repeats=2)
        print(f"| {rows:,} cells, a tenth unreadable or not plain | {show_time(seconds)} |")


def peer_fractions(text: str) -> dict[str, float] | None:
    try:
        peer = PeerComposition(text, strict=True)
        return peer.fractional_composition.get_el_amt_dict() or None
    except Exception:  # pymatgen refuses with errors of many types.
        return None


def coverage(folder: Path, show: bool) -> None:
    print("| File | Formulas | Read | Read by pymatgen | Read differently | By pymatgen only |")
    for path in sorted(folder.glob("*.jsonl")):
        texts = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        read = peer_read = different = peer_only = 0
        for text in texts:
            peer = peer_fractions(text)
            peer_read += peer is not None
            try:
                ours = em.parse(text)
            except em.FormulaError as error:
                peer_only += peer is not None
                if show:
                    print("refused", "(pymatgen reads it)" * (peer is not None), error)
                continue
            read += 1
            fractions = ours.fractions
            if peer and not (
                peer.keys() == fractions.keys()
                and all(math.isclose(peer[symbol], fractions[symbol]) for symbol in peer)
            ):
                different += 1
                if show:
                    print(f"differs {text!r}: {ours}, pymatgen {PeerComposition(text).formula}")
        shares = [f"{count:,} ({count / len(texts):.1%})" for count in (read, peer_read)]
        print(
            "|",
            path.stem,
            f"| {len(texts):,} |",
            " | ".join(shares),
            f"| {different} | {peer_only} |",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formulas", type=Path, metavar="DIR", help="report the share read")
    parser.add_argument("--show", action="store_true", help="list refusals and disagreements")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.formulas:
        coverage(arguments.formulas, arguments.show)
    else:
        speed()


if __name__ == "__main__":
    main()
