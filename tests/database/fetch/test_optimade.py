"""Downloads from the reference server of the `optimade` package, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from importlib.resources import files

import httpx
import pytest
from pymatgen.core import Composition

from elemap.database.fetch import FetchError, fetch_entries
from elemap.database.fetch.optimade import provider_at
from elemap.database.fetch.providers import NAMED

STRUCTURES = json.loads((files("optimade") / "server/data/test_structures.json").read_text())


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("optimade")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    config = {
        "base_url": url,
        "page_limit": 5,
        "page_limit_max": 5,
        "insert_test_data": True,
        "log_dir": str(folder),
        "provider": {"name": "Test", "description": "Test", "prefix": "exmpl"},
        "aliases": {"structures": {"id": "task_id", "chemical_formula_reduced": "pretty_formula"}},
    }
    (folder / "config.json").write_text(json.dumps(config))
    # The server would look for the public list of providers as it starts.
    script = (
        "import optimade.utils, uvicorn; optimade.utils.get_providers = lambda *a, **k: [];"
        f"uvicorn.run('optimade.server.main:app', host='127.0.0.1', port={port}, log_level='error')"
    )
    environment = os.environ | {"OPTIMADE_CONFIG_FILE": str(folder / "config.json")}
    with subprocess.Popen([sys.executable, "-c", script], env=environment) as server:
        try:
            while server.poll() is None:
                try:
                    httpx.get(f"{url}/versions", trust_env=False)
                    break
                except httpx.TransportError:
                    time.sleep(0.1)
            assert server.poll() is None
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("no_proxy", "127.0.0.1")
                yield url
        finally:
            server.terminate()


def test_every_structure_arrives_through_small_pages(url, tmp_path):
    found = fetch_entries(url, folder=tmp_path, status="computed").set_index("id")
    assert len(found) == len(STRUCTURES) > 15
    for structure in STRUCTURES:
        ours = Composition(found.formula[structure["task_id"]]).fractional_composition.as_dict()
        expected = dict(zip(structure["elements"], structure["elements_ratios"], strict=True))
        assert ours == pytest.approx(expected, abs=1e-3)


def test_a_filter_holds_on_every_page(url, tmp_path):
    found = fetch_entries(
        f"{url}/v1/", folder=tmp_path, status="experimental", filter="nelements>2"
    )
    assert sorted(found.id) == sorted(s["task_id"] for s in STRUCTURES if s["nelements"] > 2)
    assert len(found) > 5
    assert set(found.status) == {"experimental"}


def test_the_command_builds_a_database_that_search_uses(url, run):
    assert run("db", "fetch", url, "--status", "computed", "-o", "t.parquet").exit_code == 0
    found = json.loads(run("search", "Ac", "--db", "t.parquet", "--format", "json").stdout)[0]
    (actinium,) = [s["task_id"] for s in STRUCTURES if s["elements"] == ["Ac"]]
    assert (found["id"], found["distance"], found["status"]) == (actinium, 0, "computed")


def test_a_bad_filter_gets_the_servers_reason(url, tmp_path):
    with pytest.raises(FetchError, match=r"400.*filter"):
        fetch_entries(url, folder=tmp_path, status="computed", filter="elements HAS")


def test_a_named_provider_is_known_by_its_url():
    assert provider_at("https://crystallography.net/cod/optimade/", None) == NAMED["cod"]
    theoretical = provider_at("https://www.crystallography.net/tcod/optimade", "computed")
    assert theoretical.endpoint == "https://www.crystallography.net/tcod/optimade/v1/structures"
