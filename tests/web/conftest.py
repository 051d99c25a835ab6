import threading
from contextlib import contextmanager

import httpx
import numpy as np
import pandas as pd
import pytest

import elemap as em
from elemap.chemistry.elements import element_numbers
from elemap.web.app import create_app
from elemap.web.server import listen, server_for


@pytest.fixture(scope="package")
def database(tmp_path_factory):
    """The bundled compounds of 12 elements and a few odd entries, saved in a private folder."""
    bundled = em.Database.bundled()
    batch = bundled.compositions
    chosen = element_numbers("Li Na K Ca Ba Ti Ge Si P O S Cl")
    rows = np.flatnonzero(batch.count(chosen) == batch.sizes)
    columns = ["formula", "status", "source", "id", "space_group", "e_above_hull"]
    odd = pd.DataFrame(
        {
            "formula": ["AuHg", "OgF4"],
            "status": "experimental",
            "source": ["COD", "a notebook"],
            "id": ['<img src=x onerror="alert(1)">', "no place on the scale"],
        }
    )
    path = tmp_path_factory.mktemp("private-folder") / "group.parquet"
    em.Database.from_table(pd.concat([odd, bundled.compounds_at(rows, columns)])).save(path)
    return em.Database.load(path)


@pytest.fixture(scope="package")
def serving():
    """Serve an application on a free port of this machine, and yield a client of it."""

    @contextmanager
    def serve(app):
        with listen("127.0.0.1", 0) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            server = server_for(app)
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
                    yield client
            finally:
                server.should_exit = True
                thread.join()

    return serve


@pytest.fixture(scope="package")
def app(database):
    return create_app(database, ["lab.test"])


@pytest.fixture(scope="package")
def client(app, serving):
    with serving(app) as client:
        yield client


@pytest.fixture(scope="package")
def samples():
    """A row of each kind: exact, same elements, substituted (0.5 from KCl), none, unreadable."""
    lines = ["Batch 7", "id;formula;comment", "<b>1</b>;Na2Cl2;=1+1", "2;K2.001O;", "3;RbCl;"]
    return "\n".join([*lines, "4;UFe2;", "5;Li2-xO;"]).encode()
