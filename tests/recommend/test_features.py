from collections import Counter
from itertools import permutations

import numpy as np
import pytest

import elemap as em
from elemap.chemistry.charges import assign
from elemap.chemistry.elements import NUMBERS
from elemap.chemistry.identity import composition_keys
from elemap.chemistry.stoichiometry import reduced
from elemap.recommend.models.analogy import FOLDS, folds_of
from elemap.recommend.models.evidence import gather
from elemap.recommend.models.features import FLOORS, candidates_of, counts, features, swap_density
from elemap.recommend.models.known import Known
from elemap.recommend.models.negatives import Sampler


@pytest.fixture(scope="module")
def known(small):
    return Known.of(small, np.ones(len(small), bool))


@pytest.fixture(scope="module")
def evidence(known):
    return gather(known)


def evidence_of(*salts):
    """Evidence from a few compounds, beside enough alloys to be allowed to train."""
    alloys = [f"{metal}{n}Au" for metal in ("Cu", "Ag", "Pd", "Pt") for n in range(2, 16)]
    database = em.Database.from_table([*alloys, *salts])
    return gather(Known.of(database, np.ones(len(database), bool)))


def counted(formula, evidence):
    batch = reduced(em.Compositions([formula]))
    row = counts(candidates_of(batch, assign(batch, evidence.habits)), evidence)[0]
    return dict(zip(FLOORS, row, strict=True))


@pytest.mark.parametrize("formula", ["RbTaO3", "BaTiO3", "Li2GeS3", "RbTiPO5", "NaF"])
def test_analogues_are_those_that_a_plain_search_finds(known, evidence, formula):
    mine, total = list(em.parse(formula).items()), 0.0
    for compound in known.batch[known.ordered & (known.batch.sizes == len(mine))]:
        for theirs in permutations(compound.items()):
            pairs = list(zip(mine, theirs, strict=True))
            swaps = [(NUMBERS[a], NUMBERS[b]) for (a, _), (b, _) in pairs if a != b]
            if len(swaps) == 1 and all(m == n for (_, m), (_, n) in pairs):
                total += evidence.element_similarity[swaps[0]]
    assert counted(formula, evidence)["cosine_1_swap"] == pytest.approx(total, rel=1e-4)
    assert total > 0


def test_three_known_corners_of_a_square_speak_for_the_fourth():
    evidence = evidence_of("NaNbO3", "KTaO3", "KNbO3", "RbNbO3", "LiVO3")
    row, alike = counted("NaTaO3", evidence), evidence.element_similarity

    def weight(*swaps):
        return np.prod([alike[NUMBERS[a], NUMBERS[b]] for a, b in map(str.split, swaps)])

    assert (row["count_1_swap"], row["count_squares"]) == (2, 1)
    assert row["squares"] == pytest.approx(weight("Na K", "Ta Nb"))
    assert row["half_squares"] == pytest.approx(weight("Na Rb", "Ta Nb"))  # RbTaO3 is not known.
    kept = sorted([weight("Na K"), weight("Ta Nb")])
    assert [row["kept_least_site"], row["kept_most_site"]] == pytest.approx(kept)


def test_similarity_is_learned_from_the_compounds(evidence):
    def closest(symbol):
        return np.argsort(-evidence.element_similarity[NUMBERS[symbol]])[1]

    assert closest("Nb") == NUMBERS["Ta"]
    assert closest("Rb") in (NUMBERS["K"], NUMBERS["Cs"])


@pytest.fixture(scope="module")
def by_hand():
    return evidence_of("Li4GeS4", "Li3PS4", "Li7P3S11", "La0.9Sr0.1MnO3", "BaTiO3")


def test_a_mixture_of_two_known_compounds_lies_on_a_tie_line(by_hand):
    assert counted("Li7GePS8", by_hand)["tie_lines"] == 1  # Li4GeS4 + Li3PS4.
    assert counted("Li5GePS7", by_hand)["tie_lines"] == 0


def test_a_doped_compound_is_evidence_for_its_parent(by_hand):
    assert counted("LaMnO3", by_hand)["least_doped_form"] == pytest.approx(0.9)
    assert counted("La2MnO4", by_hand)["doped_forms"] == 0


def test_a_known_compound_is_no_evidence_for_itself(by_hand):
    row = counted("BaTiO3", by_hand)
    assert row["system_ordered"] == row["stoichiometry_count"] == row["cosine_all"] == 0
    assert counted("Ba2TiO4", by_hand)["system_ordered"] == 1


def test_the_samplers_stated_chances_are_its_frequencies(known, evidence):
    sampler, rounds = Sampler(known, evidence, 4000), 150
    random = np.random.default_rng(0)
    probes = reduced(sampler.draw(random))
    probes = probes[~np.isin(composition_keys(probes), composition_keys(known.batch))]
    seen = Counter(
        key for _ in range(rounds) for key in set(composition_keys(sampler.draw(random)))
    )
    observed = np.array([seen[key] for key in composition_keys(probes)])
    expected = rounds * sampler.chances(probes, swap_density(features(probes, evidence)))
    for part in np.array_split(np.argsort(expected), 3):
        assert (
            abs(observed[part].sum() - expected[part].sum()) < 5 * expected[part].sum() ** 0.5 + 3
        )


def test_folds_are_even_and_keep_neighbouring_entries_together(known):
    folds = folds_of(known, 10, np.random.default_rng(0))[np.argsort(known.sequence)]
    assert np.ptp(np.bincount(folds, minlength=FOLDS)) <= 20
    assert (folds[1:] == folds[:-1]).mean() >= 0.9
