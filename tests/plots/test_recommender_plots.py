import numpy as np
import pandas as pd
import pytest

import elemap as em
from elemap.chemistry.end_members import EndMembers
from elemap.plots.landscape_plot import positions
from elemap.plots.style import subscripted
from elemap.recommend.evaluation import Evaluation
from elemap.recommend.landscape import survey


def surveyed(members, mixtures, known):
    scores = 0.5 / 3.0 ** np.arange(len(mixtures))
    database = em.Database.from_table(known)
    return survey(EndMembers(members), em.Compositions(mixtures), scores, database)


def texts(axes):
    return {text.get_text() for text in axes.texts}


def test_the_triangle_names_corners_candidates_and_known_compounds():
    found = surveyed(["Li2S", "GeS2", "P2S5"], ["Li2GePS5.5", "Li2GeS3"], ["Li3PS4", "Li2O"])
    expected = {"Li2S", "GeS2", "P2S5", "Li2GePS5.5", "Li2GeS3", "Li3PS4"}
    assert texts(em.plots.landscape(found).axes[0]) == set(map(subscripted, expected))
    assert subscripted("Li2GeS3") not in texts(em.plots.landscape(found, labelled=0).axes[0])
    np.testing.assert_allclose(positions(found, found.candidates)[1], [0.5, 0], atol=1e-12)
    np.testing.assert_allclose(positions(found, found.known), [[1 / 8, 3**0.5 / 8]])


def test_the_line_puts_each_score_over_its_mole_fraction():
    found = surveyed(["BaO", "TiO2"], ["BaTi3O7", "BaTiO3"], ["BaTiO3"])
    _, candidates, known = em.plots.landscape(found).axes[0].collections
    np.testing.assert_allclose(candidates.get_offsets(), [[0.75, 0.5]])
    assert known.get_offsets()[0, 0] == pytest.approx(0.5)


@pytest.mark.parametrize("known", [["NaCl"], ["BaTiO3"]])
def test_a_system_with_nothing_known_or_nothing_new_is_drawn(known, tmp_path):
    figure = em.plots.landscape(surveyed(["BaO", "TiO2"], ["BaTiO3"], known))
    em.plots.save(figure, tmp_path / "line.svg")
    above = {label.get_text() for label in figure.axes[0].child_axes[0].get_xticklabels()}
    assert subscripted("BaTiO3") in (above if known == ["BaTiO3"] else texts(figure.axes[0]))


def test_four_end_members_cannot_be_drawn():
    with pytest.raises(em.InputError, match="two or three end members"):
        em.plots.landscape(surveyed(["Li2O", "Na2O", "K2O", "SiO2"], ["Li2SiO3"], ["NaCl"]))


def test_a_discovery_curve_is_the_mean_count_over_seeds():
    found = [True, False, True, False, False, True]
    runs = pd.DataFrame({"model": "m", "seed": [0] * 3 + [1] * 3, "rank": [1, 2, 3] * 2})
    figure = em.plots.discovery_curves(Evaluation(pd.DataFrame(), runs.assign(found=found), 30, 3))
    model, random = figure.axes[0].lines
    assert model.get_ydata().tolist() == [0, 0.5, 0.5, 1.5]
    np.testing.assert_allclose(random.get_ydata(), [0, 0.1, 0.2, 0.3])


def test_every_element_is_named_in_the_plane_and_on_the_tree():
    similarity = em.element_similarity()
    plane, tree = em.plots.element_map(similarity).axes
    symbols = set(similarity.table["element"])
    assert texts(plane) == {label.get_text() for label in tree.get_xticklabels()} == symbols


def test_elements_stand_in_their_groups_and_periods():
    places = {"H": (1, 1), "He": (18, 1), "Mg": (2, 3), "Al": (13, 3), "Sc": (3, 4), "Hf": (4, 6)}
    axes = em.plots.periodic_table(pd.Series(7, list(places))).axes[0]
    drawn = {text.get_text(): tuple(np.round(text.get_position())) for text in axes.texts[::2]}
    assert drawn == places


def test_a_family_has_a_panel_for_each_first_end_member():
    database = em.Database.from_table(["Na6ZnO4"])
    systems = em.family(1, 2, database=database, ions="K+ Na+ Ba2+ Zn2+ O2-")
    potassium, sodium = em.plots.family(systems).axes
    assert len(potassium.collections[1].get_offsets()) == 0
    assert sodium.collections[1].get_offsets().tolist() == [[0.25, 1]]
