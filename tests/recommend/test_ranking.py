import logging
import os
import signal
import socket

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

import elemap as em
from elemap.chemistry.identity import composition_keys
from elemap.recommend import ranking, spaces
from elemap.recommend.questions import Rule, named_space
from elemap.recommend.ranking import Search

QUESTION = {"space": "pseudo-binary", "anions": "O", "max_amount": 9, "top": 60}


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(spaces, "CHUNK_ROWS", 2000)


def test_the_top_of_a_streamed_space_is_the_top_of_all_its_scores(trained, small):
    space = named_space("pseudo-binary", Rule.of(anions="O", max_amount=9))
    assert space.chunk_count() == len(list(space.chunks())) > 20
    everything = em.Compositions.concatenate(list(space.batches()))
    fresh = everything[small.locate_refined(everything) < 0]
    expected = fresh[np.argsort(-trained.score(fresh))[:60]]
    found = em.Compositions(trained.recommend(**QUESTION)["formula"])
    assert composition_keys(found).tolist() == composition_keys(expected).tolist()


def test_an_interrupted_run_resumes_where_it_stopped(trained, monkeypatch, caplog, private_cache):
    expected = trained.recommend(**QUESTION)
    monkeypatch.setenv("ELEMAP_THREADS", "1")
    of_chunk, scored = Search.of_chunk, []

    def stopping(search, space, chunk, floor):
        scored.append(chunk)
        if len(scored) == 13:
            raise KeyboardInterrupt
        return of_chunk(search, space, chunk, floor)

    monkeypatch.setattr(Search, "of_chunk", stopping)
    with pytest.raises(KeyboardInterrupt):
        trained.recommend(**QUESTION)
    finished, stopped = scored[:12], len(scored)
    with caplog.at_level(logging.INFO, "elemap"):
        pd.testing.assert_frame_equal(trained.recommend(**QUESTION), expected, check_exact=True)
        assert "Resuming an interrupted run at chunk 13 of" in caplog.text
        assert not set(finished) & set(scored[stopped:])
        caplog.clear()
        trained.recommend(**QUESTION)
        assert "Resuming" not in caplog.text


def test_two_workers_give_the_local_ranking_even_if_one_is_killed(trained, monkeypatch):
    expected = trained.recommend(**QUESTION)
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, silence_logs=logging.CRITICAL, **settings) as cluster:
        address, progress = cluster.scheduler_address, ranking.progress
        victim = cluster.workers[0].pid
        found = trained.recommend(**QUESTION, scheduler=address)
        pd.testing.assert_frame_equal(found, expected, check_exact=True)

        def killing(results, *labels):
            for count, result in enumerate(progress(results, *labels)):
                if count == 5:
                    os.kill(victim, signal.SIGKILL)
                yield result

        monkeypatch.setattr(ranking, "progress", killing)
        found = trained.recommend(**QUESTION, scheduler=address)
        pd.testing.assert_frame_equal(found, expected, check_exact=True)
        assert cluster.workers[0].pid != victim


def test_a_scheduler_that_does_not_answer_is_named(trained, monkeypatch):
    monkeypatch.setattr("elemap.runtime.executors.CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Held, but not listening.
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(em.InputError, match=f"cannot reach a Dask scheduler at {address}"):
            trained.recommend(**QUESTION, scheduler=address)


def test_a_worker_with_other_code_refuses_to_score(trained, monkeypatch):
    monkeypatch.setattr("elemap.recommend.cache.code_version", lambda: "another")
    with pytest.raises(em.InputError, match="another version of elemap"):
        trained.recommend(**QUESTION)
