import os

import numpy as np

from elemap.recommend import cache

MEGABYTE = {"values": np.zeros(1_000_000, np.uint8)}


def test_the_files_unused_for_longest_make_room(tmp_path, monkeypatch):
    monkeypatch.setenv("ELEMAP_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "KEPT_BYTES", 3_500_000)
    paths = [cache.cache_path("models", number) for number in range(4)]
    for day, path in enumerate(paths[:3]):
        cache.store(path, MEGABYTE)
        os.utime(path, (86_400 * day,) * 2)
    theirs = tmp_path / "models" / "mine.npz"
    np.savez(theirs, **MEGABYTE)
    os.utime(theirs, (0, 0))
    cache.load(paths[0])
    cache.store(paths[3], MEGABYTE)
    assert [path.exists() for path in (*paths, theirs)] == [True, False, True, True, True]


def test_a_model_larger_than_the_limit_is_still_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("ELEMAP_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "KEPT_BYTES", 10)
    path = cache.cache_path("models", "large")
    assert cache.store(path, MEGABYTE)
    assert len(cache.load(path)["values"]) == 1_000_000
