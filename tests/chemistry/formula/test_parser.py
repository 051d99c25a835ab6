"""Formulas as people type them. All three files of cases are model-labelled."""

import json
import pickle
import re
from collections import Counter
from fractions import Fraction
from pathlib import Path

import pytest

import elemap as em
from elemap.chemistry.formula.scanner import scan

HERE = Path(__file__).parent
VARIABLES = {"x": 0.2, "y": 0.1, "delta": 0.05}


def sections(name):
    """Return the lines under each [heading] of a file."""
    _, *pieces = re.split(r"\n\n\[(.*)\]\n", (HERE / name).read_text("utf-8").rstrip("\n"))
    return dict(zip(pieces[::2], [lines.split("\n") for lines in pieces[1::2]], strict=True))


def atoms(listed):
    amounts = Counter()
    for symbol, amount in re.findall(r"([A-Z][a-z]?)(\S*)", listed):
        amounts[symbol] += float(Fraction(amount or 1))
    return amounts


def outcome(text, variables=None):
    try:
        return dict(em.parse(text, variables))
    except em.FormulaError as error:
        return error.reason


SAMPLE = [json.loads(line) for line in (HERE / "formula_cases.jsonl").read_bytes().splitlines()]
READ, REFUSED = sections("read.txt"), sections("refused.txt")


@pytest.mark.parametrize("kind", sorted({case["kind"] for case in SAMPLE}))
def test_sample_is_read_or_refused_as_labelled(kind):
    for case in (case for case in SAMPLE if case["kind"] == kind):
        if "expect" in case:
            assert outcome(case["text"]) == pytest.approx(case["expect"]), case["text"]
        else:
            assert isinstance(outcome(case["text"]), str), case["text"]


@pytest.mark.parametrize("kind", READ)
def test_unambiguous_variants_are_read(kind):
    for line in READ[kind]:
        text, listed = line.split(" => ")
        assert outcome(text, VARIABLES) == pytest.approx(dict(atoms(listed))), text


@pytest.mark.parametrize("cause", REFUSED)
def test_doubtful_variants_are_refused_for_their_cause(cause):
    for text in REFUSED[cause]:
        reason = outcome(text)
        assert isinstance(reason, str), text
        assert cause in reason, text


def test_a_scanned_column_gives_what_each_cell_gives_alone():
    texts = [case["text"] for case in SAMPLE] + [
        text for group in REFUSED.values() for text in group
    ]
    texts += [line.split(" => ")[0] for group in READ.values() for line in group]
    sizes, elements, amounts = scan(texts)
    read = em.Compositions.from_arrays(elements, amounts, [0, *sizes[sizes > 0].cumsum()])
    assert len(read) > 100
    assert [dict(row) for row in read] == [outcome(texts[row]) for row in sizes.nonzero()[0]]


def test_the_tables_of_the_manual_are_true():
    page = (HERE.parents[2] / "docs" / "formulas.md").read_text("utf-8")

    def examples(heading, column):
        rows = re.search(rf"(?s)# {heading}\n\n(.*?)\n\n", page)[1].split("\n")[2:]
        return [text for row in rows for text in re.findall("`(.*?)`", row.split("|")[column])]

    for text in examples("What is read", 2) + examples("What is refused", 3):
        assert isinstance(outcome(text), dict), text
    for text in examples("What is refused", 2):
        assert isinstance(outcome(text), str), text
    noted = "Conventions that leave a note"
    for text, meant in zip(examples(noted, 1), examples(noted, 2), strict=True):
        assert (em.parse(text).formula, len(em.parse(text).notes)) == (meant, 1)


def test_amounts_are_rounded_once():
    # In floats, 1 - 3 * 0.1 is 0.7 less one bit, and 0.1 + 0.2 is 0.3 plus one.
    assert em.parse("Li1-3xAlxO", {"x": 0.1})["Li"] == 0.7
    assert em.parse("Fe0.1NiFe0.2")["Fe"] == 0.3
    assert "La" not in em.parse("La1-3xSr3xO", {"x": 1 / 3})


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("CuSO4.5H2O", "water of hydration"),
        ("Fe0,95O", "decimal point"),
        ("La0·7Sr0·3MnO3", "decimal point"),
        ("FE2O3", "Fe2O3"),
        ("β-Li3PS4", "β is read as a phase label"),
        ("D2O", "hydrogen"),
        ("Fe-30at%Ni", "balance"),
        ("(Li2S)75(P2S5)25", "mole percent"),
        ("Fe(2)O(3)", "amounts"),
    ],
)
def test_a_reading_that_rests_on_a_convention_says_so(text, note):
    assert note in "; ".join(em.parse(text).notes)


@pytest.mark.parametrize("text", ["NaCl", "CuSO4·5H2O", "Fe₂O₃", "75Li2S-25P2S5", "Fe³⁺₂O₃"])
def test_a_plain_reading_has_no_note(text):
    assert em.parse(text).notes == ()


@pytest.mark.parametrize(
    ("text", "character"),
    [
        ("Ca(OH2", "("),
        ("  La<sub>2-x</sub>Sr", "x"),
        ("Fe₂O₃ ?", "?"),
        ("β-Li3PQ4", "Q"),
        ("Bi$_2$Te$_3$;", ";"),
        ("BaTi03", "0"),
    ],
)
def test_an_error_points_into_the_text_as_given(text, character):
    with pytest.raises(em.FormulaError) as caught:
        em.parse(text)
    assert caught.value.position == text.index(character)
    assert f"At character {text.index(character) + 1}" in str(caught.value)


def test_an_error_is_a_value_error_that_can_cross_processes():
    with pytest.raises(ValueError, match=r"--set x=") as caught:
        em.parse("La2-xSrxCuO4")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    ("text", "options", "listed"),
    [
        ("(CoCrFeNi)94Ti2Al4", {"percent_groups": "share"}, "Co23.5 Cr23.5 Fe23.5 Ni23.5 Ti2 Al4"),
        ("(CoCrFeNi)94Ti2Al4", {"percent_groups": "multiply"}, "Co94 Cr94 Fe94 Ni94 Ti2 Al4"),
        ("(Li2S)75(P2S5)25", {"percent_groups": "share"}, "Li150 S200 P50"),
        ("LiT", {"tritium": True}, "Li H"),
        ("NaN", {"literal": True}, "Na N"),
        ("YBCO", {"literal": True}, "Y B C O"),
        ("Al203", {"literal": True}, "Al203"),
        ("Ca0.5Si1.5H2O", {"literal": True}, "Ca0.5 Si1.5 H2 O"),
    ],
)
def test_an_option_settles_what_is_otherwise_refused(text, options, listed):
    assert dict(em.parse(text, **options)) == atoms(listed)


@pytest.mark.parametrize(
    ("text", "variables", "cause"),
    [
        ("Fe1-xO", {"x": 2}, "negative"),
        ("Fe1-xO", {"x": float("inf")}, "not finite"),
        ("Fe1-xO", {"x": float("nan")}, "no value"),
        ("SrFeO3±δ", {"delta": 0.1}, "add or subtract"),
        ("Fe1-xO (x = 0.1)", {"x": 0.2}, "given as 0.2"),
        ("FeO (x = 0.1)", {}, "no amount uses it"),
        ("Li2Sn (n = 8)", {}, "no amount uses it"),
        ("BaTiO3-xBiFeO3", {"x": 0.1}, "could be part of an amount"),
        ("Ba1xSrxTiO3", {"x": 0.1}, "sign may be missing"),
        ("La2xSrxCuO4", {"x": 0.1}, "sign may be missing"),
        ("La2 xSrxCuO4-x", {"x": 0.1}, "sign may be missing"),
        ("YBa2Cu3O7δ", {"delta": 0.1}, "sign may be missing"),
        ("Fe2*xO", {"x": 0.1}, "times sign"),
        ("Fe1-xO", {"x": "a lot"}, "must be a number"),
        ("Fe1-xO", {"X": 0.1}, "one small letter"),
    ],
)
def test_values_that_make_no_formula_are_refused(text, variables, cause):
    with pytest.raises(ValueError, match=cause):
        em.parse(text, variables)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("NaCl" * 1001, "longer than 4,000"),
        ("(" * 17 + "NaCl" + ")" * 17, "more than 16 deep"),
        ("(" * 3999, "more than 16 deep"),
        ("Na" + "1" * 41 + "Cl", "too long"),
        ("Na1e200Cl", "outside"),
        ("Na1e-200Cl", "outside"),
        ("Na\x02Cl", "control character"),
        (3.5, "text, not float"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_text_past_a_limit_is_refused_in_one_short_line(text, cause):
    with pytest.raises(em.FormulaError, match=cause) as caught:
        em.parse(text)
    assert len(str(caught.value)) < 200


def test_text_at_the_limits_is_read():
    assert em.parse("NaCl" * 1000) == {"Na": 1000, "Cl": 1000}
    assert em.parse("(" * 16 + "NaCl" + ")2" * 16) == {"Na": 2**16, "Cl": 2**16}


def test_an_option_settles_a_site_that_is_written_without_commas():
    shared = em.parse("(MgCoNiCuZn)O", percent_groups="share")
    assert dict(shared) == {"Mg": 0.2, "Co": 0.2, "Ni": 0.2, "Cu": 0.2, "Zn": 0.2, "O": 1}
    assert dict(em.parse("(BiSb)2Te3", percent_groups="multiply")) == {"Bi": 2, "Sb": 2, "Te": 3}
