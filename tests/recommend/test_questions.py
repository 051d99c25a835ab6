from itertools import combinations, product
from math import gcd

import pytest

import elemap as em
from elemap.chemistry.identity import composition_keys
from elemap.recommend.ion_files import read_ions
from elemap.recommend.questions import Question, named_space


def candidates(*end_members, **question):
    found = Question(end_members or None, **question).candidates
    if isinstance(found, em.Compositions):
        return found
    return em.Compositions.concatenate(list(found.batches()))


def holds(batch, *formulas):
    keys = set(composition_keys(batch))
    return [key in keys for key in composition_keys(em.Compositions(formulas))]


def test_the_pseudo_binary_space_follows_the_papers_rule():
    cations = {"Li": [1], "Fe": [2, 3], "S": [6], "Ti": [4]}
    expected = [
        {a: i, b: j, x: k}
        for x, charge in {"O": -2, "S": -2, "F": -1}.items()
        for a, b in combinations(cations.keys() - {x}, 2)
        for i, j, k in product(range(1, 16), repeat=3)
        if gcd(i, j, k) == 1
        and any(p * i + q * j + charge * k == 0 for p in cations[a] for q in cations[b])
    ]
    found = candidates(space="pseudo-binary", ions="Li+ Fe2+ Fe3+ S6+ Ti4+ O2- S2- F-")
    assert sorted(composition_keys(found)) == sorted(composition_keys(em.Compositions(expected)))


def test_the_whole_pseudo_binary_space_has_no_repeats():
    keys = composition_keys(candidates(space="pseudo-binary"))
    assert len(keys) == len(set(keys)) == 1_090_649


def test_pseudo_ternaries_are_oxides_nitrides_and_sulfides():
    found = candidates(space="pseudo-ternary", include="Li Ge P")
    wanted = ["Li7GePS8", "LiGePO5", "Li3GePN4", "LiGePF10"]
    assert holds(found, *wanted) == [True, True, True, False]


def test_a_space_is_narrowed_by_elements_also_outside_the_papers_table():
    found = candidates(space="pseudo-binary", anions="O", include="Yb", exclude="Al Ga")
    assert holds(found, "YbFeO3", "YbAlO3", "LaFeO3", "YbFeS3") == [True, False, False, False]


def test_a_set_of_elements_allows_mixed_anions_and_mixed_valence():
    assert holds(candidates(elements="Ba Ta O N"), "BaTaO2N", "BaTaON3") == [True, False]
    assert holds(candidates(elements="Li Mn O"), "LiMn2O4", "LiMnO7") == [True, False]


def test_alloys_have_no_charge_rule():
    assert len(candidates(elements="Ni Al", max_amount=3)) == 7  # 3 × 3, less 2:2 and 3:3.
    assert holds(candidates(space="ternary", include="Ce Cu"), "CeCu2Si2", "CeCuO7") == [
        True,
        False,
    ]


def test_subsystems_are_the_default_for_end_members_only():
    members = ("Li2S", "GeS2", "P2S5")
    assert holds(candidates(*members), "Li3PS4", "Li7GePS8", "Li2S") == [True, True, False]
    assert set(candidates(*members, subsystems=False).sizes) == {4}
    assert set(candidates(elements="Li P S").sizes) == {3}
    assert set(candidates(elements="Li P S", subsystems=True).sizes) == {2, 3}


def test_membership_needs_no_listing_of_the_space():
    batch = em.Compositions(["BaTiO3", "BaTiO7", "BaO", "Ba16TiO18", "UTiO4"])
    assert named_space("pseudo-binary").members(batch).tolist() == [True] + [False] * 4


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({}, "give one of"),
        ({"end_members": ["Li2S"]}, "two to four end members"),
        ({"end_members": ["Li2S", "EsS"]}, "properties of Es"),
        ({"end_members": ["Li2S", "GeS2"], "include": "O"}, "no mixture"),
        ({"elements": "Ne O"}, "no charge is listed for Ne"),
        ({"elements": "F O"}, "no charge-neutral candidate .* its ions are F-, O2-"),
        ({"elements": "Li"}, "2 to 7 different elements"),
        ({"elements": "Li O", "max_amount": 1000}, "largest amount must be from 1 to 50"),
        ({"space": "pseudo-binary", "anions": "Na"}, "Na is not among the anions"),
        ({"space": "pseudo-binary", "include": "Li", "exclude": "Li"}, "both included and"),
        ({"space": "pseudo-binary", "include": "Li Na K O"}, "no pseudo-binary system"),
        ({"space": "cubic"}, "no space 'cubic'"),
    ],
)
def test_a_question_without_candidates_says_why(question, message):
    with pytest.raises(em.InputError, match=message):
        Question(**question)


@pytest.mark.parametrize(
    "text",
    [
        "ion\nFe2+\nFe3+\nO2-\n",
        "element,charge\nFe,2\nFe,3\nO,-2\n",
        "Charge state;Element\n2+;Fe\n3+;Fe\n2-;O\n",
        'element,charges\nFe,"2, 3"\nO,-2\n',
    ],
)
def test_a_table_of_ions_is_read_in_its_usual_layouts(tmp_path, text):
    (tmp_path / "ions.csv").write_text(text)
    assert read_ions(tmp_path / "ions.csv") == {26: (2, 3), 8: (-2,)}


def test_a_bad_row_of_ions_is_located(tmp_path):
    (tmp_path / "ions.csv").write_text("element,charge\nFe,2\nO,\n")
    with pytest.raises(em.InputError, match="line 3"):
        read_ions(tmp_path / "ions.csv")
