"""Timing and reporting that the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    """Return the shortest of `repeats` runs, in seconds. Freeing the result is not timed."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        del result
    return min(times)


# A child's peak memory starts from its parent's, so a bare interpreter stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def run_process(command: Sequence[str | os.PathLike[str]]) -> tuple[float, float]:
    """Run a command to its end, and return its seconds and its peak memory in GB."""
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *command], capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    seconds, peak = map(float, done.stdout.split())
    return seconds, gigabytes(peak)


def gigabytes(maxrss: float) -> float:
    return maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def show_time(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} µs"


def report_ratio(work: str, ours: float, peer: str, theirs: float) -> None:
    """Print one row of a Markdown table: work, our time, peer, its time, ratio."""
    report_row([work, show_time(ours), peer, show_time(theirs), f"{theirs / ours:.1f}×"])


def report_row(cells: Sequence[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)
