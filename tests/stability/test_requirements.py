import subprocess
import sys

import pytest

import elemap as em
from elemap.stability import requirements


def test_without_the_extra_the_command_says_how_to_install_it(run, monkeypatch):
    monkeypatch.setattr(requirements, "PACKAGES", ("numpy", "no_such_potential"))
    result = run("stability", "LaNaO2")
    assert result.exit_code == 2
    assert 'needs no_such_potential. In the clone: pip install ".[stability]"' in result.stderr
    with pytest.raises(em.InputError, match="pip install"):
        em.Stability()


def test_help_and_the_class_load_nothing_of_the_extra():
    script = (
        "import sys, elemap, elemap.cli; elemap.Stability;"
        "elemap.cli.main(['stability', '--help'], standalone_mode=False);"
        "assert not {'torch', 'pymatgen', 'ase', 'spglib'} & set(sys.modules)"
    )
    assert "--structures" in subprocess.check_output([sys.executable, "-c", script], text=True)
