"""Says how to install the extra, before any import could fail for the lack of it."""

from importlib.util import find_spec

from elemap.runtime.errors import InputError

PACKAGES = ("ase", "spglib", "pymatgen", "kim_tools", "pyxtal", "loky", "sevenn")


def missing_packages() -> list[str]:
    return [name for name in PACKAGES if find_spec(name) is None]


def require_extra() -> None:
    if missing := missing_packages():
        raise InputError(
            f"checking stability needs {', '.join(missing)}. In the clone:"
            ' pip install ".[stability]"'
        )
