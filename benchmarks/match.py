"""Times `elemap match` as a whole process on 100,000 and 1,000,000 distinct formulas.

python -m benchmarks.match [--formats csv parquet xlsx]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import elemap as em
from benchmarks.timing import run_process, show_time
from elemap.chemistry.reading import read_formulas
from elemap.files.output import FILE_FORMATS, write_table

SIZES = (100_000, 1_000_000)
DOPANTS = ["Mg", "Al", "Ti", "Mn", "Fe", "Co", "Ni", "Zn", "Ga", "Y", "Zr", "Nb", "La", "Eu", "Ta"]


def samples(count: int) -> pd.DataFrame:
    """Return a laboratory's table: known compounds, with part of the first element replaced."""
    rng = np.random.default_rng(0)
    database = em.Database.bundled()
    hosts = [list(host.items()) for host in database.compositions[database.reference_rows()]]
    rests = ["".join(f"{s}{n:.4g}" if n != 1 else s for s, n in host[1:]) for host in hosts]
    formulas = dict[str, None]()
    while len(formulas) < count:
        draws = rng.integers(0, [len(hosts), len(DOPANTS), 30], (count - len(formulas), 3))
        doped = []
        for host, dopant, percent in draws.tolist():
            (symbol, amount), rest = hosts[host][0], rests[host]
            kept, added = amount * (99 - percent) / 100, amount * (percent + 1) / 100
            if added > 0.001 and amount < 100:
                doped.append(f"{symbol}{kept:.4g}{DOPANTS[dopant]}{added:.4g}{rest}")
        # A few are ambiguous as written, such as SIO7, and would change the exit status.
        formulas |= dict.fromkeys(read_formulas(doped).compositions.formulas)
    return pd.DataFrame(
        {
            "id": [f"{number:07}" for number in range(count)],
            "formula": list(formulas),
            "temperature": rng.integers(300, 1500, count),
            "conductivity": rng.integers(100, 1000, count) / 1e6,
            "note": rng.choice(["", "pellet", "black, sintered twice", "600 °C in air"], count),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formats", nargs="+", choices=FILE_FORMATS, default=["csv"])
    formats = parser.parse_args().formats
    table = samples(SIZES[-1])
    print(f"| In and out | {' | '.join(f'{size:,} rows' for size in SIZES)} | Ratio |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for ending in formats:
            source, result = Path(scratch, f"in.{ending}"), Path(scratch, f"out.{ending}")
            command = [sys.executable, "-m", "elemap", "match", source, "-o", result]
            runs = []
            for size in SIZES:
                write_table(table[:size], source)
                if ending == formats[0] and not runs:
                    run_process(command)  # Compiles the kernels, if they are not cached yet.
                runs.append(run_process(command))
            cells = [f"{show_time(seconds)}, {peak:.2f} GB" for seconds, peak in runs]
            print(
                f"| {ending} | {' | '.join(cells)} | {runs[1][0] / runs[0][0]:.1f}× |", flush=True
            )


if __name__ == "__main__":
    main()
