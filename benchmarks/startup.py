"""Times short commands as whole processes, beside only importing pandas and Numba.

python -m benchmarks.startup
"""

import sys

from benchmarks.timing import report_row, run_process, show_time

COMMANDS = (
    "--help",
    "distance LiF BeO",
    "search Li6PS5Cl",
    "search Li8P9Mn4Ru5In2Ba6Lu9W7Os6Hg5Tl7Pb9",
    "search Li6PS5Cl --metric magpie_sc",
    "recommend Li2S GeS2 P2S5",
)
ROUNDS = 8


def main() -> None:
    commands = {"import pandas, numba": ["-c", "import pandas, numba"]}
    commands |= {f"elemap {line}": ["-m", "elemap", *line.split()] for line in COMMANDS}
    # They take turns, so that a machine whose speed drifts treats them alike.
    rounds = [
        [run_process([sys.executable, *words]) for words in commands.values()]
        for _ in range(ROUNDS)
    ]
    best = [min(runs) for runs in zip(*rounds, strict=True)]
    for name, (seconds, peak) in zip(commands, best, strict=True):
        report_row(
            [f"`{name}`", show_time(seconds), f"{seconds / best[0][0]:.2f}×", f"{peak:.2f} GB"]
        )


if __name__ == "__main__":
    main()
