import os
import subprocess
import sys

import pytest

import elemap as em
from elemap.runtime.atomic import atomic_path
from elemap.runtime.threads import map_spans


def write_then_fail(path):
    with atomic_path(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "result.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_then_fail(path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_private_file_stays_private_when_replaced(tmp_path):
    path = tmp_path / "result.csv"
    path.touch(0o600)
    with atomic_path(path) as scratch:
        scratch.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(em.InputError, match="nowhere does not exist"):
        write_then_fail(tmp_path / "nowhere" / "result.csv")


@pytest.mark.parametrize("threads", ["1", "3"])
def test_results_keep_their_order_on_any_number_of_threads(threads, monkeypatch):
    monkeypatch.setenv("ELEMAP_THREADS", threads)
    assert map_spans(lambda start, stop: (start, stop), 7, 3) == [(0, 3), (3, 6), (6, 7)]


def test_a_senseless_thread_count_is_refused(monkeypatch):
    monkeypatch.setenv("ELEMAP_THREADS", "0")
    with pytest.raises(em.InputError, match="ELEMAP_THREADS"):
        map_spans(min, 7, 3)


def test_kernels_run_where_no_cache_folder_is_writable():
    # This locator serves only notebooks, so Numba finds nowhere to cache, as on a read-only disk.
    environment = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    code = "import elemap as em; print(em.paired_distances(['NaCl'], ['KCl']))"
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
        == "[0.5]\n"
    )
