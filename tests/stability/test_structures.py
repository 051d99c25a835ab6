import gzip
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from ase import Atoms
from ase.build import bulk
from ase.io import write
from ase.spacegroup import crystal

from elemap.runtime.errors import InputError
from elemap.stability.cells import Cell, neighbors
from elemap.stability.compounds import compounds_in
from elemap.stability.relaxation import collapsed
from elemap.stability.structures import generation, library, packing, reading
from elemap.stability.structures.aflow import aflow_entries
from elemap.stability.structures.generation import COMMON_GROUPS, generate
from elemap.stability.structures.library import Library
from elemap.stability.structures.reading import given_structures, read_structures
from elemap.stability.symmetry import space_group


def compound(formula):
    return compounds_in([formula])[0]


def cubic_perovskite(a, b, x, edge):
    sites = [(0, 0, 0), (0.5, 0.5, 0.5), (0.5, 0.5, 0)]
    return crystal([a, b, x], sites, spacegroup=221, cellpar=[edge] * 3 + [90] * 3)


@pytest.fixture
def library_of(monkeypatch):
    monkeypatch.setattr(library, "aflow_entries", list)
    return lambda *structures: Library([given_structures(structures)])


def test_aflow_prototypes_have_the_size_and_group_of_their_labels():
    entries = list(aflow_entries())
    rhombohedral = [entry for entry in entries if "_hR" in entry.name]
    checked = 0
    for entry in entries[::12] + rhombohedral[::2]:
        _, pearson, group, *_ = entry.name.split("_")
        cell = entry.build()
        # Sites that are partly occupied overlap, and such entries are never used.
        if len(cell.numbers) < 100 and not collapsed(cell):
            assert len(cell.numbers) == int(pearson[2:]) * (3 if pearson[1] == "R" else 1)
            assert space_group(cell, 1e-3).number == int(group), entry.name
            checked += 1
    assert len(entries) > 1900
    assert checked > 150


def test_corundum_has_its_bond_lengths():
    (entry,) = (e for e in aflow_entries() if e.name == "A2B3_hR10_167_c_e-001")
    assert set(neighbors(entry.build(), 2.2).lengths.round(1)) == {1.9, 2.0}


def test_equal_cations_go_both_ways_and_a_type_comes_from_its_likest_member(library_of):
    known = [cubic_perovskite("K", "Mg", "F", 4.0), cubic_perovskite("Sr", "Ti", "O", 3.9) * 2]
    starts = library_of(*known).substituted(compound("BaZrO3"))
    assert [start.prototype for start in starts] == ["SrTiO3 (structure 2)"] * 2
    octahedral = []
    for start in starts:
        pairs = neighbors(start.cell, 0.51 * np.linalg.norm(start.cell.lattice[0]))
        octahedral.append(start.cell.numbers[np.bincount(pairs.first).argmax()])
    assert octahedral == [40, 56]
    assert starts[0].cell.volume * 5 == pytest.approx(4.19**3, rel=0.2)


def test_anions_replace_anions(library_of):
    # The anions are well apart, or the cations that replace them would count as collapsed.
    sites = [(0, 0, 0), (0.5, 0.5, 0.5), (0, 0, 0.5)]
    found = library_of(Atoms("BaClF", scaled_positions=sites, cell=[4, 4.4, 4.8], pbc=True))
    # Ba has neighbours of one kind, so its place can be told from the result.
    assert len(found.substituted(compound("LaOCl"))) == 2
    assert {int(s.cell.numbers[0]) for s in found.substituted(compound("LaOCl"))} == {57}
    # Two cations and an anion fit only the antitype.
    assert {int(s.cell.numbers[0]) for s in found.substituted(compound("LiNaO"))} == {8}


def test_a_compounds_own_structure_is_not_among_the_borrowed(library_of):
    found = library_of(bulk("MgO", "rocksalt", 4.2), bulk("ZnO", "wurtzite", 3.25))
    assert [prototype.group for prototype in found.own(compound("O2Mg2"))] == [225]
    assert [start.prototype for start in found.substituted(compound("MgO"))] == [
        "ZnO (structure 2)"
    ]


def test_generated_cells_hold_the_formula_in_every_group():
    wanted = compound("Na3AlO3")
    for group in sorted(set(COMMON_GROUPS)):
        chance = generation.random.Random(0)
        cells = (generation._random_cell(wanted, group, 12.0, chance) for _ in range(300))
        if drawn := next(filter(None, cells), None):
            cell, _ = drawn
            counts = np.bincount(cell.numbers)
            assert counts.tolist() == [3 * counts[1], counts[1], 3 * counts[1]]
            assert collapsed(cell._replace(numbers=cell.numbers + 1)) or (
                space_group(cell, 1e-4).number >= group
            )


@pytest.mark.parametrize("group", [2, 15, 62, 88, 148, 176, 198])
def test_settling_one_atom_of_each_orbit_is_settling_them_all(group):
    wanted, chance = compound("Na3AlO3"), generation.random.Random(0)
    tables = packing.pair_tables(np.array(wanted.charges, float), wanted.radii())
    cells = (generation._random_cell(wanted, group, 12.0, chance) for _ in range(300))
    gaps = []
    for cell, orbits in islice(filter(None, cells), 5):
        count, twin = len(cell.numbers), Cell.of(*cell)
        alone = packing.Orbits(np.arange(count + 1), np.tile(np.eye(3), (count, 1, 1)), np.eye(9))
        each = (packing.settle(*c, o, tables, 0.005) for c, o in ((cell, orbits), (twin, alone)))
        gaps.append(abs(np.subtract(*each)))
    assert min(gaps) < 1e-9  # In others, rounding grows until the two paths part.


@pytest.mark.parametrize("formula", ["SeCl", "NCl3", "Te3Cl2"])
def test_a_compound_of_anions_alone_counts_every_atom(formula):
    assert compound(formula).cation_share == 1


@pytest.mark.parametrize(("formula", "group"), [("MgO", 225), ("Li2O", 225), ("SrTiO3", 221)])
def test_generation_finds_the_structures_of_ionic_compounds(formula, group, monkeypatch):
    monkeypatch.setattr(generation, "TRIALS", 80)
    cells = generate(compound(formula), COMMON_GROUPS, 0)
    assert group in [space_group(cell, 0.3).number for cell in cells]
    assert all(
        len(set(Counter(c.numbers.tolist()))) == len(compound(formula).numbers) for c in cells
    )


def test_a_compressed_file_is_read_once(tmp_path, monkeypatch):
    salt = bulk("NaCl", "rocksalt", 5.6)
    salt.info["id"] = "salt-1"
    write(tmp_path / "plain.extxyz", [salt, bulk("Cu"), Atoms("H2", [(0, 0, 0), (0, 0, 1)])])
    path = tmp_path / "a@b.extxyz.gz"
    path.write_bytes(gzip.compress((tmp_path / "plain.extxyz").read_bytes()))
    first = read_structures(path)
    monkeypatch.setattr(reading, "_read", None)
    again = read_structures(path)
    assert [entry.name for entry in again.entries] == ["salt-1", "a@b.extxyz.gz #2"]
    assert again.digest == first.digest
    np.testing.assert_allclose(again.entries[0].build().lattice, salt.cell)


def test_a_folder_reports_bad_cifs_and_leaves_out_disordered_ones(tmp_path, caplog):
    (tmp_path / "deep").mkdir()
    write(tmp_path / "deep/MgO.CIF", bulk("MgO", "rocksalt", 4.2), "cif")
    text = (tmp_path / "deep/MgO.CIF").read_text()
    (tmp_path / "half.cif").write_text(text.replace("1.0000\n", "0.5000\n", 1))
    (tmp_path / "broken.cif").write_text("not a CIF")
    with caplog.at_level("INFO", "elemap"):
        source = read_structures(tmp_path)
    assert [entry.name for entry in source.entries] == ["MgO.CIF"]
    assert len(source.skipped) == 1
    assert "broken.cif" in source.skipped[0]
    assert "1 have partly occupied sites" in caplog.text


def test_a_source_without_structures_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    for name, cause in (("", "no CIFs"), ("notes.txt", "ASE cannot read"), ("x", "no file or")):
        with pytest.raises(InputError, match=cause):
            read_structures(tmp_path / name)
