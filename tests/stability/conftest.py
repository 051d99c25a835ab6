import pytest

from elemap.stability.requirements import missing_packages


class NeedsExtra(pytest.Item):
    def runtest(self):
        pytest.skip(f"the extra `stability` is not installed: no {', '.join(missing_packages())}")

    def reportinfo(self):
        return self.path, 0, self.name


class Unimportable(pytest.Module):
    def collect(self):
        yield NeedsExtra.from_parent(self, name="all")


def pytest_pycollect_makemodule(module_path, parent):
    if missing_packages() and module_path.name != "test_requirements.py":
        return Unimportable.from_parent(parent, path=module_path)
    return None


@pytest.fixture
def small(monkeypatch, tmp_path):
    """Search in this process, among the smallest prototypes, with a cache of the test's own."""
    from elemap.stability import tasks
    from elemap.stability.structures import generation, library

    kept = ("AB_cF8_225_a_b", "AB_cP2_221_a_b-002", "AB_tP2_123_a_d", "AB3_cP4_221_a_c-001")
    kept += ("A_cF4_225_a", "A_cI2_229_a", "ABC2_hR4_166_a_b_c-001", "AB2C_tI16_141_a_e_b")
    entries = [entry for entry in library.aflow_entries() if entry.name.startswith(kept)]
    monkeypatch.setattr(library, "aflow_entries", lambda: entries)
    monkeypatch.setattr(generation, "TRIALS", 0)
    monkeypatch.setattr(tasks, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setenv("ELEMAP_THREADS", "1")


@pytest.fixture(scope="session")
def cell_of():
    from elemap.stability.cells import Cell

    return lambda atoms: Cell.of(atoms.cell, atoms.get_scaled_positions(), atoms.numbers)


@pytest.fixture(scope="session")
def perovskite(cell_of):
    """CaTiO3 in Pnma, a little away from its minimum."""
    from ase.spacegroup import crystal

    sites = [(0.03, 0.25, 0), (0, 0, 0.5), (0.48, 0.25, 0.07), (0.29, 0.03, 0.71)]
    shape = [5.6, 7.6, 5.5, 90, 90, 90]
    return cell_of(crystal(["Ca", "Ti", "O", "O"], sites, spacegroup=62, cellpar=shape))


@pytest.fixture(scope="session")
def assessed(cell_of):
    """Assess the first of some phases, given as energies in eV per atom and as listed."""
    from ase.build import bulk

    from elemap.stability.assessment import Assessment
    from elemap.stability.competitors import Listed, end_members_of
    from elemap.stability.compounds import compounds_in
    from elemap.stability.phases import Phase
    from elemap.stability.relaxation import Relaxed
    from elemap.stability.search import Found, Structure

    cell = cell_of(bulk("MgO", "rocksalt", 4.2))

    def assess(energies, listed=None, error=30):
        phases = []
        for formula, compound in zip(energies, compounds_in(list(energies)), strict=True):
            given = (
                [] if energies[formula] is None else [energies[formula], energies[formula] + 0.01]
            )
            found = Found(
                [Structure("type", False, Relaxed(cell, e, "converged", 1)) for e in given]
            )
            known = (listed or {}).get(formula, Listed())
            phases.append(Phase(compound, known, found, [0] * len(given)))
        members = end_members_of(phases[0].compound)
        return Assessment(next(iter(energies)), phases[0], phases[1:], members, "Model", error)

    return assess
