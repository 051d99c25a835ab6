"""Times each feature through Python, the command line and the web API, on few and many formulas.

python -m benchmarks.scaling [PART...] [--features NAME...] [--largest N]

The parts are python, command, cold, kinds and web. Every figure comes from a new process, except
the web's.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import httpx
import pandas as pd

import elemap as em
from benchmarks.samples import KINDS, bundled_formulas, generated_formulas, laboratory_table
from benchmarks.server import serving
from benchmarks.timing import best_time, gigabytes, report_row, run_process, show_time
from elemap.files.output import write_table

SIZES = (10, 10_000, 100_000, 1_000_000)
REFERENCES = 100  # The columns of a matrix.


class Feature(NamedTuple):
    """`command` names its input TABLE, and runs in a scratch folder."""

    call: Callable[[list[str]], object] | None
    command: str | None


@cache
def recommender() -> "em.Recommender":
    return em.Recommender().fit(em.Database.bundled())


@cache
def references() -> list[str]:
    return bundled_formulas(REFERENCES)


FEATURES = {
    "read": Feature(lambda formulas: em.Compositions(formulas), None),
    "search": Feature(lambda formulas: em.Database.bundled().search(formulas), "search FORMULAS"),
    "match": Feature(
        lambda formulas: em.Database.bundled().match(formulas), "match TABLE -o o.csv"
    ),
    "match, xlsx": Feature(None, "match WORKBOOK -o o.xlsx"),
    "matrix": Feature(
        lambda formulas: em.cdist(formulas, references()), "matrix TABLE references.csv -o o.npy"
    ),
    "describe": Feature(lambda formulas: em.describe(formulas), "describe TABLE -o o.parquet"),
    "db build": Feature(
        lambda formulas: em.Database.from_table(formulas), "db build TABLE -o db.parquet"
    ),
    "recommend --table": Feature(
        lambda formulas: recommender().rank(formulas), "recommend --table TABLE -o o.csv"
    ),
    "PCA map": Feature(
        lambda formulas: em.Map("pca").fit(formulas), "map TABLE --method pca -o o.csv"
    ),
    "UMAP map": Feature(
        lambda formulas: em.Map("umap").fit(formulas), "map TABLE --method umap -o o.csv"
    ),
}


def show(seconds: float, peak: float) -> str:
    return f"{show_time(seconds)}, {peak:.2f} GB"


def report_header(names: Iterable[str]) -> None:
    names = list(names)
    print()
    report_row(names)
    print("|---" + "|--:" * (len(names) - 1) + "|")


def report_sizes(name: str, sizes: list[int], runs: list[tuple[float, float]]) -> None:
    """The last cell is what ten times the input cost, between the two largest sizes."""
    cells = [show(*run) for run in runs] + [""] * (len(sizes) - len(runs))
    tenfold = f"{runs[-1][0] / runs[-2][0]:.1f}×" if len(runs) > 2 else ""
    report_row([name, *cells, tenfold])


def _timed_call(name: str, path: Path) -> tuple[float, float]:
    call, formulas = FEATURES[name].call, path.read_text().split()
    import_module("elemap.chemistry.formula.scanner")  # A short list would not load it.
    call(generated_formulas(2000))  # Loads the libraries, the kernels and the database.
    seconds = best_time(lambda: call(formulas), 3 if len(formulas) <= 10_000 else 1)
    return seconds, gigabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def in_python(name: str, formulas: list[str]) -> tuple[float, float]:
    """Return the seconds of one call in a process that has made one before, and its peak GB."""
    (path := Path("formulas.txt").resolve()).write_text("\n".join(formulas))
    # A fork server's children do not start from this process's peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_timed_call, name, path).result()


def as_command(name: str, table: pd.DataFrame) -> tuple[float, float]:
    words = []
    for word in FEATURES[name].command.split():
        if word in ("TABLE", "WORKBOOK"):
            path = Path(f"{len(table)}.{'csv' if word == 'TABLE' else 'xlsx'}")
            if not path.exists():
                write_table(table, path)
            words.append(path)
        else:
            words += table["formula"].tolist() if word == "FORMULAS" else [word]
    return run_process([sys.executable, "-m", "elemap", *words])


def python(names: list[str], table: pd.DataFrame, sizes: list[int]) -> None:
    report_header(["Python", *(f"{size:,}" for size in sizes), "Tenfold"])
    formulas = table["formula"].tolist()
    for name in names:
        if FEATURES[name].call:
            report_sizes(name, sizes, [in_python(name, formulas[:size]) for size in sizes])


def command(names: list[str], table: pd.DataFrame, sizes: list[int]) -> None:
    report_header(["Command", *(f"{size:,}" for size in sizes), "Tenfold"])
    for name in names:
        if text := FEATURES[name].command:
            fitting = sizes[:2] if "FORMULAS" in text else sizes  # Arguments have a limit.
            as_command(name, table[: sizes[1]])  # Compiles and trains, where that is still to do.
            report_sizes(name, sizes, [as_command(name, table[:size]) for size in fitting])


def cold(names: list[str], table: pd.DataFrame, sizes: list[int]) -> None:
    """Run each command as if it were the first after installing: no kernel, and no model."""
    report_header(["First run", *(f"{size:,}" for size in sizes[:2])])
    warm = dict(os.environ)
    for name in names:
        if FEATURES[name].command:
            cells = []
            for size in sizes[:2]:
                empty = tempfile.mkdtemp(dir=Path.cwd())
                os.environ |= {"NUMBA_CACHE_DIR": empty, "ELEMAP_CACHE": empty}
                cells.append(show(*as_command(name, table[:size])))
            report_row([name, *cells])
    os.environ.clear()
    os.environ |= warm


def kinds(names: list[str], _: pd.DataFrame, sizes: list[int]) -> None:
    small, large = sizes[1:3]
    report_header([f"Python, {large:,} (tenfold)", *KINDS])
    formulas = {kind: generated_formulas(large, kind) for kind in KINDS}
    for name in names:
        if FEATURES[name].call:
            cells = []
            for chosen in formulas.values():
                few, many = (in_python(name, chosen[:size])[0] for size in (small, large))
                cells.append(f"{show_time(many)} ({many / few:.0f}×)")
            report_row([name, *cells])


def web(_: list[str], table: pd.DataFrame, sizes: list[int]) -> None:
    def upload(count: int) -> dict[str, str]:
        return {"content": table[:count].to_csv(index=False)}

    requests = {
        "Search": ("GET", "search", {"params": {"q": table["formula"][0]}}),
        "Search, far from all": ("GET", "search", {"params": {"q": generated_formulas(1, "far")}}),
        **{f"Match {size:,}": ("POST", "match?format=csv", upload(size)) for size in sizes[:3]},
        **{f"Map {size:,}": ("POST", "map/samples", upload(size)) for size in (10, 5000)},
        "Recommend Li-Ge-P-S": ("POST", "recommend?elements=Li,Ge,P,S", {}),
    }
    report_header(["Web API", "First", "Later", "All processes"])
    with serving() as server, httpx.Client(timeout=300, trust_env=False) as client:
        for name, (method, route, given) in requests.items():
            times = []
            for _ in range(3):
                start = time.perf_counter()
                client.request(method, f"{server.address}/api/{route}", **given).raise_for_status()
                times.append(time.perf_counter() - start)
            family = [server.process, *server.process.children(recursive=True)]
            memory = sum(process.memory_info().rss for process in family) / 1e9
            report_row([name, show_time(times[0]), show_time(min(times[1:])), f"{memory:.2f} GB"])


def main() -> None:
    parts = {part.__name__: part for part in (command, python, kinds, cold, web)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--largest", type=int, choices=SIZES[2:], default=SIZES[-1])
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {unknown.pop()}")
    os.environ["TQDM_DISABLE"] = "1"
    sizes = [size for size in SIZES if size <= arguments.largest]
    table = laboratory_table(arguments.largest)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_table(pd.DataFrame({"formula": references()}), "references.csv")
        for part in arguments.parts or parts:
            parts[part](arguments.features, table, sizes)


if __name__ == "__main__":
    main()
