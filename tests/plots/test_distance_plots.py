from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from matplotlib.text import Text

import elemap as em

TEN = ("LiNaKMgCaAlSi3P2O12F", "TiVCrMnFe2CoNi3CuZnS9")


def overlapping(figure):
    figure.draw_without_rendering()
    boxes = [(text.get_text(), Text.get_window_extent(text)) for text in figure.axes[0].texts]
    return [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)]


@pytest.mark.parametrize("metric", ["mod_petti", "magpie_sc"])
def test_a_plan_of_ten_elements_a_side_labels_every_move_readably(metric):
    plan = em.explain(*TEN, metric)
    figure = em.plots.transport(plan)
    labels = [text.get_text() for text in figure.axes[0].texts]
    assert {*plan.source, *plan.target} <= set(labels)
    products = [float(label.split("=")[1]) for label in labels if "=" in label]
    assert sum(products) == pytest.approx(plan.distance, rel=1e-3)
    assert not overlapping(figure)


def test_neighbours_stand_at_their_true_distances():
    around = em.Database.bundled().neighborhood("Li6PS5Cl", 30)
    table = around.neighbors
    expected = em.cdist(["Li6PS5Cl"], table["formula"])[0]
    np.testing.assert_allclose(np.hypot(table["x"], table["y"]), expected)
    assert not overlapping(em.plots.neighborhood(around))


def test_the_commands_write_figures(run):
    run("distance", *TEN, "--plot", "plan.svg")
    run("search", "NaCl", "-k", 1, "--plot", "near.png")
    assert b"<svg" in Path("plan.svg").read_bytes()
    assert Path("near.png").read_bytes().startswith(b"\x89PNG")
