"""Trains the default model: hide some known compounds, and learn to find them from the rest."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.identity import composition_keys, distinct, locate
from elemap.recommend.evidence import gather
from elemap.recommend.features import feature_names, features
from elemap.recommend.known import Known
from elemap.recommend.linear import fit_logistic
from elemap.recommend.negatives import Sampler
from elemap.recommend.trees import Trees, add_up, from_lightgbm, join
from elemap.runtime.executors import map_with_progress

Doubles = NDArray[np.float64]

FOLDS = 5
MEMBERS = 2  # Each has its own folds and negatives, and one thread.
DRAWS_PER_COMPOUND = 5
ROUNDS = 150
BOOSTING: dict[str, Any] = {
    "objective": "binary",
    "learning_rate": 0.08,
    "num_leaves": 32,
    "max_depth": 7,
    "min_data_in_leaf": 40,
    "lambda_l2": 20,
    "feature_fraction": 0.4,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}


class Examples(NamedTuple):
    columns: NDArray[np.float32]
    hidden: NDArray[np.bool_]
    offsets: Doubles  # How much likelier a hidden compound is to be here than a negative, as a log.


def fit_analogy(known: Known, seed: int) -> tuple[Doubles, Trees]:
    """Return linear weights and trees that add up to the log odds of being a hidden compound."""
    tasks = [(member, fold) for member in range(MEMBERS) for fold in range(FOLDS)]
    folds = map_with_progress(
        lambda task: examples(known, seed, *task), tasks, "Learning analogies"
    )
    members = [joined(folds[start : start + FOLDS]) for start in range(0, len(folds), FOLDS)]
    del folds
    weights = fit_logistic(*members[0], ridge=10)

    def boost(member: int) -> Trees:
        import lightgbm

        columns, hidden, offsets = members[member]
        start = offsets + add_up(join([]), weights, columns)
        data = lightgbm.Dataset(columns.T, hidden, init_score=start)
        return from_lightgbm(lightgbm.train(BOOSTING | {"seed": seed + member}, data, ROUNDS))

    return weights, join(map_with_progress(boost, range(MEMBERS), "Boosting"), 1 / MEMBERS)


def joined(parts: list[Examples]) -> Examples:
    return Examples(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


def examples(known: Known, seed: int, member: int, fold: int) -> Examples:
    """Return one fold's hidden compounds and some negatives, as the other folds see them."""
    hidden = np.random.default_rng([seed, member]).permutation(len(known)) % FOLDS == fold
    visible = known.only(~hidden)
    evidence = gather(visible)
    sampler = Sampler(visible, evidence, max(DRAWS_PER_COMPOUND * int(known.ordered.sum()), 20_000))
    drawn = sampler.draw(np.random.default_rng([seed, member, fold]))
    keys = composition_keys(drawn)
    first, _ = distinct(keys)
    negatives = drawn[first[locate(keys[first], composition_keys(known.batch)) < 0]]
    batch = Compositions.concatenate([known.batch[hidden & known.ordered], negatives])
    columns = features(batch, evidence)
    density = np.exp(columns[feature_names().index("swap_density")].astype(float)) - 1e-7
    chances = sampler.chances(batch, density.clip(min=0))
    # A compound that could hardly be drawn has no negatives to be compared with.
    kept = chances > 1e-12
    labels = np.arange(len(batch)) < len(batch) - len(negatives)
    return Examples(columns[:, kept], labels[kept], -np.log(chances[kept]))
