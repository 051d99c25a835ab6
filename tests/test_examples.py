"""Runs every example of the docstrings, the README and the docs.

A page runs from top to bottom, in a folder that holds the sample files which examples name.

| Block | What must hold |
|---|---|
| `sh` | Each command ends with status 0, or with that of a comment such as `# exit status 3` |
| `console` | So does each `$ command`, and it prints what follows it, with or without its notes |
| `python` | It raises nothing |
| `pycon` | It passes as a doctest. A page's Python blocks share their names |

The terminal is 100 wide, and in output `...` stands for any text. Any other block or program fails,
unless it is in `NOT_RUN`.

A real search for stable structures takes a minute a formula. It is whole on a page that shows its
output, and on any other tries two cells of each compound.
"""

import doctest
import importlib
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import httpx
import pandas as pd
import pytest

import elemap as em
from elemap.chemistry.elements import element_numbers
from elemap.stability.requirements import missing_packages

ROOT = Path(__file__).parent.parent
SOURCE = Path(em.__file__).parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
# The decimals of these commands may differ by a tenth: they change a little with the processor.
LEARNED = ("recommend", "evaluate", "stability")

# A part of a command, and why no test runs it.
NOT_RUN = {
    "--calculator espresso": "it takes many minutes; test_checker.py runs it on a coarse grid",
    "python3 -m venv": "it makes the environment that the tests run in, and CI runs it",
    "pip install": "it changes the environment, and CI installs the same",
    "conda install": "it changes the environment, and CI installs the same",
    "python -m benchmarks": "a benchmark takes minutes, and needs peers or data that do not ship",
}
# A part of a command that takes minutes, and the options with which it takes seconds.
FEW_IONS = "--ions 'Li+ Na+ K+ Mg2+ Ca2+ Sr2+ Ba2+ La3+ Ti4+ Zr4+ Ge4+ P5+ O2- S2-' --max-amount 8"
SMALLER = {
    "elemap stability top.csv": "--top 1",
    "elemap evaluate": f"--db mine.csv {FEW_IONS}",
    "elemap recommend --space": FEW_IONS,
    "--model forest": "--db mine.csv",
}

# The local stand-ins for online databases, and the fixtures that start them.
SCRIPTED = runpy.run_path(str(ROOT / "tests/database/fetch/test_download.py"))
serve = SCRIPTED["serve"]
url = runpy.run_path(str(ROOT / "tests/database/fetch/test_optimade.py"))["url"]


class Block(NamedTuple):
    language: str
    text: str
    line: int


def blocks_of(page):
    fence = re.compile(r"(?ms)^ *(```+|~~~+)([^\n]*)\n(.*?)^ *\1 *$")
    assert not re.search("```|~~~|>>> ", fence.sub("", page)), "an example is in no whole block"
    return [
        Block(found[2].strip(), textwrap.dedent(found[3]), page.count("\n", 0, found.start()) + 1)
        for found in fence.finditer(page)
    ]


def commands_of(block):
    """Return each command of a shell block, and the output shown for it."""
    text = block.text.replace("\\\n", " ")
    if block.language == "sh":
        return [(line, "") for line in text.splitlines() if line.partition("#")[0].strip()]
    before, *entries = re.split(r"(?m)^\$ ", text)
    assert not before, f"line {block.line}: a console block starts with '$ '"
    return [tuple(entry.split("\n", 1)) for entry in entries]


def fits(shown, printed, tolerance):
    decimal = r"-?\d+\.\d+"
    parts = re.split(rf"(\.\.\.|{decimal})", " ".join(shown.split()))
    pattern = "".join(
        (".*?" if part == "..." else f"({decimal})") if place % 2 else re.escape(part)
        for place, part in enumerate(parts)
    )
    found = re.fullmatch(pattern, " ".join(printed.split()))
    expected = [float(part) for part in parts[1::2] if part != "..."]
    return bool(found) and [*map(float, found.groups())] == pytest.approx(expected, rel=tolerance)


def failures(tests):
    runner = doctest.DocTestRunner(optionflags=FLAGS)
    return sum(runner.run(test, clear_globs=False).failed for test in tests)


def curl(words):
    if not shutil.which("curl"):
        pytest.skip("curl is not on the PATH")
    assert "//127.0.0.1:" in " ".join(words), "start `elemap serve` first"
    quiet = ["curl", "--silent", "--show-error", "--noproxy", "*"]
    return subprocess.run([*quiet, *words], capture_output=True, encoding="utf-8")


class Reader:
    """Does what a page says. Servers listen on free ports of this machine, until `stack` closes."""

    def __init__(self, request, stack, search="short_search"):
        self.search = search
        self.fixture, self.stack = request.getfixturevalue, stack
        self.elemap = self.fixture("run")
        self.fixture("monkeypatch").setenv("COLUMNS", "100")
        self.names = {}
        self.addresses = {}  # As the page gives them, and as they are here.

    def follow(self, block):
        if block.language in ("sh", "console"):
            for command, shown in commands_of(block):
                if not any(part in command for part in NOT_RUN):
                    self.type(command, shown)
            return
        assert block.language in ("python", "pycon"), f"line {block.line}: cannot run this block"
        if "em.Stability" in block.text:
            self.fixture(self.search)
        if ">>> " in block.text:
            test = doctest.DocTestParser().get_doctest(block.text, {}, "page", "page", block.line)
            test.globs = self.names
            assert not failures([test]), f"line {block.line}: see the captured output"
        else:
            exec(compile("\n" * block.line + block.text, "page", "exec"), self.names)

    def type(self, command, shown):
        status = re.search(r"#.*exit status (\d)", command)
        for address, local in self.addresses.items():
            command = command.replace(address, local)
        extra = " ".join(options for part, options in SMALLER.items() if part in command)
        match shlex.split(command, comments=True) + shlex.split(extra):
            case ["elemap", "serve", *words]:
                return self.serve(words)
            case ["dask", *words]:
                return self.dask(words)
            case ["curl", *words]:
                done = curl(words if shown else [*words, "--fail-with-body"])
                code, outputs = done.returncode, [done.stdout, done.stderr + done.stdout]
            case ["elemap", *words] if not {"|", ">", "&&"} & {*words}:
                self.prepare(words)
                done = self.elemap(*words)
                code, outputs = done.exit_code, [done.stdout, done.output]
            case _:
                pytest.fail(f"cannot run this command: {command}")
        assert code == (int(status[1]) if status else 0), f"$ {command}\n{outputs[-1]}"
        tolerance = 0.1 if command.split()[1] in LEARNED else 0
        if shown.strip() and not any(fits(shown, each, tolerance) for each in outputs):
            pytest.fail(f"$ {command}\nThe page shows:\n{shown}\nIt prints:\n{outputs[-1]}")
        return None

    def prepare(self, words):
        if words[0] == "stability":
            self.fixture(self.search)
        if words[:2] == ["db", "fetch"]:
            self.fixture("online_databases")

    def start(self, module, words, ready):
        """Start a program, and return the first match of `ready` in what it says."""
        program = subprocess.Popen(
            [sys.executable, "-m", module, *words], stderr=subprocess.PIPE, encoding="utf-8"
        )
        self.stack.callback(program.communicate)
        self.stack.callback(program.terminate)
        said = ""
        for line in program.stderr:
            said += line
            if found := re.search(ready, line):
                return found[0]
        return pytest.fail(f"{module} {shlex.join(words)} ended:\n{said}")

    def serve(self, words):
        words = ["serve", *words, "--host", "127.0.0.1", "--port", "0"]
        address = self.start("elemap", words, r"http://[\d.:]+")
        assert httpx.get(address, trust_env=False, timeout=60).is_success
        self.addresses["http://127.0.0.1:8000"] = address

    def dask(self, words):
        if find_spec("distributed") is None:
            pytest.skip("the extra `dask` is not installed")
        words += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        if words[0] == "scheduler":
            address = self.start("dask", [*words, "--port", "0"], r"tcp://[\d.:]+")
            self.addresses["tcp://HOST:8786"] = address
        else:
            self.start("dask", [*words, "--no-nanny"], "Registered to")


@pytest.fixture
def whole_search():
    if missing := missing_packages():
        pytest.skip(f"the extra `stability` is not installed: no {', '.join(missing)}")


@pytest.fixture
def short_search(whole_search, monkeypatch, private_cache):
    from elemap.stability import search, tasks
    from elemap.stability.structures import generation

    every_start = search.Search.starts

    def two_small_starts(self, wanted):
        self.recipe = search.Recipe(steps=8, batches=1, shaken=0)
        every = every_start(self, wanted)
        return [sorted(each, key=lambda start: len(start.cell.numbers))[:2] for each in every]

    monkeypatch.setattr(search.Search, "starts", two_small_starts)
    monkeypatch.setattr(generation, "TRIALS", 4)
    monkeypatch.setattr(tasks, "thread_count", lambda: 1)
    monkeypatch.setattr(tasks, "cache_folder", lambda: private_cache / "examples")


@pytest.fixture
def online_databases(monkeypatch, serve, url):
    """Send every request to the mock of the Materials Project, or to OPTIMADE's own server."""
    summary, mock = SCRIPTED["Summary"](20), serve()
    mock.answer = lambda query, headers: summary(
        {name: value for name, value in query.items() if name != "elements"}, headers
    )
    send = httpx.HTTPTransport.handle_request

    def send_here(transport, request):
        local = mock.url if "X-API-KEY" in request.headers else f"{url}/v1/structures"
        # All fields come back, since the server has none of a provider's own.
        here = httpx.URL(local, params=request.url.params.remove("response_fields"))
        return send(transport, httpx.Request("GET", here, headers=request.headers))

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", send_here)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("MP_API_KEY", SCRIPTED["KEY"])


def write_rock_salt(folder, cation, anion, edge):
    folder.mkdir(exist_ok=True)
    (folder / f"{cation}{anion}.cif").write_text(
        f"data_{cation}{anion}\n_chemical_formula_sum '{cation} {anion}'\n"
        "_symmetry_space_group_name_H-M 'F m -3 m'\n"
        + "".join(f"_cell_length_{axis} {edge}\n" for axis in "abc")
        + "".join(f"_cell_angle_{angle} 90\n" for angle in ("alpha", "beta", "gamma"))
        + "loop_\n_atom_site_label\n_atom_site_type_symbol\n"
        + "".join(f"_atom_site_fract_{axis}\n" for axis in "xyz")
        + f"{cation}1 {cation} 0 0 0\n{anion}1 {anion} 0.5 0.5 0.5\n"
    )


@pytest.fixture(scope="module")
def sample_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    shutil.copytree(ROOT / "examples", folder / "examples")

    samples = pd.read_csv(folder / "examples/electrolytes.csv")
    samples = samples[samples["x"].isna()].drop(columns="x")
    samples = samples.assign(conductivity=samples.index / 10)  # Only something to colour by.
    samples.to_csv(folder / "samples.csv", index=False)
    samples.to_excel(folder / "samples.xlsx", index=False)

    for cation, anion, edge in [("Mg", "O", 4.21), ("Ca", "O", 4.81), ("Li", "Cl", 5.14)]:
        write_rock_salt(folder / "cifs", cation, anion, edge)
    write_rock_salt(folder / "more_cifs", "K", "Br", 6.6)
    shutil.make_archive(folder / "icsd_export", "zip", folder / "cifs")

    # What stands for a user's own database: the bundled compounds of 14 elements.
    known = em.Database.bundled()
    chosen = "Li Na K Mg Ca Sr Ba La Ti Zr Ge P O S"
    inside = known.compositions.count(element_numbers(chosen))
    rows = (inside == known.compositions.sizes).nonzero()[0]
    table = known.compounds_at(rows, ["formula", "status"])
    made = table["status"] == "experimental"
    table[made].to_csv(folder / "mine.csv", index=False)
    table[made].to_excel(folder / "icsd_export.xlsx", index=False)
    table[["formula"]].to_csv(folder / "mp.csv", index=False)
    em.Database.from_table(table).save(folder / "group.parquet")
    return folder


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_page_examples(path, sample_files, tmp_path, request):
    shutil.copytree(sample_files, tmp_path, dirs_exist_ok=True)
    page = path.read_text(encoding="utf-8")
    search = "whole_search" if "$ elemap stability" in page else "short_search"
    with ExitStack() as stack:
        reader = Reader(request, stack, search)
        for block in blocks_of(page):
            reader.follow(block)


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        ("```\nelemap distance NaCl KCl\n```", "cannot run this block"),
        ("  ~~~ruby\n  puts 1\n  ~~~", "cannot run this block"),
        ("```sh\nelemap distance NaCl KCl", "no whole block"),
        ("```sh\nls\n```", "cannot run this command"),
        ("```sh\nelemap distance NaCl Xx\n```", "Xx"),
        ("```console\n$ elemap distance NaCl KCl\n0.7\n```", "It prints"),
        ("```console\n$ elemap distance NaCl KCl --explain\n... Na Rb ...\n```", "It prints"),
        ("```pycon\n>>> 1 + 1\n3\n```", "captured output"),
    ],
)
def test_a_wrong_or_unknown_example_fails(page, complaint, request):
    with pytest.raises((AssertionError, pytest.fail.Exception), match=complaint):
        Reader(request, ExitStack()).follow(*blocks_of(page))


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(SOURCE.rglob("*.py")) if ">>> " in path.read_text(encoding="utf-8")],
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_docstring_examples(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)
    module = importlib.import_module(name.removesuffix(".__init__"))
    assert not failures(doctest.DocTestFinder().find(module, extraglobs={"Path": Path}))


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    """A link names a file that exists and, after a #, one of its headings."""
    text = path.read_text(encoding="utf-8")
    for name, anchor in re.findall(r"\]\(([\w./-]+\.[a-z]+)?(?:#([\w-]+))?\)", text):
        target = path.parent / name if name else path
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{name}#{anchor}"
