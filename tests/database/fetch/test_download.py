"""Paging, faults and resuming, against a scripted server on loopback."""

import dataclasses
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest

import elemap as em
from elemap.database.fetch import FetchError, clear_fetch, fetch_entries, materials_project, web
from elemap.database.fetch.providers import NAMED
from elemap.runtime.errors import InputError

KEY = "k3y-for-tests"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        reply = self.server.answer(dict(parse_qsl(urlsplit(self.path).query)), self.headers)
        status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []

    def serve(*replies):
        server = HTTPServer(("127.0.0.1", 0), Handler)
        server.replies, server.requests = list(replies), []
        server.answer = lambda query, headers: server.replies.pop(0)
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    monkeypatch.setattr(web, "sleep", (waited := []).append)
    return waited


@pytest.fixture
def fetch(tmp_path):
    return lambda server, **more: fetch_entries(
        server.url, folder=tmp_path, status="computed", **more
    )


@pytest.fixture
def fetch_named(tmp_path, monkeypatch):
    def fetch_named(name, server, **options):
        monkeypatch.setattr(materials_project, "ENDPOINT", server.url)
        if name in NAMED:
            monkeypatch.setitem(NAMED, name, dataclasses.replace(NAMED[name], endpoint=server.url))
        return fetch_entries(name, folder=tmp_path, **options)

    return fetch_named


def page(*ids, next=None, **meta):
    data = [{"id": id, "attributes": {"chemical_formula_reduced": "ClNa"}} for id in ids]
    return {"data": data, "links": {"next": next}, "meta": meta}


def structures(*attributes):
    return {"data": [{"id": i, "attributes": each} for i, each in enumerate(attributes)]}


def queries(server):
    return [dict(parse_qsl(urlsplit(path).query)) for path, _ in server.requests]


def test_each_kind_of_next_link_is_followed_and_overlap_dropped(serve, fetch, waits):
    elsewhere = serve()
    server = serve(
        page(1, 2, next="/v1/structures?page_cursor=a%2Bb", request_delay=3),
        page(2, 3, next={"href": f"{elsewhere.url}/inner/structures?page_number=3"}),
        page(4, more_data_available=True),
        page(5, next="?page_offset=6", more_data_available=False),
    )
    assert fetch(server).id.tolist() == ["1", "2", "3", "4", "5"]
    assert queries(server)[1:3] == [{"page_cursor": "a+b"}, {"page_number": "3"}]
    assert queries(server)[3]["page_offset"] == "5"
    assert (waits, elsewhere.requests) == ([3], [])


def test_passing_faults_are_retried_after_the_wait_asked_for(serve, fetch, waits):
    cut = (200, {"Content-Length": 999}, b'{"data": [')
    server = serve((429, {"Retry-After": "40"}, {}), (503, {}, b"down"), cut, page(1))
    assert fetch(server).id.tolist() == ["1"]
    assert waits == [40, 2, 4]


def test_too_long_a_wait_ends_the_run(serve, fetch, waits):
    with pytest.raises(FetchError, match="asks for a wait"):
        fetch(serve((429, {"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"}, {})))
    assert waits == []


def test_a_refused_page_size_is_reduced(serve, fetch):
    server = serve((403, {}, {}), (403, {}, {}), page(1))
    fetch(server)
    assert [query["page_limit"] for query in queries(server)] == ["500", "100", "50"]


def test_a_failed_download_resumes_even_from_a_torn_file(serve, fetch, tmp_path):
    server = serve(page(1, next="?page_offset=1"), *[(500, {}, {})] * web.ATTEMPTS)
    with pytest.raises(FetchError, match="resumes"):
        fetch(server)
    (journal,) = tmp_path.iterdir()
    journal.write_bytes(journal.read_bytes() + b'[[["2", "Cl')
    server.replies, server.requests = [page(2), page(9)], []
    assert fetch(server).id.tolist() == fetch(server).id.tolist() == ["1", "2"]
    assert queries(server) == [{"page_offset": "1"}]
    assert fetch(server, filter="nelements=2").id.tolist() == ["9"]
    clear_fetch(server.url, folder=tmp_path, status="computed")
    assert not journal.exists()
    assert len(list(tmp_path.iterdir())) == 1


def test_a_limit_stops_early(serve, fetch):
    server = serve(page(1, 2, 3, next="?page_offset=3"))
    assert (len(fetch(server, limit=3)), len(fetch(server, limit=2))) == (3, 2)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ([(400, {}, {"errors": [{"detail": "bad\nfilter"}]})], r"400 \(bad filter\)"),
        ([b"<html>"] * 2, "JSON object"),
        ([{"hello": 1}], "OPTIMADE entries"),
        ([page(1, next="?a=1")] * 2, "same page again"),
        ([page()], "no usable entries"),
    ],
)
def test_a_hopeless_answer_gets_one_line(serve, fetch, replies, message):
    with pytest.raises(InputError, match=message):
        fetch(serve(*replies))


def test_an_unknown_provider_is_never_assumed_experimental(serve, tmp_path):
    server = serve()
    with pytest.raises(InputError, match="--status"):
        fetch_entries(server.url, folder=tmp_path)
    with pytest.raises(InputError, match="cod, mp, oqmd"):
        fetch_entries("nowhere", folder=tmp_path)
    assert server.requests == []


def test_partial_occupancy_comes_from_the_ratios(serve, fetch, caplog):
    wustite = {
        "chemical_formula_reduced": "FeO",
        "elements": ["Fe", "O"],
        "elements_ratios": [0.48, 0.52],
        "structure_features": ["disorder"],
    }
    rutile = {"chemical_formula_reduced": "O2Ti", "structure_features": []}
    rutile |= {"elements": ["O", "Ti"], "elements_ratios": [0.6667, 0.3333]}
    found = fetch(serve(structures(wustite, rutile, {"chemical_formula_reduced": "XO2"})))
    assert found[["formula", "ordered"]].values.tolist() == [["Fe0.48O0.52", False], ["O2Ti", True]]
    assert "left out 1 entries" in caplog.text


def test_cod_marks_theory_and_drops_retractions(serve, fetch_named):
    calcite = {"_cod_formula": "- C Ca O3 -", "_cod_sg": "R -3 c :H", "_cod_year": "1999"}
    theory = {"_cod_calcformula": "- Fe0.95 O -", "_cod_method": "theoretical"}
    found = fetch_named(
        "cod", serve(structures(calcite, theory, calcite | {"_cod_status": "retracted"}))
    )
    assert found[["formula", "status", "source", "space_group", "year"]].values.tolist() == [
        ["CCaO3", "experimental", "COD", 167, 1999],
        ["Fe0.95O", "computed", "COD", pd.NA, pd.NA],
    ]


@pytest.mark.parametrize(
    ("name", "attributes", "energy"),
    [
        ("mp", {"_mp_stability": {"gga_gga+u": {"energy_above_hull": 0.02}}}, 0.02),
        ("oqmd", {"_oqmd_stability": -0.3}, 0),
    ],
)
def test_calculation_databases_are_computed_and_get_no_key(
    serve, fetch_named, name, attributes, energy
):
    server = serve(structures({"chemical_formula_reduced": "ClNa"} | attributes))
    found = fetch_named(name, server, api_key=KEY)
    assert found[["status", "e_above_hull"]].values.tolist() == [["computed", energy]]
    assert KEY not in str(server.requests[0][1])


class Summary:
    """The Materials Project's summary endpoint, by the rules of its server, `emmet-api`."""

    def __init__(self, count):
        self.documents = [
            {
                "material_id": f"mp-{n}",
                "formula_pretty": "NaN" if n == 1 else f"Li{n}O",
                "theoretical": n % 5 == 0,
                "deprecated": n == 2,
                "symmetry": {"number": 225},
                "energy_above_hull": n / 1e4,
            }
            for n in range(count)
        ]
        self.faults = {}

    def __call__(self, query, headers):
        if headers["X-API-KEY"] != KEY:
            return 401, {}, {"message": "Invalid authentication credentials"}
        skip, limit = int(query.pop("_skip", 0)), int(query.pop("_limit", 100))
        fields, order = query.pop("_fields", "material_id").split(","), query.pop("_sort_fields")
        if limit > 1000 or query.keys() - {"theoretical", "deprecated"}:
            return 400, {}, {"detail": "Request contains query parameters which cannot be used"}
        if self.faults.get(skip):
            return self.faults[skip].pop()
        found = [d for d in self.documents if all(json.dumps(d[k]) == query[k] for k in query)]
        found.sort(key=lambda document: document[order])
        data = [{name: d[name] for name in fields} for d in found[skip : skip + limit]]
        return {"data": data, "meta": {"total_doc": len(found), "max_limit": 1000}}


def test_the_command_fetches_experimental_entries_through_faults(
    serve, run, monkeypatch, tmp_path, waits
):
    server = serve()
    server.answer = endpoint = Summary(2600)
    endpoint.faults = {1000: [(429, {"Retry-After": "9"}, {})], 2000: [(504, {}, b"")] * 7}
    monkeypatch.setattr(materials_project, "ENDPOINT", server.url)
    monkeypatch.setenv("MP_API_KEY", KEY + "\n")
    monkeypatch.setenv("ELEMAP_CACHE", str(tmp_path / "cache"))

    stopped = run("db", "fetch", "mp-experimental", "-o", "made.parquet")
    (saved,) = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert (stopped.exit_code, waits) == (2, [9, 1, 2, 4, 8, 16, 32])
    assert KEY not in stopped.output + saved.name + saved.read_text()

    server.requests.clear()
    resumed = run("db", "fetch", "mp-experimental", "-o", "made.parquet")
    assert (resumed.exit_code, saved.exists()) == (0, False)
    assert [query["_skip"] for query in queries(server)] == ["2000"]
    entries = em.Database.load("made.parquet").entries.set_index("id")
    assert set(entries.index) == {f"mp-{n}" for n in range(2600) if n % 5 and n != 2}
    assert set(entries.status) == {"experimental"}
    assert dict(em.parse(entries.formula["mp-1"])) == {"Na": 1, "N": 1}
    assert entries.loc["mp-7", ["space_group", "e_above_hull"]].tolist() == [225, 0.0007]


def test_an_entry_not_known_to_be_made_is_computed_even_if_the_server_sends_it(serve, fetch_named):
    marks = [{"theoretical": False}, {"theoretical": True}, {"theoretical": None}, {}]
    data = [{"material_id": i, "formula_pretty": "KCl"} | mark for i, mark in enumerate(marks)]
    server = serve({"data": data, "meta": {"total_doc": 4}})
    found = fetch_named("mp-experimental", server, api_key=KEY, filter="elements=K,Cl")
    assert found.status.tolist() == ["experimental", "computed", "computed", "computed"]
    assert queries(server)[0]["elements"] == "K,Cl"


def test_the_key_follows_no_redirect_and_enters_no_message(serve, fetch_named):
    elsewhere = serve()
    moved = (302, {"Location": elsewhere.url}, {})
    for reply, message in (
        (moved, "302"),
        ((401, {}, {"message": f"bad key {KEY}"}), "MP_API_KEY"),
    ):
        with pytest.raises(FetchError, match=message) as refusal:
            fetch_named("mp-experimental", serve(reply), api_key=KEY)
        assert KEY not in str(refusal.value)
    assert elsewhere.requests == []


def test_materials_project_needs_a_key_and_its_own_filter(serve, fetch_named, monkeypatch):
    monkeypatch.delenv("MP_API_KEY", raising=False)
    with pytest.raises(InputError, match="MP_API_KEY"):
        fetch_named("mp-experimental", serve())
    with pytest.raises(InputError, match="own terms"):
        fetch_named("mp-experimental", serve(), api_key=KEY, filter='elements HAS "Li"')
