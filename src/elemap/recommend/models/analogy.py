"""Trains the default model: hide some known compounds, and learn to find them from the rest."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.identity import composition_keys, distinct, locate
from elemap.recommend.models.evidence import gather
from elemap.recommend.models.features import FLOORS, features, swap_density
from elemap.recommend.models.known import Known
from elemap.recommend.models.linear import fit_logistic
from elemap.recommend.models.negatives import Sampler
from elemap.recommend.models.network import Network
from elemap.runtime.executors import map_with_progress

FOLDS = 5
# A database lacks whole papers, not single compounds, and lists a paper's entries together. So
# compounds are hidden in runs. Each member of the ensemble has its own length of run.
RUNS = (20, 40, 80, 160)
PILOT_DRAWS = 2  # For each ordered compound and fold.
DRAWS = 15
LEAST_DRAWS = 20_000
NEGATIVES_PER_HIDDEN = 6
EASY_NEGATIVES_KEPT = 0.01
# The network also learns its database's own habits. Giving the plain sum of analogues this share
# of the log odds finds more of the compounds of other sources.
ANALOGY_SHARE = 0.4


class Examples(NamedTuple):
    features: NDArray[np.float32]
    hidden: NDArray[np.bool_]
    offsets: NDArray[np.float64]  # Minus the log chance that a negative like this one is here.


def fit_analogy(known: Known, seed: int) -> Network:
    """Return a network that gives the log odds of being a hidden compound."""

    def joined(parts: list[Examples]) -> Examples:
        return Examples(*map(np.concatenate, zip(*parts, strict=True)))

    def fold_examples(member: int, fold: int, pilot: Network | None) -> Examples:
        hidden = folds_of(known, RUNS[member], np.random.default_rng([seed, member])) == fold
        random = np.random.default_rng([seed, member, fold, pilot is None])
        return examples(known, hidden, pilot, random)

    def grow(member: int) -> Network:
        mine = joined(parts[member * FOLDS : (member + 1) * FOLDS])
        return pilot.grown(*mine, np.random.default_rng([seed, member, FOLDS]))

    first = joined(
        map_with_progress(lambda f: fold_examples(0, f, None), range(FOLDS), "1/3 First fit")
    )
    linear = fit_logistic(first.features.T, first.hidden, first.offsets, ridge=10)
    pilot = Network.start(linear, first.features)
    parts = map_with_progress(
        lambda task: fold_examples(*divmod(task, FOLDS), pilot),
        range(len(RUNS) * FOLDS),
        "2/3 Hiding compounds",
    )
    network = pilot.averaged(map_with_progress(grow, range(len(RUNS)), "3/3 Learning"))
    return _blended(network, joined(parts[:FOLDS]))


def _blended(network: Network, seen: Examples) -> Network:
    """Mix in the sum of analogues, and set the intercept so that high scores are probabilities."""
    linear = (1 - ANALOGY_SHARE) * network.linear
    linear[list(FLOORS).index("ridge_all")] += ANALOGY_SHARE
    mixed = network._replace(linear=linear, outer=(1 - ANALOGY_SHARE) * network.outer)
    odds = mixed.log_odds(seen.features)
    high = odds >= np.median(odds[seen.hidden])
    no_features = np.empty((0, high.sum()), np.float32)
    linear[-1] += fit_logistic(no_features, seen.hidden[high], (seen.offsets + odds)[high])[0]
    return mixed._replace(linear=linear)


def folds_of(known: Known, run: int, random: np.random.Generator) -> NDArray[np.int64]:
    """Deal runs of neighbouring compounds out to the folds, at least 20 runs to each."""
    runs = known.sequence // np.clip(len(known) // (20 * FOLDS), 1, run)
    return np.asarray(random.permutation(int(runs.max()) + 1)[runs] % FOLDS)


def examples(
    known: Known, hidden: NDArray[np.bool_], pilot: Network | None, random: np.random.Generator
) -> Examples:
    """Return the hidden compounds and some negatives, as the other compounds see them.

    With a `pilot`, many more negatives are drawn, and those that it finds plausible are kept.
    """
    visible = known.only(~hidden)
    evidence = gather(visible)
    draws = (PILOT_DRAWS if pilot is None else DRAWS) * int(known.ordered.sum())
    sampler = Sampler(visible, evidence, max(draws, LEAST_DRAWS))
    drawn = sampler.draw(random)
    keys = composition_keys(drawn)
    first, _ = distinct(keys)
    negatives = drawn[first[locate(keys[first], composition_keys(known.batch)) < 0]]
    batch = Compositions.concatenate([known.batch[hidden & known.ordered], negatives])
    labels = np.arange(len(batch)) < len(batch) - len(negatives)
    table = features(batch, evidence)
    chances = sampler.chances(batch, swap_density(table))
    kept = chances > 1e-12  # One that could hardly be drawn has no negatives to be compared with.
    if pilot is not None:
        wanted = NEGATIVES_PER_HIDDEN * np.exp(pilot.log_odds(table).clip(max=0))
        share = (wanted / chances.clip(min=1e-12) + EASY_NEGATIVES_KEPT).clip(max=1)
        kept &= labels | (random.random(len(batch)) < share)
        chances *= share
    return Examples(table[kept], labels[kept], -np.log(chances[kept]))
