import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import neighbors
from sklearn.base import clone
from sklearn.cluster import DBSCAN
from sklearn.compose import ColumnTransformer
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import elemap as em
from elemap import learn
from elemap.learn import inputs

ESTIMATORS = [
    learn.DescriptorTransformer(),
    learn.KernelTransformer(),
    learn.NeighborsClassifier(),
    learn.NeighborsRegressor(),
    learn.NeighborsTransformer(),
]


@pytest.fixture(scope="module")
def alloys():
    """Eighty alloys at different distances from each other, and a target that varies smoothly."""
    amounts = np.random.default_rng(0).dirichlet(np.ones(4), 80).round(6) + 0.01
    formulas = [f"Li{a:.6f}Ti{b:.6f}Cu{c:.6f}Sn{d:.6f}" for a, b, c, d in amounts]
    return formulas, amounts @ [0, 1, 2, 3]


@pytest.mark.filterwarnings("ignore:Can't test estimator")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_mixin_order",
        "check_valid_tag_types",
        "check_do_not_raise_errors_in_init_or_set_params",
    ],
)
def test_checks_that_need_no_data(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)
    estimator_checks.check_estimator(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_fit_score_takes_y",
        "check_estimators_overwrite_params",
        "check_dont_overwrite_parameters",
        "check_estimators_fit_returns_self",
        "check_estimators_pickle",
        "check_pipeline_consistency",
        "check_methods_sample_order_invariance",
        "check_methods_subset_invariance",
        "check_fit_idempotent",
        "check_dict_unchanged",
    ],
)
def test_checks_whose_numbers_are_turned_into_formulas(estimator, check, monkeypatch):
    def as_formulas(X):
        return em.Compositions({"Li": np.exp(row[0] / 50), "Cu": abs(row[-1]) + 1} for row in X)

    monkeypatch.delattr(inputs.FormulaEstimator, "__sklearn_tags__")
    for module in (inputs, sys.modules[type(estimator).__module__]):
        monkeypatch.setattr(module, "formula_column", as_formulas)
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_every_shape_of_column_gives_one_result(estimator, alloys):
    formulas, target = alloys

    def result(column):
        model = pickle.loads(pickle.dumps(clone(estimator).fit(column, target > 1.5)))
        made = (model.predict if hasattr(model, "predict") else model.transform)(column)
        return made.toarray() if hasattr(made, "toarray") else made

    expected = result(formulas)
    series = pd.Series(formulas, index=range(80, 0, -1))
    table = np.array(formulas)[:, None]
    for column in (series, series.to_frame(), table[:, 0], table, table.tolist()):
        np.testing.assert_array_equal(result(column), expected)
    with pytest.raises(em.InputError, match="one column of formulas, not 2"):
        result(pd.DataFrame({"a": formulas, "b": formulas}))


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_predictions_are_scikit_learns_on_the_full_matrix(weights, alloys):
    formulas, target = alloys
    train, test = formulas[:60], formulas[55:]
    within, across = em.cdist(train, train), em.cdist(test, train)
    for y in (target[:60], np.column_stack([target, -target])[:60]):
        theirs = neighbors.KNeighborsRegressor(weights=weights, metric="precomputed").fit(within, y)
        ours = learn.NeighborsRegressor(weights=weights).fit(train, y)
        np.testing.assert_allclose(ours.predict(test), theirs.predict(across))
    labels = np.array(["low", "middle", "high"])[np.digitize(target[:60], [1.3, 1.8])]
    theirs = neighbors.KNeighborsClassifier(weights=weights, metric="precomputed")
    ours = learn.NeighborsClassifier(weights=weights).fit(train, labels)
    theirs.fit(within, labels)
    np.testing.assert_allclose(ours.predict_proba(test), theirs.predict_proba(across))
    assert ours.predict(test).tolist() == theirs.predict(across).tolist()
    np.testing.assert_array_equal(ours.kneighbors().rows, theirs.kneighbors()[1])


def test_predictions_come_with_their_distances():
    model = learn.NeighborsRegressor(2).fit(["NaCl", "LiCl", "MgO"], [1, 3, 100])
    table = model.predict_with_distances(pd.Series(["KCl"], index=["mine"]))
    assert table.loc["mine"].tolist() == ["KCl", 2, "NaCl", 0.5, 0.75]


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({"n_neighbors": 3}, [1, 2], "2 training formulas"),
        ({"n_neighbors": 1}, [1, np.nan], "NaN"),
        ({"n_neighbors": 1}, [1, 2, 3], "inconsistent"),
        ({"weights": "near"}, [1, 2], "weights"),
    ],
)
def test_a_fit_that_would_mislead_is_refused(settings, y, message):
    with pytest.raises(ValueError, match=message):
        learn.NeighborsRegressor(**settings).fit(["NaCl", "KCl"], y)


def test_descriptors_keep_their_names_in_a_column_transformer():
    table = pd.DataFrame({"formula": ["NaCl", "Fe2O3"], "kelvin": [300, 400]}, index=[7, 3])
    step = ("", learn.DescriptorTransformer(), "formula")
    joined = ColumnTransformer([step], remainder="passthrough", verbose_feature_names_out=False)
    result = joined.set_output(transform="pandas").fit_transform(table)
    assert result.shape == (2, 276)
    assert result.loc[7, "mean_atomic_number"] == (11 + 17) / 2


def test_the_graph_feeds_estimators_that_take_precomputed_distances(alloys):
    formulas, target = alloys
    theirs = neighbors.KNeighborsRegressor(metric="precomputed")
    piped = make_pipeline(learn.NeighborsTransformer(), theirs).fit(formulas[:60], target[:60])
    direct = learn.NeighborsRegressor().fit(formulas[:60], target[:60])
    np.testing.assert_allclose(piped.predict(formulas[60:]), direct.predict(formulas[60:]))
    clusters = make_pipeline(
        learn.NeighborsTransformer(2), DBSCAN(1, min_samples=2, metric="precomputed")
    )
    assert clusters.fit_predict(["NaCl", "MgO", "NaCl", "Cu", "MgO"]).tolist() == [0, 1, 0, -1, 1]
    ones = learn.NeighborsTransformer(3, mode="connectivity").fit_transform(formulas)
    assert (ones.sum(axis=1) == 3).all()


@pytest.mark.parametrize(
    "metric", ["mod_petti", "pauling", "euclidean", "mean_magpie_sc", "elemnet"]
)
def test_the_kernel_is_positive_definite(metric, awkward):
    batch = awkward(150, symbols=["H", "Li", "O", "F", "Na", "Si", "S", "Fe", "Cu", "La", "Pb"])
    for length_scale in (0.1, 10, 1000):
        values = learn.MoversKernel(length_scale, metric=metric)(batch)
        np.testing.assert_allclose(values, np.exp(-em.cdist(batch, batch, metric) / length_scale))
        assert np.linalg.eigvalsh(values).min() > -1e-8


def test_a_metric_without_a_kernel_is_refused():
    with pytest.raises(em.InputError, match="positive definite under the metric magpie_sc"):
        learn.MoversKernel(metric="magpie_sc")
    with pytest.raises(em.InputError, match="positive definite"):
        learn.KernelTransformer(metric="mat2vec").fit(["NaCl"])


def test_the_kernels_gradient_is_its_slope(alloys):
    kernel, formulas = learn.MoversKernel(7), alloys[0][:9]
    values, gradient = kernel(formulas, eval_gradient=True)
    nudged = kernel.clone_with_theta(kernel.theta + 1e-6)(formulas)
    np.testing.assert_allclose(gradient[:, :, 0], (nudged - values) / 1e-6, atol=1e-5)
    assert learn.MoversKernel(7, "fixed")(formulas, eval_gradient=True)[1].shape == (9, 9, 0)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_gaussian_process_and_kernel_ridge_learn_from_formulas(alloys):
    formulas, target = pd.Series(alloys[0]), alloys[1]
    kernel = ConstantKernel() * learn.MoversKernel() + WhiteKernel(0.01)
    process = GaussianProcessRegressor(kernel, normalize_y=True).fit(formulas[:60], target[:60])
    assert process.score(formulas[60:], target[60:]) > 0.9
    _, spread = process.predict([formulas[0], "NaCl"], return_std=True)
    assert spread[0] < spread[1]

    ridge = make_pipeline(learn.KernelTransformer(), KernelRidge(0.01, kernel="precomputed"))
    grid = {"kerneltransformer__length_scale": [0.01, 50]}
    search = GridSearchCV(ridge, grid, cv=3).fit(formulas, target)
    assert search.best_params_ == {"kerneltransformer__length_scale": 50}
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("kind", [learn.KernelTransformer, learn.NeighborsTransformer])
def test_a_generator_is_both_fitted_and_transformed(kind):
    assert kind().fit_transform(iter(["NaCl", "KCl", "MgO"])).shape == (3, 3)


def test_a_kernel_table_keeps_the_index():
    transformer = learn.KernelTransformer().set_output(transform="pandas")
    assert transformer.fit_transform(pd.Series(["NaCl", "KCl"], [7, 3])).index.tolist() == [7, 3]
