import lightgbm
import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from elemap.recommend.models.forest import fit_forest
from elemap.recommend.models.linear import fit_logistic
from elemap.recommend.models.network import REACH, Network
from elemap.recommend.models.trees import Classifier, from_lightgbm


def problem(count, seed):
    """Return features, true log odds that no linear model reaches, and labels."""
    random = np.random.default_rng(seed)
    features = random.standard_normal((count, 5), np.float32)
    odds = 2 * features[:, 0] * features[:, 1] + features[:, 2] - 1
    return features, odds, random.random(count) < expit(odds)


def test_logistic_regression_is_scikit_learns():
    features, _, labels = problem(3000, 0)
    scaled = (features - features.mean(axis=0)) / features.std(axis=0)
    expected = LogisticRegression(tol=1e-8).fit(scaled, labels).decision_function(scaled)
    weights = fit_logistic(features.T, labels)
    np.testing.assert_allclose(features @ weights[:-1] + weights[-1], expected, atol=0.01)


def test_converted_trees_answer_as_lightgbm_does():
    features, _, labels = problem(2000, 0)
    settings = {"objective": "binary", "use_missing": False, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(features, labels), 20)
    ours = Classifier(np.zeros(6), *from_lightgbm(booster)).add_up(features)
    np.testing.assert_allclose(ours, booster.predict(features, raw_score=True), atol=1e-12)


def test_the_forest_predicts_as_well_as_scikit_learns():
    (features, _, labels), (fresh, odds, _) = problem(3000, 0), problem(2000, 1)
    forest = Classifier(np.zeros(6), *fit_forest(features.T.copy(), labels, 60, 0))
    theirs = RandomForestClassifier(60, random_state=0).fit(features, labels).predict_proba(fresh)
    errors = [np.abs(p - expit(odds)).mean() for p in (forest.add_up(fresh), theirs[:, 1])]
    assert errors[0] == pytest.approx(errors[1], rel=0.1)
    assert np.array_equal(forest.add_up(features) > 0.5, labels)


@pytest.fixture(scope="module")
def network():
    """Train on negatives that were thinned unevenly, by a known chance."""
    features, _, labels = problem(120_000, 0)
    random = np.random.default_rng(1)
    chances = expit(2 * features[:, 3] - 1)
    kept = labels | (random.random(len(labels)) < chances)
    features, labels, offsets = features[kept], labels[kept], -np.log(chances[kept])
    start = Network.start(fit_logistic(features.T, labels, offsets), features)
    return start.averaged([start.grown(features, labels, offsets, random) for _ in range(2)])


def test_the_network_recovers_true_probabilities_from_thinned_negatives(network):
    fresh, odds, _ = problem(2000, 2)
    assert np.abs(expit(network.log_odds(fresh)) - expit(odds)).mean() < 0.03


def test_the_networks_kernel_is_the_matrix_product(network):
    fresh = 3 * problem(50, 3)[0]
    inputs = ((fresh - network.centre) * network.scale).clip(-REACH, REACH)
    units = np.maximum(inputs @ network.inner[:-1] + network.inner[-1], 0)
    expected = units @ network.outer + fresh @ network.linear[:-1] + network.linear[-1]
    np.testing.assert_allclose(network.log_odds(fresh), expected, atol=1e-4)
