"""Ranks the paper's two Li-Ge-P-S compounds with their system hidden from training.

python -m benchmarks.thio_lisicon [--model NAME] [--seeds 0 1 2] [--subsystems]

Every compound that holds all four elements is hidden. `--subsystems` also hides those made of
any of them alone, such as Li3PS4 and GeS2.
"""

import argparse

import numpy as np

import elemap as em
from elemap.chemistry.elements import element_numbers
from elemap.recommend.names import DEFAULT_MODEL, MODELS

WANTED = ["Li7GePS8", "Li10GeP2S12"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=MODELS, default=DEFAULT_MODEL)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--subsystems", action="store_true")
    options = parser.parse_args()
    database = em.Database.bundled()
    held = database.compositions.count(element_numbers("Li Ge P S"))
    hidden = (held == 4) | (options.subsystems & (held == database.compositions.sizes))
    for seed in options.seeds:
        recommender = em.Recommender(options.model, seed).fit(database, hide=np.flatnonzero(hidden))
        table = recommender.recommend(["Li2S", "GeS2", "P2S5"], subsystems=False, top=None)
        # Equal scores, which a forest gives many of, share the worst of their places.
        ranks = table.set_index("formula")["score"].rank(method="max", ascending=False)
        places = ", ".join(f"{formula} {ranks[formula]:.0f}" for formula in WANTED)
        print(f"{options.model}, seed {seed}: {places}, of {len(table):,}", flush=True)


if __name__ == "__main__":
    main()
