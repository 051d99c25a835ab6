"""What holds for any text: the three readers agree, and printing can be undone."""

import random
import re
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pymatgen.core import Composition as PeerComposition

import elemap as em
from elemap.chemistry.elements import SYMBOLS
from elemap.chemistry.formula.lookalikes import LISTED
from elemap.chemistry.formula.options import DEFAULTS
from elemap.chemistry.formula.parser import parse_fully
from elemap.chemistry.formula.quick import read_plain
from elemap.chemistry.formula.scanner import scan
from elemap.chemistry.formula.series import read_series

# Pieces that lie on or beside the rules by which text is refused.
WORDS = """
    H H O O O O C N S I V B P F Y K U W Li Na Ca Fe Co Cu Si Cl Se Te Al Ti Zr Mg Ni Po No Ac Pr Cn
    Pt B2 H2O2 H2O H2O H20 OH NH3 CO2 CO3 CN PO4 CH3OH C2H5OH Y2O3 CaO KNN AlON CaCo3 Ti64 OO VI D
    BaSr KV
"""
AMOUNTS = """
    1 1 2 2 2 3 3 4 5 10 12 20 25 45 50 50 75 80 90 94 98 99 100 199 203 0 02 0.0 0.1 0.1 0.2 0.5
    0.5 0.8 0.9 1.0 1.5 2.6 4.5 0.102 1.504 .5 1/2 1/3 2/3 80/20 2/1 1/0 0.123456789 99.5
    0.00 1.25(3) 0/2
"""
MARKS = ["²⁺", "⁺", "³⁻", "^2+^", "^-^", "<sup>3+</sup>", "²", "(2)", ","]
TEMPLATES = """
    La2-xSrxCuO4-δ Li3xLa2/3-xTiO3 xLi2S·(1-x)P2S5 (100-x)TeO2-xZnO Fe1-3xO Mgx/3Al2O4 FexOy xFeNi
    (CoCrFeNi)100-xAlx (CoxNi)80Cr20 (Ba1-xSrx)TiO3 β-Li3-xPS4 Fe1-x□xS AlxCoCrFeNi Ox(1-y)Fe
    (As3-xSbx)Σ3S9 Fe100-xNix(at%) FeOx(x=0.5) CuSO4·xH2O Fe1±xO LiCIx NaCl Cx YBCOx LiNixMn0.102
"""
JOINS = [*"····--+*:.–•", " · ", " - ", " + ", " ", "· "]
SUBSCRIPTS = ["<sub>{}</sub>", "_{}_", "_{}", "_{{{}}}", "$_{}$", "$_{{{}}}$"]
LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
SIGNS = [*"()[]{}.,·-+±/:@=%_^~$\\ xyδ□²⁺₂ₓ½Σ", "<sub>", "</sub>", "at%", "(x = 1)", "β-", "e-"]


def near_formula(rng):
    """Return text that is often a formula, and often just misses being one."""
    words, amounts = WORDS.split(), AMOUNTS.split()
    style, gap = rng.random(), " " * (rng.random() < 0.15)

    def amount():
        number = rng.choice(amounts) if rng.random() < 0.6 else ""
        if not number or style > 0.3:
            return number
        return rng.choice(SUBSCRIPTS).format(number) if style < 0.15 else number.translate(LOWERED)

    def formula(depth):
        units = []
        for _ in range(rng.choice([1, 2, 2, 2, 3, 3, 4])):
            if depth < 2 and rng.random() < 0.15:
                units.append(
                    rng.choice(["({})", "({})", "[{}]"]).format(formula(depth + 1)) + amount()
                )
            else:
                mark = rng.choice(MARKS) * (rng.random() < 0.08)
                units.append(rng.choice(words) + mark + amount())
        return ("," if depth and rng.random() < 0.2 else gap).join(units)

    def site():
        members = [rng.choice(words) + rng.choice(["0.5", "0.50", "1.5", "1.0"]) for _ in range(2)]
        total = rng.choice(["Σ1", "Σ2.0", "Σ=1.5", "Σ2.03", "Σ2.05", "2", ""])
        return f"({rng.choice(['', '', ',', ', ']).join(members)}){total}"

    if rng.random() < 0.1:
        text = "".join(rng.sample([site(), site(), formula(1), formula(1)], 3))
    elif rng.random() < 0.6:
        text = formula(0)
    else:
        parts = [rng.choice(amounts) * (rng.random() < 0.8) + formula(1) for _ in range(2)]
        text = rng.choice(JOINS).join(parts)
    if rng.random() < 0.1:
        place = rng.randrange(len(text) + 1)
        text = text[:place] + rng.choice(SIGNS) + text[place:]
    return text


def by_grammar(text):
    try:
        composition = parse_fully(text, {}, DEFAULTS)
    except em.FormulaError as error:
        return error.reason
    return composition.notes or list(composition.items())


def shortcuts(texts):
    """Yield each text that the quick reader or the scanner takes, with its amounts."""
    yield from ((text, amounts) for text in texts if (amounts := read_plain(text)))
    sizes, elements, amounts = scan(texts)
    scanned = em.Compositions.from_arrays(elements, amounts, [0, *sizes[sizes > 0].cumsum()])
    yield from zip([texts[row] for row in sizes.nonzero()[0]], scanned, strict=True)


def test_shortcuts_take_only_what_the_grammar_reads_the_same_to_the_last_bit():
    rng = random.Random(0)
    texts = [near_formula(rng) for _ in range(60_000)] + [*LISTED, "Na\0Cl", "\ud800", "Fe_", ""]
    taken = list(shortcuts(texts))
    assert len(taken) > 5_000
    for text, amounts in taken:
        assert by_grammar(text) == list(amounts.items()), text


@pytest.mark.parametrize(
    "text",
    [
        "Li1.3Al0.3Ti1.7(PO4)3",
        "K4[Fe(CN)6]",
        "Li1 Fe1 P1 O4",
        "LiNi1/3Mn1/3Co1/3O2",
        "(Fe0.5Co0.5)72B20Si4Nb4",
        "Na2CO3 · 10H2O",
        "75Li2S–25P2S5",
        "La₀.₇Sr₀.₃MnO₃",
        "Fe<sub>2</sub>O<sub>3</sub>",
        "Bi$_2$Te$_3$",
        "Al0CoCr0.00FeNi",
        "(Mg0.9,Fe²⁺0.1)5Si7.98(2)O22(OH)1.7F0.3",
        "Ca2Mg5Si8O22.5(OH)1.5",
        "(Ca1.8Na0.2)Σ2.00(Mg4.1Fe0.9)Σ5Si8O22(OH)2",
        "NaFe^3+^Si_2_O_6_",
        "Mg_3_(PO_4_)_2_·8H_2_O",
    ],
)
def test_the_scanner_takes_each_common_kind(text):
    assert scan([text])[0][0] == len(em.parse(text))


def check_column(texts, variables=None, **options):
    """Check that a column gives each row what `parse` gives it alone."""
    reading = em.read_formulas(texts, variables, **options)
    rows = iter(reading.compositions)
    for row, text in enumerate(texts):
        own = {name: column[row] for name, column in (variables or {}).items()}
        try:
            alone = em.parse(text, own, **options)
        except em.FormulaError as error:
            assert reading.errors[row].reason == error.reason, (text, own)  # noqa: PT017
        else:
            assert reading.readable[row], (text, own)
            assert list(next(rows).items()) == list(alone.items()), (text, own)
            assert reading.notes.get(row, "") == "; ".join(alone.notes), (text, own)
    return reading


def test_a_long_column_with_conventions_is_read_as_each_formula_alone():
    rng = random.Random(3)
    habits = [str, "β-{}".format, "{}.5H2O".format, "{} (s)".format, lambda t: t.replace(".", ",")]
    texts = [rng.choice(habits)(near_formula(rng)) for _ in range(10_000)]
    assert len(check_column(texts).notes) > 500


@pytest.mark.parametrize("options", [{}, {"percent_groups": "share"}, {"literal": True}])
def test_a_series_is_read_as_each_of_its_rows_alone(options):
    pool = [0, 0.15, 1 / 3, 0.5, 0.7, 1, 2, 20, 100, -0.1, 1e-7, 1e-120, None, float("inf")]
    rng = random.Random(4)
    texts = rng.choices(TEMPLATES.split(), k=4_000)
    values = {name: rng.choices(pool[:6] * 4 + pool, k=len(texts)) for name in ("x", "y", "delta")}
    assert check_column(texts, values, **options).readable.mean() > 0.5


def test_a_series_needs_no_run_of_the_grammar_for_each_row():
    (run,) = read_series("La2-xSrxCuO4", {}, {"x": np.arange(1, 100) / 100}, DEFAULTS)
    assert (run.symbols, run.amounts[14].tolist()) == (["La", "Sr", "Cu", "O"], [1.85, 0.15, 1, 4])
    assert len(run.rows) == 99


def check_any_text(text, **options):
    with suppress(em.FormulaError):
        composition = em.parse(text, {"x": 0.25}, **options)
        assert dict(em.parse(composition.formula)) == pytest.approx(dict(composition), rel=1e-13)


@settings(max_examples=600)
@given(
    st.text()
    | st.lists(st.sampled_from([*WORDS.split(), *AMOUNTS.split(), *SIGNS * 3])).map("".join),
    st.booleans(),
)
def test_any_text_gives_a_composition_or_a_formula_error(text, literal):
    check_any_text(text, literal=literal)


def test_text_near_a_formula_gives_a_composition_or_a_formula_error():
    rng = random.Random(1)
    for _ in range(5_000):
        check_any_text(near_formula(rng))


@settings(max_examples=400)
@given(
    st.dictionaries(
        st.sampled_from(SYMBOLS[1:]) | st.sampled_from("HOCINBS"),
        st.sampled_from([1, 2, 20, 203, 4.5, 0.102])
        | st.fractions("1/100", 9, max_denominator=100).map(float)
        | st.floats(1e-99, 1e99),
        min_size=1,
        max_size=6,
    )
)
def test_a_printed_composition_reads_back_with_no_note(amounts):
    back = em.parse(em.Composition(amounts).formula)
    assert dict(back) == pytest.approx(amounts, rel=1e-13, abs=0)
    assert back.notes == ()


def test_only_fractions_that_chemists_write_are_printed_as_fractions():
    assert em.parse("Li1/3La5/12TiO3").formula == "Li1/3La5/12TiO3"
    assert em.parse("Li3xLa2/3-xTiO3", {"x": 0.11}).formula.startswith("Li0.33La0.55666")


def test_no_printed_formula_trips_a_refusal_rule():
    rows = [{a: 1, b: 1} for a, b in product(SYMBOLS[1:], repeat=2)]
    rows += [dict.fromkeys(symbols, 1) for symbols in product("BCHIKNOPSVY", repeat=3)]
    rows += [{symbol: amount} for symbol in SYMBOLS[1:] for amount in (1, 5, 20, 64, 203, 2212)]
    for text in [*LISTED, "Si1O3Cl", "Ti4O500", "CuSO45H2O", "CuSO4.5H2O", "LiNi0.5Mn1.504"]:
        terms = re.findall(r"([A-Z][a-z]?)([0-9.]*)", text)
        if all(symbol in SYMBOLS for symbol, _ in terms):
            rows.append({symbol: float(amount or 1) for symbol, amount in terms})
    batch = em.Compositions(rows)
    back = em.read_formulas(batch.formulas)
    assert not back.errors
    assert not back.notes
    assert back.compositions.elements.tolist() == batch.elements.tolist()
    assert back.compositions.amounts.tolist() == batch.amounts.tolist()


@pytest.mark.filterwarnings("ignore")
def test_plain_text_is_read_as_pymatgen_reads_it():
    rng = random.Random(2)
    compared = 0
    for text in (near_formula(rng) for _ in range(8_000)):
        if re.fullmatch(r"[A-Z(\[][A-CE-Za-z0-9.()\[\]]*", text) and "D" not in text:
            with suppress(ValueError):
                ours, peer = em.parse(text), PeerComposition(text).get_el_amt_dict()
                # pymatgen reads the full stop of CuSO4.5H2O as a decimal point.
                assert ours.notes or dict(ours) == pytest.approx(peer), text
                compared += 1
    assert compared > 1_000
