from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib import colormaps

import elemap as em
from elemap.plots.canvas import Canvas
from elemap.plots.labels import Labeller
from elemap.plots.style import subscripted

HALIDES = [metal + halogen for metal in ("Li", "Na", "K", "Rb") for halogen in ("F", "Cl", "Br")]


def texts(figure):
    return [text.get_text() for text in figure.axes[0].texts[1:]]


def test_a_small_table_has_every_point_labelled_with_no_overlap():
    chart = em.Map().fit([*HALIDES, "Fe2O3", "TiO2"])
    figure = em.plots.map(chart)
    axes = figure.axes[0]
    assert sorted(texts(figure)) == sorted(map(subscripted, [*HALIDES, "Fe2O3", "TiO2"]))
    boxes = [text.get_window_extent() for text in axes.texts[1:]]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert sorted(axes.collections[0].get_offsets().tolist()) == sorted(chart.coordinates.tolist())
    # A ruler reads the same both ways.
    across, up = np.diff(axes.transData.transform([(0, 0), (1, 1)]), axis=0)[0]
    assert across == pytest.approx(up)


def test_a_leader_line_passes_through_no_other_point():
    axes = Canvas(7, 4.5).add_plain_axes()
    axes.set(xlim=(-1, 1), ylim=(-1, 1))
    labeller, pair = Labeller(axes), np.array([[0, 0], [0.02, 0]])
    labeller.keep_clear(pair, 2)
    for name, point in zip(("left", "right"), pair, strict=True):
        assert labeller.add(name, point, (12,))
    left, right = (text.get_position()[0] for text in axes.texts)
    assert left < 0 < 0.02 < right


def test_amounts_converted_from_mass_are_labelled_to_four_figures():
    # 70 / 55.845 and 30 / 26.9815 mol are 52.99 and 47.01 at%.
    figure = em.plots.map(em.Map().fit(pd.DataFrame({"alloy (wt%)": ["Fe70Al30"]})))
    assert texts(figure) == [subscripted("Fe52.99Al47.01")]


def test_marks_are_joined_by_their_true_distance():
    figure = em.plots.map(em.Map().fit(HALIDES), mark=["LiI", "CsI"], place=["MgO"])
    assert {"LiI", "CsI", "MgO", "2"} <= set(texts(figure))  # Li is 12 and Cs is 8.


def test_users_text_is_not_read_as_mathematics(tmp_path):
    frame = pd.DataFrame({"formula": ["NaCl", "KCl"], r"$\bad{$": [r"$\oops$", "_a2"]})
    figure = em.plots.map(em.Map().fit(frame), color=r"$\bad{$", label=r"$\bad{$")
    em.plots.save(figure, tmp_path / "map.svg")
    assert {text.get_text() for text in figure.axes[0].get_legend().texts} == {r"\$\oops\$", "_a2"}


def test_a_large_set_is_shaded_in_the_colours_of_its_points(tmp_path):
    amounts = np.random.default_rng(0).random((25_000, 2)) + 0.01
    salts = np.arange(25_000)[:, None] % 2 == 0
    batch = em.Compositions.from_padded(np.where(salts, [55, 9], [26, 28]), amounts)
    chart = em.Map("pca").fit(batch)
    figure = em.plots.map(chart, color="electronegativity")
    image = figure.axes[0].images[0].get_array()
    for row, end in ((0, 1.0), (1, 0.0)):
        across, up = figure.axes[0].transLimits.transform(chart.coordinates[row])
        pixel = image[int(up * image.shape[0]), int(across * image.shape[1])]
        assert pixel[:3].tolist() == pytest.approx(colormaps["viridis"](end)[:3], abs=0.02)
        assert pixel[3] > 0.5
    assert image[0, 0, 3] == 0
    em.plots.save(figure, tmp_path / "map.pdf")
    assert (tmp_path / "map.pdf").stat().st_size < 1e6


@pytest.mark.parametrize(
    ("dimensions", "formulas", "color"),
    [
        (1, HALIDES, "cluster"),
        (2, ["Fe"], "cluster"),
        (3, HALIDES, "none"),
        (2, ["EsO"], "stoichiometry"),
    ],
)
def test_odd_maps_are_drawn_with_their_points_in_view(dimensions, formulas, color):
    chart = em.Map(dimensions=dimensions).fit(formulas)
    chart.cluster()
    axes = em.plots.map(chart, color=color).axes[0]
    shares = axes.transLimits.transform(axes.collections[0].get_offsets())
    assert len(shares) == len(formulas)
    assert ((shares > 0) & (shares < 1)).all()
    assert ("First 2 of 3" in axes.texts[0].get_text()) == (dimensions == 3)
