"""Times the recommender against scikit-learn's forest, and `recommend` against `search`.

python -m benchmarks.recommender [--paper]

`--paper` instead gives the time and memory of the paper's three models.
"""

import argparse
import os
import sys
import tempfile
import time

import numpy as np
from sklearn.ensemble import RandomForestClassifier

import elemap as em
from benchmarks.timing import best_time, report_ratio, run_process, show_time
from elemap.chemistry.descriptors import descriptor_matrix
from elemap.recommend.names import DEFAULT_MODEL, MODELS
from elemap.recommend.questions import named_space
from elemap.runtime.threads import thread_count

ELEMAP = [sys.executable, "-m", "elemap"]
NEGATIVES = 200_000
TREES = 100


def train_and_rank(model: str) -> float:
    """Return the seconds of a whole process that finds no model in the cache."""
    question = ["recommend", "--space", "pseudo-binary", "--top", "1000", "--model", model]
    seconds, peak = run_process([*ELEMAP, *question])
    print(f"{model}: trained and ranked in {show_time(seconds)}, peak {peak:.2f} GB", flush=True)
    return seconds


def forest_seconds() -> float:
    """Fit one tree on each core and score the space with them, and scale that to 100 trees."""
    database = em.Database.bundled()
    rows = database.reference_rows()
    ordered = database.compounds_at(rows, ["ordered"])["ordered"].to_numpy(bool)
    known = database.compositions[rows[ordered]]
    batches = list(named_space("pseudo-binary").batches())
    space = em.Compositions.concatenate(batches)
    space = space[database.locate(space) < 0]
    negatives = space[np.random.default_rng(0).choice(len(space), NEGATIVES, replace=False)]
    features = descriptor_matrix(em.Compositions.concatenate([known, negatives]))
    forest = RandomForestClassifier(thread_count(), n_jobs=thread_count(), random_state=0)
    start = time.perf_counter()
    forest.fit(features, np.arange(len(features)) < len(known))
    seconds = time.perf_counter() - start
    for part in map(descriptor_matrix, batches):  # The peer gets its descriptors for nothing.
        start = time.perf_counter()
        for tree in forest.estimators_[:1]:
            tree.predict_proba(part, check_input=False)
        seconds += time.perf_counter() - start
    return seconds * TREES / thread_count()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--paper", action="store_true")
    paper = parser.parse_args().paper
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ELEMAP_CACHE"] = folder
        if paper:
            for model in MODELS[1:]:
                train_and_rank(model)
            return
        ours = train_and_rank(DEFAULT_MODEL)
        report_ratio("train, and rank the pseudo-binaries", ours, "scikit-learn", forest_seconds())
        recommend, search = (
            best_time(lambda words=words: run_process([*ELEMAP, *words.split()]), repeats=4)
            for words in ("recommend Li2S GeS2 P2S5", "search Li6PS5Cl")
        )
        print(
            f"with the model cached, recommend takes {show_time(recommend)} and search"
            f" {show_time(search)}: {recommend / search:.2f} times as long"
        )


if __name__ == "__main__":
    main()
