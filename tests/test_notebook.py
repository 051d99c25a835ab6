"""What Jupyter shows for each kind of result, as IPython's own formatter makes it."""

import io

import pytest
from IPython.core.formatters import DisplayFormatter
from matplotlib.figure import Figure
from matplotlib.image import imread

import elemap as em

SALTS = ["NaCl", "KCl", "MgO", "CaO"]
RESULTS = {
    "Compositions": lambda: em.Compositions(SALTS),
    "Reading": lambda: em.read_formulas([*SALTS, "<b>"]),
    "TransportPlan": lambda: em.explain("NaCl", "KCl"),
    "Database": lambda: em.Database.from_table(SALTS),
    "Neighborhood": lambda: em.Database.from_table(SALTS).neighborhood("LiCl"),
    "Map": lambda: em.Map().fit(SALTS),
    "View": lambda: em.Map().fit(SALTS).view(),
    "Family": lambda: em.family(1, 2),
    "ElementSimilarity": em.element_similarity,
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_is_a_headline_and_a_table(name):
    shown, _ = DisplayFormatter().format(RESULTS[name]())
    assert shown["text/html"].count("<table") == 1
    assert "<b>" not in shown["text/html"]
    assert "\n" not in shown["text/plain"]
    assert "array(" not in shown["text/plain"]


def test_a_figure_shows_without_pyplot_and_is_twice_as_sharp_as_its_width():
    shown, about = DisplayFormatter().format(em.plots.transport(em.explain("NaCl", "KCl")))
    assert shown.keys() == {"text/plain", "image/png"}
    assert imread(io.BytesIO(shown["image/png"])).shape[1] == 2 * about["image/png"]["width"]


def test_the_inline_backend_replaces_that_picture_and_adds_none():
    formatter = DisplayFormatter()
    formatter.formatters["image/png"].for_type(Figure, lambda figure: b"inline")
    shown, _ = formatter.format(em.plots.transport(em.explain("NaCl", "KCl")))
    assert shown.keys() == {"text/plain", "image/png"}
    assert shown["image/png"] == b"inline"
