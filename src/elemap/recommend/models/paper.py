"""Trains the paper's three classifiers: known compounds are 1, and all candidates 0."""

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.descriptors import descriptor_matrix, descriptor_names
from elemap.chemistry.identity import composition_keys, distinct
from elemap.chemistry.ions import IonsLike
from elemap.recommend.models.forest import fit_forest
from elemap.recommend.models.kernels import Evidence
from elemap.recommend.models.known import Known
from elemap.recommend.models.linear import fit_logistic
from elemap.recommend.models.negatives import Sampler
from elemap.recommend.models.trees import Classifier, Trees, from_lightgbm, join
from elemap.recommend.questions import Rule, named_space
from elemap.runtime.progress import progress
from elemap.runtime.threads import map_spans

FOREST_TREES = 100
BOOSTING_ROUNDS = 300
TERNARY_SHARE = 0.005  # Of the pseudo-ternary oxides, nitrides and sulfides.


def fit_paper(
    name: str, known: Known, evidence: Evidence, ions: IonsLike | None, seed: int
) -> Classifier:
    columns, labels = training_set(known, evidence, ions, seed)
    if name == "logistic":
        return Classifier(fit_logistic(columns, labels), *join([]))
    if name == "forest":
        trees = fit_forest(columns, labels, FOREST_TREES, seed)
    else:
        trees = _boost(columns, labels, seed)
    return Classifier(np.zeros(len(columns) + 1), *trees)


def training_set(
    known: Known, evidence: Evidence, ions: IonsLike | None, seed: int
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Return the descriptors (as rows) and the labels of the ordered compounds and the negatives.

    The negatives are the whole pseudo-binary space, a sample of the pseudo-ternary one, and some
    of every other kind, without which all alloys and all quinaries would seem to exist.
    """
    random = np.random.default_rng(seed)
    parts = [known.batch, *named_space("pseudo-binary", Rule(ions=ions)).batches()]
    for batch in named_space("pseudo-ternary").batches() if ions is None else ():
        parts.append(batch[random.integers(len(batch), size=int(TERNARY_SHARE * len(batch)))])
    parts.append(Sampler(known, evidence, 20 * len(known)).draw(random))
    everything = Compositions.concatenate(parts)
    rows, _ = distinct(composition_keys(everything))
    rows = np.concatenate([np.flatnonzero(known.ordered), rows[len(known) :]])
    columns = np.empty((len(descriptor_names()), len(rows)), np.float32)

    def fill(start: int, stop: int) -> None:
        columns[:, start:stop] = descriptor_matrix(everything[rows[start:stop]]).T

    map_spans(fill, len(rows), 1024)
    return columns, rows < len(known)


def _boost(columns: NDArray[np.float32], labels: NDArray[np.bool_], seed: int) -> Trees:
    import lightgbm

    settings = {
        "objective": "binary",
        "num_leaves": 127,
        "lambda_l2": 5,
        "feature_fraction": 0.25,
        "max_bin": 63,
        # Each round sees the rows that it gets most wrong, and a weighted sample of the rest.
        "data_sample_strategy": "goss",
        "top_rate": 0.1,
        "other_rate": 0.05,
        "use_missing": False,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,  # That sample depends on the number of threads.
        "seed": seed,
        "verbosity": -1,
    }
    booster = lightgbm.Booster(settings, lightgbm.Dataset(columns.T, labels, params=settings))
    for _ in progress(range(BOOSTING_ROUNDS), "Boosting", unit="tree"):
        booster.update()
    return from_lightgbm(booster)
