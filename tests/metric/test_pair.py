import subprocess
import sys

import numpy as np
import pytest

import elemap as em

LATP, LLTO, LPSCL = "Li1.3Al0.3Ti1.7(PO4)3", "La0.5Li0.35TiO3", "Li6PS5Cl"
LAGP = "Li1.5Al0.5Ge1.5(PO4)3"

# Hargreaves et al. (2020), Table 1.
TABLE_1 = [
    (LATP, "Na1.261Al0.302Ti1.696(PO4)3", 0.231),
    (LATP, "Li1.2Al0.2Ti1.8(PO4)3", 0.302),
    (LATP, "Li1.4Al0.4Ge0.4Ti1.2(PO4)3", 0.962),  # Printed as 0.368.
    ("Li10GeP2S12", "Li10GeP2S12", 0.000),
    ("Li10GeP2S12", "Li10SnP2S12", 0.040),
    ("Li10GeP2S12", "Li9.81Sn0.81P2.19S12", 0.439),
    (LPSCL, "Li6AsS5I", 0.231),
    (LPSCL, "Li6PO5Cl", 0.385),
    (LPSCL, "Li6PO5Br", 0.462),
    ("Li5La3Nb2O12", "Li5La3Nb2O12", 0.000),
    ("Li5La3Nb2O12", "Li5La3Ta2O12", 0.091),
    ("Li5La3Nb2O12", "Li5.08La3Ta1.51Zr0.39O12", 0.322),
    (LAGP, "Na1.5Sn1.5Sb0.3(PO4)3", 0.543),
    (LAGP, "BaGe(PO4)2", 0.712),  # Printed as BaGa(PO4)2.
    (LAGP, "BaSn(PO4)2", 0.745),
    ("Li7La3Zr2O12", "Li7La3Zr2O12", 0.000),
    ("Li7La3Zr2O12", "Li7La3Hf2O12", 0.083),
    ("Li7La3Zr2O12", "Li7.1La3(Zr1.9Cr0.1)O12", 0.200),
    ("Li14Zn(GeO4)4", "Li14Zn(GeO4)4", 0.000),
    ("Li14Zn(GeO4)4", "Li6Ge2O7", 0.410),
    ("Li14Zn(GeO4)4", "Li6(Si2O7)", 0.543),
]
# Printed as 12.70, 31.08 and 18.38; these are what POT computes from the printed formulas.
FIGURE_2 = [(LATP, LLTO, 10.385), (LATP, LPSCL, 28.604), (LPSCL, LLTO, 18.219)]


@pytest.mark.parametrize(("a", "b", "expected"), TABLE_1 + FIGURE_2)
def test_the_papers_distances_reproduce(a, b, expected):
    assert em.distance(a, b) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        # Half of the atoms go from Li to Be, and half from F to O.
        ("mod_petti", ((77 - 12) + (102 - 97)) / 2),
        ("petti", ((77 - 12) + (102 - 101)) / 2),
        ("mendeleev", ((67 - 1) + (93 - 87)) / 2),
        ("atomic", ((4 - 3) + (9 - 8)) / 2),
        ("pauling", ((1.57 - 0.98) + (3.98 - 3.44)) / 2),
        ("euclidean", 1),  # The paper's own example.
        ("elemnet", 2**0.5),
    ],
)
def test_named_metrics_use_the_published_numbers(metric, expected):
    assert em.distance("LiF", "BeO", metric=metric) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("metric", ["mod_petti", "pauling", "jarvis", "euclidean"])
def test_equal_compositions_are_exactly_zero_apart(metric):
    assert em.distance("Li0.1Fe0.2O0.7", "O7Fe2Li", metric=metric) == 0


def test_a_dopant_moves_the_distance_by_its_share():
    # One atom in a million goes from Si (85) to P (89).
    assert em.distance("Si", "Si0.999999P0.000001") == 4e-6


@pytest.mark.parametrize("metric", ["mod_petti", "pauling", "magpie_sc"])
def test_a_plan_moves_every_atom_and_costs_the_distance(metric, awkward):
    batch = awkward(60, symbols=["Li", "O", "Fe", "S", "H", "Ru", "Pd", "Cs", "Bi", "F", "U"])
    for a, b in zip(batch[::2], batch[1::2], strict=True):
        plan = em.explain(a, b, metric=metric)
        frame = plan.to_frame()
        assert frame.groupby("source")["amount"].sum().to_dict() == pytest.approx(a.fractions)
        assert frame.groupby("target")["amount"].sum().to_dict() == pytest.approx(b.fractions)
        assert frame["contribution"].sum() == pytest.approx(plan.distance, abs=1e-9)
        assert np.all(frame["amount"] > 1e-12)


def test_a_baseline_has_no_plan():
    with pytest.raises(em.InputError, match="no transport plan"):
        em.explain("LiF", "BeO", metric="euclidean")


@pytest.mark.parametrize("metric", ["mod_petti", "magpie", "mean_magpie"])
def test_an_element_that_the_metric_lacks_is_named(metric):
    formulas = ["NaCl", {"Og": 1, "F": 2}]
    for call in (
        lambda: em.distance(*formulas, metric=metric),
        lambda: em.pdist(formulas, metric=metric),
        lambda: em.Index(formulas, metric=metric),
        lambda: em.Index(["KCl"], metric=metric).query(formulas),
    ):
        with pytest.raises(em.InputError, match=f"{metric} has no value for Og "):
            call()


def test_one_distance_needs_neither_numba_nor_pandas():
    code = "import sys, elemap; elemap.distance('LiF', 'BeO'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "pandas"} & set(loaded)
