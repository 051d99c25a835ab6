"""Imports point one way: down the layers of docs/architecture.md."""

import ast
import re
import sys
import tomllib
from pathlib import Path

import elemap as em

SOURCE = Path(em.__file__).parent
LAYERS = [
    {"cli"},
    {"web"},
    {"plots"},
    {"maps", "recommend", "stability", "learn"},
    {"database"},
    {"files"},
    {"metric"},
    {"chemistry"},
    {"runtime"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_down():
    upward = []
    for path in SOURCE.glob("*/**/*.py"):
        own = path.relative_to(SOURCE).parts[0]
        for package, layer, *_ in ((*name.split("."), "") for name in imported(path)):
            # The package's own names reach every layer, so they count as the web's.
            if package == "elemap" and layer != own and DEPTH.get(layer, 1.5) <= DEPTH[own]:
                upward.append(f"{path.relative_to(SOURCE)} imports elemap.{layer}")
    assert not upward


def test_only_stability_imports_the_heavy_libraries():
    users = {
        path.relative_to(SOURCE).parts[0]
        for path in SOURCE.rglob("*.py")
        if any(name.split(".")[0] in ("torch", "pymatgen", "ase") for name in imported(path))
    }
    assert users <= {"stability"}


def test_the_dependencies_are_those_that_the_source_imports():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    core, optional = (
        {re.match(r"[\w-]+", line)[0].replace("-", "_") for line in lines}
        for lines in (project["dependencies"], extras["boosting"] + extras["stability"])
    )
    used = {name.split(".")[0] for path in SOURCE.rglob("*.py") for name in imported(path)}
    used = {name.replace("sklearn", "scikit_learn") for name in used - sys.stdlib_module_names}
    assert core - used == {"httptools"}  # Uvicorn uses it, for a third less time a search.
    # These come with Dask, Numba, FastAPI and SevenNet.
    assert used - core - optional <= {"elemap", "distributed", "llvmlite", "starlette", "e3nn"}
