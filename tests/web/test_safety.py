"""Other sites are kept out, limits hold, nothing is kept or leaked, and search is never held up."""

import gzip
import http.client
import io
import re
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import openpyxl
import psutil
import pytest

from elemap.web import workers
from elemap.web.limits import LIMITS
from elemap.web.server import listen


@pytest.mark.parametrize("host", ["localhost:8000", "LOCALHOST", "[::1]:80", "lab.test:8000"])
def test_its_own_names_are_answered(client, host):
    assert client.get("/", headers={"host": host}).status_code == 200


@pytest.mark.parametrize("host", ["other.test", "localhost.other.test", "127.0.0.1.other.test", ""])
@pytest.mark.parametrize("path", ["/", "/api/about", "/map/page"])
def test_other_names_are_refused(client, host, path):
    assert client.get(path, headers={"host": host}).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://other.test"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ],
)
def test_other_sites_may_link_to_the_page_but_not_use_the_api(client, headers):
    assert client.post("/api/map", headers=headers).status_code == 403
    assert client.get("/api/search?q=NaCl", headers=headers).status_code == 403
    assert client.get("/search?q=NaCl", headers=headers).status_code == 200


def test_the_page_may_use_the_api_from_a_browser_that_sends_only_an_origin(client):
    headers = {"host": "lab.test:8000", "origin": "http://lab.test:8000"}
    assert client.get("/api/about", headers=headers).status_code == 200


@pytest.mark.parametrize("path", ["/", "/static/main.js", "/api/about", "/missing"])
def test_responses_allow_only_the_servers_own_code(client, path):
    headers = client.get(path).headers
    assert headers["content-security-policy"].startswith("default-src 'self';")
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["x-content-type-options"] == "nosniff"


def test_the_map_page_is_sandboxed(client):
    client.post("/api/map")
    policy = client.get("/map/page").headers["content-security-policy"]
    assert policy.startswith("sandbox allow-scripts allow-downloads; default-src 'none';")


@pytest.mark.parametrize(
    "path", ["/docs", "/redoc", "/static/%2e%2e/app.py", "/static/..%2fapp.py"]
)
def test_nothing_else_is_served(client, path):
    assert client.get(path).status_code == 404


def test_no_answer_names_a_folder_of_the_server(client, samples):
    assert client.get("/api/about").json()["database"] == "group.parquet"
    answers = [
        client.get("/api/search?q=NaCl"),
        client.post("/api/match", content=samples),
        client.post("/api/match", content=b"PK\x03\x04 damaged"),
        client.post("/api/recommend?elements=Na,Cl,O"),
        client.post("/api/map?q=Og"),
        client.get("/map/page"),
    ]
    assert [answer.status_code for answer in answers] == [200, 200, 400, 200, 400, 200]
    for answer in answers:
        assert not re.search(f"private-folder|{re.escape(tempfile.gettempdir())}/", answer.text)


def test_an_upload_that_names_a_file_is_only_text(client, database):
    answer = client.post("/api/match", content=f"formula\n{database.name}").json()
    assert answer["results"]["match_kind"] == ["unreadable"]


def test_a_large_upload_is_refused_before_it_is_sent(client):
    with closing(http.client.HTTPConnection("127.0.0.1", client.base_url.port)) as connection:
        connection.request("POST", "/api/match", headers={"content-length": str(2**40)})
        response = connection.getresponse()
        assert (response.status, b"20 MiB" in response.read()) == (413, True)


def test_an_upload_of_unstated_size_is_refused_at_the_limit(client):
    assert client.post("/api/match", content=iter([b"H" * 2**20] * 21)).status_code == 413


def packed_workbook():
    content = io.BytesIO()
    with (
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/sharedStrings.xml", "w") as part,
    ):
        for _ in range(201):
            part.write(bytes(2**20))
    return content.getvalue()


@pytest.mark.parametrize(
    ("path", "content", "words"),
    [
        ("match", lambda: gzip.compress(bytes(2**20)) * 201, "200 MiB"),
        ("match", lambda: gzip.compress(gzip.compress(b"NaCl")), "packed twice"),
        ("match", packed_workbook, "200 MiB"),
        ("match", lambda: b"formula\n" + b"NaCl\n" * 100_001, "100,001 rows"),
        ("map/samples", lambda: b"formula\n" + b"NaCl\n" * 5_001, "5,001 rows"),
    ],
    ids=["gzip", "gzip in gzip", "workbook", "rows", "samples"],
)
def test_a_small_file_that_holds_too_much_is_refused(client, path, content, words):
    response = client.post(f"/api/{path}", content=content())
    assert response.status_code == 413
    assert words in response.json()["error"]


def test_a_sheet_with_a_stray_cell_in_its_far_corner_is_refused(client):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "NaCl", "x"
    book.save(content)
    assert client.post("/api/match", content=content.getvalue()).status_code in (400, 413)


@pytest.mark.parametrize("limit", [{"seconds": 0}, {"memory_bytes": -(2**40)}], ids=str)
def test_work_past_a_limit_is_stopped_and_no_upload_is_kept(
    client, samples, limit, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert client.post("/api/match?format=xlsx", content=samples).status_code == 200
    monkeypatch.setattr(workers, "LIMITS", LIMITS.model_copy(update=limit))
    response = client.post("/api/match", content=samples)
    assert (response.status_code, "Split it" in response.text) == (413, True)
    assert not list(tmp_path.iterdir())


def test_search_goes_on_while_a_worker_is_busy_and_its_queue_is_bounded(app, client, samples):
    def upload(_):
        return client.post("/api/match", content=samples).status_code

    assert upload(0) == 200
    process = psutil.Process(app.state.site.workers["uploads"]._process.pid)
    with ThreadPoolExecutor(LIMITS.waiting) as pool:
        process.suspend()
        try:
            waiting = pool.map(upload, range(LIMITS.waiting))
            while (doing := client.get("/api/progress").json()["uploads"])["requests"] < 8:
                time.sleep(0.02)
            assert doing["requests"] == LIMITS.waiting
            assert upload(0) == 429
            assert client.get("/api/search?q=NaCl").status_code == 200
        finally:
            process.resume()
        assert list(waiting) == [200] * LIMITS.waiting


def test_the_command_listens_on_loopback_and_stops_cleanly_in_the_midst_of_work(database):
    command = [sys.executable, "-m", "elemap", "serve", "--port", "0", "--db", database.name]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server,
        httpx.Client(timeout=600, trust_env=False) as client,
        ThreadPoolExecutor(1) as pool,
    ):
        try:
            announced = next(line for line in server.stderr if line.startswith("Serving"))
            client.base_url = re.search(r"http://127\.0\.0\.1:\d+", announced)[0]
            assert client.post("/api/match", content="NaCl").json()["kinds"]["exact"] == 1
            children = psutil.Process(server.pid).children()
            next(child for child in children if "spawn_main" in " ".join(child.cmdline())).suspend()
            held = pool.submit(client.post, "/api/match", content="NaCl")
            while not client.get("/api/progress").json()["uploads"]["stage"]:
                time.sleep(0.02)
        finally:
            server.send_signal(signal.SIGINT)
        assert held.result().json() == {"error": "the server is stopping."}
        # The pipe ends only when the workers, which share it, have ended too.
        assert "Traceback" not in server.stderr.read()
        assert server.wait() == 0


def test_a_port_in_use_is_one_line(run):
    with listen("127.0.0.1", 0) as taken:
        result = run("serve", "--port", taken.getsockname()[1])
    assert result.exit_code == 2
    assert "address already in use. Choose another --port" in result.stderr
