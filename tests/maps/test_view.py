import numpy as np
import pandas as pd
import pytest

import elemap as em
from elemap.maps.coloring import by_column

ELECTROLYTES = ["Li1.3Al0.3Ti1.7(PO4)3", "La0.5Li0.35TiO3", "Li6PS5Cl"]


def test_marks_carry_the_true_distances_of_the_papers_three_electrolytes(families):
    view = em.Map().fit(families(5)).view(mark=ELECTROLYTES)
    assert [link[:2] for link in view.links] == [(15, 16), (15, 17), (16, 17)]
    assert [link.distance for link in view.links] == pytest.approx(
        [10.385, 28.604, 18.219], abs=1e-3
    )


def test_a_column_of_the_placed_table_colours_only_its_rows():
    samples = pd.DataFrame({"formula": ["LiCl", "oops", "LiBr"], "Yield ": [10, 20, 30]})
    view = em.Map().fit(["NaCl", "KCl"]).view(place=samples, color="yield")
    assert np.array_equal(
        view.coloring(view.color).values, [np.nan, np.nan, 10, 30], equal_nan=True
    )


def test_the_users_columns_keep_names_that_the_map_also_uses():
    frame = pd.DataFrame({"formula": ["NaCl", "KCl"], "x": [5, 6], "blocks": ["a", "b"]})
    view = em.Map().fit(frame).view(color="blocks")
    assert list(view.table) == ["formula", "x", "blocks", "map_x", "y"]
    assert view.coloring("blocks").names == ["a", "b"]


def test_a_named_index_and_a_numbered_column_serve_as_columns():
    frame = pd.DataFrame({"formula": ["NaCl", "KCl"], 300: [1, 2]}, pd.Index(["a", "b"], name="id"))
    view = em.Map().fit(frame).view(label="id", color=300)
    assert (view.names.tolist(), view.coloring(view.color).values.tolist()) == (["a", "b"], [1, 2])


def test_a_close_up_holds_one_cluster_and_what_is_placed_in_it(families):
    chart = em.Map().fit(families(10))
    alloys = chart.cluster()[-1]
    view = chart.view(zoom=alloys, place=["FeNi3", "Li7La3Zr2O12"])
    assert [set(row) for row in view.compositions] == [{"Fe", "Ni"}] * 11


def test_conductivities_get_a_logarithmic_scale_and_bounds_no_colour():
    scale = by_column("σ", pd.Series(["1e-8", "1,0E-5", " 0.01", "<1E-10", None]))
    assert scale.logarithmic
    assert np.allclose(scale.shares, [0, 0.5, 1, np.nan, np.nan], equal_nan=True)


@pytest.mark.parametrize("cells", [[0, 5, 1e6], [-1, 1e-9, 1], [3, 3, 3], [0, 0, np.inf], [np.nan]])
def test_other_numbers_get_a_linear_scale_with_some_length(cells):
    scale = by_column("T", pd.Series(cells, dtype=float))
    assert not scale.logarithmic
    assert np.isfinite([scale.low, scale.high]).all()
    assert scale.low < scale.high


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["950", "1,200", None], [950, 1200]),
        (["1,200.5", "3", None], [1200.5, 3]),
        (["0,950", "1,200", None], [0.95, 1.2]),
        (["2", "1,125", None], [2, 1.125]),
        (["1.200,5", "1\u00a0300,5", None], [1200.5, 1300.5]),
        (["85%", "7.5 %", None], [85, 7.5]),
    ],
)
def test_numbers_are_read_as_a_spreadsheet_shows_them(cells, expected):
    assert by_column("T", pd.Series(cells)).values[:2].tolist() == expected


def test_rare_categories_share_one_colour():
    cells = pd.Series(["garnet", "garnet ", "", *(f"kind {letter}" for letter in "abcdefghijklmn")])
    coloring = by_column("family", cells)
    assert (len(coloring.names), coloring.names[0], coloring.rest) == (12, "garnet", "other")
    assert coloring.codes[:3].tolist() == [0, 0, -1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"color": "yield"}, "cannot colour by 'yield'. Choose from 'blocks'"),
        ({"label": "id"}, "cannot label by 'id'"),
        ({"zoom": 0}, "no cluster 0"),
        ({"mark": ["NaCl"] * 9}, "at most 8"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(em.InputError, match=message):
        em.Map().fit(["NaCl", "KCl"]).view(**options)
