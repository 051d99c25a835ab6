import json
import pickle

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import elemap as em
from elemap.chemistry.identity import composition_keys
from elemap.database import storage

ENTRIES = pd.DataFrame(
    [
        ("007", "TiO2", "computed", 141, 0.0, "anatase"),
        ("008", "Ti2O4", "experimental", 136, 0.04, "rutile"),
        ("009", "ZrO2", "computed", 14, 0.0, None),
        ("010", "HfO2", "experimental", 14, None, None),
        ("011", "Li19.984Ge2P4S24", "experimental", 137, None, None),
        ("012", "NaHCO3", "experimental", 14, None, "nahcolite"),
    ],
    columns=["id", "formula", "status", "space_group", "e_above_hull", "mineral"],
)


@pytest.fixture
def small():
    return em.Database.from_table(ENTRIES)


def test_a_search_gives_one_row_a_composition_and_lists_its_entries(small):
    found = small.search("O2Ti", k=9)
    assert len(found) == 5
    first = found.iloc[0]
    assert (first["query"], first["rank"], first["distance"]) == ("O2Ti", 1, 0)
    assert (first["status"], first["id"], first["space_group"]) == ("experimental", "008", 136)
    assert (first["entries"], first["ids"], first["e_above_hull"]) == (2, "008; 007", 0)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"include": "O, Zr"}, ["ZrO2"]),
        ({"exclude": ["O"]}, ["Li19.984Ge2P4S24"]),
        ({"elements": 4, "include": "H"}, ["NaHCO3"]),
        ({"elements": (1, 3), "experimental": True}, ["HfO2", "Ti2O4"]),
        ({"include": "U"}, []),
    ],
)
def test_filters_choose_the_compounds_searched(small, filters, expected):
    assert sorted(small.search("TiO2", k=9, **filters)["formula"]) == expected


def test_an_experimental_compound_wins_a_tie():
    table = pd.DataFrame({"formula": ["NaCl", "RbCl"], "status": ["computed", "experimental"]})
    found = em.Database.from_table(table).search("KCl")
    assert found[["formula", "distance"]].to_numpy().tolist() == [["RbCl", 0.5], ["NaCl", 0.5]]


def test_a_refined_form_has_the_same_elements_within_a_percent(small):
    rows = small.locate_refined(["Li10GeP2S12", "Li9GeP2S12", "Li10SiP2S12", "TiO2"])
    assert rows[1] == rows[2] == -1
    assert small.compounds["formula"][rows[[0, 3]]].tolist() == ["Li19.984Ge2P4S24", "Ti2O4"]


def test_models_learn_from_experimental_inorganic_compounds_only(small):
    names = small.compounds["formula"][small.reference_rows()]
    assert sorted(names) == ["HfO2", "Li19.984Ge2P4S24", "Ti2O4"]


def test_a_database_comes_back_whole(small, tmp_path):
    small.save(tmp_path / "lab.parquet")
    for again in (em.Database.load(tmp_path / "lab.parquet"), pickle.loads(pickle.dumps(small))):
        pd.testing.assert_frame_equal(again.entries, small.entries)
        assert again.fingerprint == small.fingerprint
    assert small.entries.set_index("id").loc["012", "mineral"] == "nahcolite"


def test_joined_sources_keep_all_entries_and_columns(small):
    other = em.Database.from_table(pd.DataFrame({"formula": ["HfO2", "CeO2"], "kelvin": [1, 2]}))
    joined = em.Database.join([small, other])
    assert (len(joined), len(joined.entries)) == (6, 8)
    assert joined.entries["kelvin"].sum() == 3
    assert joined.entries["mineral"].count() == 3
    assert joined.search("HfO2", k=1).loc[0, "id"] == "010"


def test_a_file_that_is_newer_damaged_or_no_database_is_refused(small, tmp_path):
    path = tmp_path / "lab.parquet"
    small.save(path)
    content = bytearray(path.read_bytes())
    newer = {storage.METADATA_KEY: json.dumps({"format": 99})}
    pq.write_table(pq.read_table(path).replace_schema_metadata(newer), path)
    with pytest.raises(em.InputError, match="format 99"):
        em.Database.load(path)
    content[40] ^= 0xFF
    path.write_bytes(content)
    with pytest.raises(em.InputError, match="damaged"):
        em.Database.load(path)
    ENTRIES.to_parquet(path)
    with pytest.raises(em.InputError, match="not an elemap database"):
        em.Database.load(path)
    assert len(em.Database.open(path)) == 5


def test_unreadable_entries_are_named_and_left_out(tmp_path):
    path = tmp_path / "lab.csv"
    path.write_text("formula,x\nLa2-xSrxCuO4,0.15\nFe2O3?,\n")
    database = em.Database.from_files(path)
    assert database.compounds["formula"].tolist() == ["La1.85Sr0.15CuO4"]
    assert database.entries["user_formula"].tolist() == ["La2-xSrxCuO4"]
    assert "lab.csv, line 3" in database.skipped[0]
    with pytest.raises(em.InputError, match="no compounds could be read"):
        em.Database.from_table(["Fe2O3?"])


def test_a_column_that_only_shares_a_standard_name_stays_the_users():
    table = pd.DataFrame({"formula": ["NaCl"], "status": ["in furnace"], "space_group": ["Fm-3m"]})
    (entry,) = em.Database.from_table(table).entries.to_dict("records")
    assert (entry["status"], entry["user_status"]) == ("experimental", "in furnace")
    assert entry["user_space_group"] == "Fm-3m"


def test_the_bundled_search_is_the_brute_force_one():
    database, queries = em.Database.bundled(), ["Li6PS5Cl", "CoCrFeMnNi", "He", "La1.85Sr0.15CuO4"]
    distances = em.cdist(queries, database.compositions)
    expected = np.argsort(distances, axis=1, kind="stable")[:, :15]
    np.testing.assert_array_equal(database.nearest(queries, 15).rows, expected)


def test_every_bundled_formula_reads_back_as_its_composition():
    database = em.Database.bundled()
    again = em.read_formulas(database.compounds["formula"])
    assert not again.errors
    assert not again.notes
    assert (composition_keys(again.compositions) == composition_keys(database.compositions)).all()


def test_the_bundled_data_has_its_sources_and_flags():
    database = em.Database.bundled()
    counts = database.summary().set_index("source")
    assert counts.loc["COD", ["status", "entries"]].tolist() == ["experimental", 62_099 - 9]
    assert counts.loc["Materials Project", "status"] == "computed"
    rows = database.locate(["AlO3", "CaSO6", "Al2O3", "KO2", {"Na": 1, "N": 1}])
    assert rows.min() >= 0
    assert database.compounds_at(rows)["lost_hydrogen"].tolist() == [True, True] + [False] * 3


def test_editing_a_table_leaves_the_database_as_it_was():
    salts = em.Database.from_table(["NaCl", "KCl"])
    for table in (salts.entries, salts.compounds):
        table.loc[0, "formula"] = "edited"
    for table in (salts.entries, salts.compounds):
        assert table["formula"].tolist() == ["NaCl", "KCl"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"elements": (4, 2)}, "4, is above the most"),
        ({"elements": [1, 2, 3]}, "a count or"),
        ({"elements": "2"}, "a count or"),
        ({"metric": {"Rb": 0, "I": 1}}, "every compound"),
    ],
)
def test_a_search_that_could_find_nothing_says_why(options, message):
    with pytest.raises(em.InputError, match=message):
        em.Database.from_table(["NaCl", "KCl"]).search("RbI", **options)


def test_the_fingerprint_tells_ids_apart():
    tables = [
        pd.DataFrame({"formula": ["NaCl", "KCl"], "id": ids}) for ids in (["a", "b"], ["a", "c"])
    ]
    first, same, other = (em.Database.from_table(t).fingerprint for t in (tables[0], *tables))
    assert first == same != other
