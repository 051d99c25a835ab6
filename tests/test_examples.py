"""Runs the `>>>` examples of the docstrings and the docs, each page in an empty folder."""

import doctest
import importlib
import re
from pathlib import Path

import pytest

import elemap as em

ROOT = Path(__file__).parent.parent
SOURCE = Path(em.__file__).parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def with_examples(paths):
    return [path for path in paths if ">>> " in path.read_text(encoding="utf-8")]


def failures(tests):
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    return sum(runner.run(test).failed for test in tests)


@pytest.mark.parametrize(
    "path", with_examples(sorted(SOURCE.rglob("*.py"))), ids=lambda p: f"{p.parent.name}/{p.name}"
)
def test_docstring_examples(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)
    module = importlib.import_module(name.removesuffix(".__init__"))
    assert not failures(doctest.DocTestFinder().find(module, extraglobs={"Path": Path}))


@pytest.mark.parametrize("path", with_examples(PAGES), ids=lambda path: path.name)
def test_page_examples(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = re.sub("(?m)^```.*$", "", path.read_text(encoding="utf-8"))
    assert not failures([doctest.DocTestParser().get_doctest(text, {}, path.name, str(path), 0)])


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+\.[a-z]+)[)#]", path.read_text(encoding="utf-8"))
    assert not [target for target in targets if not (path.parent / target).exists()]
