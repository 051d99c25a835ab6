import json

import numpy as np
import pandas as pd
import pytest

import elemap as em

NEW = ["LiCl", "Na2O", "KCl"]
SCALE = {"Li": 1, "Na": 2, "K": 4, "O": 20, "Cl": 17}
VECTORS = {symbol: [place, place % 3] for symbol, place in SCALE.items()}


def fitted(method="pca", metric="mod_petti"):
    frame = pd.DataFrame({"formula": ["NaCl", "?", "KCl", "Li2O", "K2O"], "T": [1, 2, 3, 4, 5.5]})
    return em.Map(method, 3, metric=metric, neighbors=3, seed=5).fit(frame)


@pytest.mark.parametrize("method", ["umap", "pca"])
@pytest.mark.parametrize("metric", ["mod_petti", "euclidean", SCALE, VECTORS])
def test_a_loaded_map_is_the_same_map(tmp_path, method, metric):
    chart = fitted(method, metric)
    chart.cluster(min_size=2)
    chart.save(tmp_path / "map.elemap")
    loaded = em.Map.load(tmp_path / "map.elemap")
    pd.testing.assert_frame_equal(loaded.table(), chart.table())
    pd.testing.assert_frame_equal(loaded.place(NEW), chart.place(NEW))
    pd.testing.assert_frame_equal(loaded.summary(), chart.summary())
    assert (loaded.quality, loaded.metric, loaded.seed) == (chart.quality, chart.metric, 5)


def test_columns_that_share_a_name_survive(tmp_path):
    frame = pd.DataFrame([["NaCl", "a", 1], ["KCl", "b", 2]], columns=["formula", "T", "T"])
    em.Map().fit(frame).save(tmp_path / "map.elemap")
    table = em.Map.load(tmp_path / "map.elemap").table().iloc[:, :3]
    assert (list(table), table.to_numpy().tolist()) == (list(frame), frame.to_numpy().tolist())


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(["a", "b"], name="sample"),
        pd.Index([7, 7]),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2)], names=["batch", None]),
    ],
)
def test_the_index_of_a_dataframe_survives(tmp_path, index):
    em.Map().fit(pd.DataFrame({"formula": ["NaCl", "KCl"]}, index)).save(tmp_path / "map.elemap")
    loaded = em.Map.load(tmp_path / "map.elemap").table().index
    assert (loaded.tolist(), loaded.names) == (index.tolist(), index.names)


@pytest.fixture
def altered(tmp_path):
    """Save a map, and return a function that loads it with some arrays replaced."""
    fitted().save(path := tmp_path / "map.elemap")
    arrays = dict(np.load(path, allow_pickle=False))

    def load(**changes):
        with path.open("wb") as file:
            np.savez(
                file, **{name: changes.get(name, lambda a: a)(a) for name, a in arrays.items()}
            )
        return em.Map.load(path)

    return load


@pytest.mark.parametrize(
    "change",
    [
        {"elements": lambda a: a + 110},
        {"offsets": lambda a: a * 2},
        {"first": lambda a: a + 9},
        {"points": lambda a: a[1:]},
        {"points": lambda a: a.astype(object)},  # Would need pickle.
        {"landmark_amounts": lambda a: a[:1]},
        {"formulas": lambda a: a[:20]},
    ],
)
def test_a_file_whose_arrays_do_not_fit_is_refused(altered, change):
    assert len(altered().coordinates) == 5
    with pytest.raises(em.InputError, match="damaged"):
        altered(**change)


def test_a_later_format_asks_for_an_upgrade(altered):
    with pytest.raises(em.InputError, match=r"format 99.*Upgrade"):
        altered(elemap_map=lambda _: np.frombuffer(json.dumps({"format": 99}).encode(), np.uint8))


def test_cut_foreign_and_missing_files_are_refused(tmp_path):
    fitted().save(path := tmp_path / "map.elemap")
    for content in (path.read_bytes()[:-200], b"formula\nNaCl\n", b""):
        path.write_bytes(content)
        with pytest.raises(em.InputError, match="damaged, or is not a map"):
            em.Map.load(path)
    with pytest.raises(em.InputError, match="does not exist"):
        em.Map.load(tmp_path / "other.elemap")
