import gzip
import zipfile

import pandas as pd
import pytest

from elemap.files import cifs
from elemap.files.cifs import is_cif_source, read_cifs
from elemap.runtime.errors import InputError


def cif(sites, group="P 1", head="", columns="label fract_x fract_y fract_z", gamma=90, name="x"):
    cell = "".join(f"_cell_length_{axis} 6.1(2)\n" for axis in "abc")
    cell += f"_cell_angle_alpha 90\n_cell_angle_beta 90\n_cell_angle_gamma {gamma}\n"
    symmetry = f"_symmetry_space_group_name_H-M '{group}'\n" if group else ""
    tags = "".join(f"_atom_site_{column}\n" for column in columns.split())
    return f"data_{name}\n{head}\n{cell}{symmetry}loop_\n{tags}{sites}\n"


PARTIAL = "label fract_x fract_y fract_z occupancy"
FLUORITE = "Ca1 0 0 0\nF1 0.25 0.25 0.25"
SALT = cif("Na1 0 0 0\nCl1 0.5 0.5 0.5", "F m -3 m", "_chemical_formula_sum 'Na Cl'")


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "t.cif").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_cifs(tmp_path / "t.cif")

    return read


def test_an_entry_has_its_code_group_and_year(read):
    found = read(SALT + "_cod_database_code 0012\n_journal_year 1963\n")
    assert found.entries.drop(columns="path").iloc[0].to_dict() == {
        "formula": "NaCl",
        "id": "0012",
        "space_group": 225,
        "year": 1963,
        "ordered": True,
        "theoretical": False,
        "note": "",
    }
    assert read(SALT + "_cod_struct_determination_method theoretical").entries.theoretical[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (cif(FLUORITE, "F m -3 m"), {"Ca": 1, "F": 2}),
        (cif(FLUORITE, "", "_space_group_IT_number 225"), {"Ca": 1, "F": 2}),
        (cif(FLUORITE, "", "_space_group_name_Hall '-F 4 2 3'"), {"Ca": 1, "F": 2}),
        (
            cif(
                "Ti 0 0 0\nO .1 .2 .3", "", "loop_\n_symmetry_equiv_pos_as_xyz\nx,y,z\n'-X, -Y, -Z'"
            ),
            {"Ti": 1, "O": 2},
        ),
        # Lanthanum is split over 4f, 0.2 Å apart: 4 × 0.5 La, and 2 + 4 × 0.25 O.
        (
            cif(
                "La1 .3333 .6667 .234 .5\nO1 0 0 0 1\nO2 .3333 .6667 .639 .25",
                "P 63/m m c",
                columns=PARTIAL,
                gamma=120,
            ),
            {"La": 2, "O": 3},
        ),
        # Both tungsten sites are one orbit of the inversion: 2 W, not 4.
        (
            cif("C 0 0 0\nW1 .3333 .6667 .25\nW2 .6667 .3333 .75", "P -3", gamma=120),
            {"C": 1, "W": 2},
        ),
        # Four copies of Li lie 0.3 Å apart, and the file counts each: 4 × 0.5 Li.
        (
            cif(
                "Li .035 0 0 .5 4\nO .5 .5 0 1 1", "P 4", columns=PARTIAL + " symmetry_multiplicity"
            ),
            {"Li": 2, "O": 1},
        ),
        # Two halves on one site are not a repeat.
        (cif("Fe2 0 0 0 .5\nFe3 0 0 0 .5\nO .5 0 0 1", columns=PARTIAL), {"Fe": 1, "O": 1}),
        (
            "data_x\n_space_group_IT_number 225\n_atom_site_label Cu1\n"
            "_atom_site_fract_x 0\n_atom_site_fract_y 0\n_atom_site_fract_z '0'",
            {"Cu": 1},
        ),
        (cif("Ni 0 0 0\nAs .33 .67 .25", "P 63/m m c", gamma=120), {"Ni": 1, "As": 1}),
        (cif("Mg 0 0 0\nO-H1 .1 0 0\nWat1 .5 0 0"), {"Mg": 1, "O": 2, "H": 3}),
        (cif("Na1 0 0 0\nO1 .5 0 0\nHO1 .7 0 0"), {"Na": 1, "O": 1, "H": 1}),
        (cif("NA1 0 0 0\nCL1 .5 0 0"), {"Na": 1, "Cl": 1}),
        (cif("FeM1 0 0 0\nOw .5 0 0\nDw .7 0 0"), {"Fe": 1, "O": 1, "H": 1}),
        (
            cif(
                "T1 Mg2+ 0 0 0 0 d\nO1 O-2 .5 0 0 1 d\nO2 o 0 .5 0 1 d\nCg C .2 .2 .2 0 dum",
                columns="label type_symbol fract_x fract_y fract_z attached_hydrogens calc_flag",
            ),
            {"Mg": 1, "O": 2, "H": 2},
        ),
        (
            cif(
                "O1 1 0 0 0 d 2\nH1 2 -1 -1 -1 dum 0",
                columns="label symmetry_multiplicity fract_x fract_y fract_z calc_flag"
                " attached_hydrogens",
            ),
            {"O": 1, "H": 2},
        ),
    ],
    ids=lambda value: "".join(value) if isinstance(value, dict) else "",
)
def test_without_a_sum_the_sites_are_counted(read, text, expected):
    found = read(text)
    assert dict(found.compositions[0]) == pytest.approx(expected)
    assert found.entries.note[0].startswith("from the sites")


@pytest.mark.parametrize(
    ("formula", "sites", "note"),
    [
        ("Fe.95 O", "Fe 0 0 0 .95\nO .5 0 0 1", ""),
        ("Fe O", "Fe 0 0 0 .9\nO .5 0 0 .45", "the sites differ: FeO0.5"),
        ("H Li O", "Li 0 0 0 .5\nO .5 0 0 .5", "the sites differ in hydrogen: LiO"),
        ("H2 O", "O1 0 0 0 .5\nHO1 .2 0 0 1", ""),
        ("Ho2 O", "O1 0 0 0 .5\nHO1 .2 0 0 1", ""),
        ("Fe O", "Fe 0 0 0 .5\nO1 .5 0 0 1\nO2 -.5 0 0 1\nFe2 0 .5 0 .5", ""),
        ("Fe O", "M1 0 0 0 .5", "not checked: the site 'M' is not an element"),
    ],
)
def test_the_sum_is_taken_and_checked_against_the_sites(read, formula, sites, note):
    found = read(cif(sites, head=f"_chemical_formula_sum\n;\n{formula}\n;", columns=PARTIAL))
    entry = found.entries.iloc[0]
    assert entry.formula == formula.replace(" ", "").replace(".", "0.")
    assert (entry.note, entry.ordered) == (note, False)


def test_a_sum_with_no_sites_is_an_entry_of_unknown_order(read):
    entry = read("data_x\n_chemical_formula_sum 'Ho2 O7 Si2'").entries.iloc[0]
    assert (entry.formula, entry.ordered, entry.space_group) == ("Ho2O7Si2", pd.NA, pd.NA)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (cif("HO1 0 0 0\nO1 .5 0 0"), "may be Ho or H"),
        (cif("Mg .125 .125 .125\nAl .5 .5 .5", "F d -3 m"), "which origin"),
        (cif("Fe 0 0 0\nMg 0 0 0\nO .5 0 0"), "several whole atoms on one site"),
        (cif(FLUORITE, "", "_symmetry_equiv_pos_as_xyz x,y"), "three parts"),
        (cif(FLUORITE, "", "_symmetry_equiv_pos_as_xyz x,y,q"), "cannot read 'q'"),
        (cif(FLUORITE, ""), "no symmetry"),
        (cif(FLUORITE, "Q 9"), "space group is unknown"),
        (cif("Fe 0 0"), "not a valid CIF"),
        ("<html>", "not a valid CIF"),
        ("", "neither"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_known_is_a_failure(read, text, reason):
    found = read(text)
    assert len(found.entries) == len(found.compositions) == 0
    assert reason in found.failures[0]


def test_each_structural_block_is_an_entry(read):
    paper = "data_global\n_chemical_formula_sum 'Ca F2'\n_journal_year 1999\n"
    blocks = [cif(FLUORITE, "F m -3 m", name="a"), cif("M 0 0 0", name="b"), SALT]
    found = read(paper + "".join(blocks))
    assert found.entries[["id", "formula"]].values.tolist() == [["t:a", "CaF2"], ["t:x", "NaCl"]]
    assert "block b" in found.failures[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252", "mac-roman"])
def test_encodings_and_windows_line_ends(read, encoding):
    text = (SALT + "_publ_author_name Müller\n").replace("\n", "\r\n")
    assert read(text.encode(encoding)).entries.formula.tolist() == ["NaCl"]


@pytest.mark.parametrize("zipped", [False, True])
def test_folders_and_archives_skip_junk_and_survive_bad_files(tmp_path, zipped):
    files = {
        "a.CIF": SALT.encode(),
        "bad.cif": b"not a CIF",
        "deep/b.1.cif.gz": gzip.compress(SALT.encode()),
        "deep/._b.cif": b"\0\5",
        "__MACOSX/a.cif": b"\0\5",
        "readme.txt": b"hello",
    }
    source = tmp_path / ("all.zip" if zipped else "all")
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        archive.extractall(tmp_path / "all")
    found = read_cifs([source])
    assert is_cif_source(source)
    assert found.entries.id.tolist() == ["a", "b.1"]
    assert found.entries.path[0].startswith(str(source))
    assert len(found.failures) == 1
    assert "bad.cif: " in found.failures[0]


def test_limits_are_checked_before_unpacking(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("big.cif", SALT + "#" * 1000)
        archive.writestr("small.cif", SALT)
    monkeypatch.setattr(cifs, "MAX_CIF_BYTES", 1000)
    found = read_cifs(tmp_path / "t.zip")
    assert found.entries.id.tolist() == ["small"]
    assert "limit" in found.failures[0]
    monkeypatch.setattr(cifs, "MAX_ARCHIVE_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        read_cifs(tmp_path / "t.zip")


def test_sources_with_nothing_to_read_are_refused(tmp_path):
    (tmp_path / "t.zip").write_text("no archive")
    for name, message in (("none.cif", "no such"), ("t.zip", "zip archive"), (".", "no files")):
        with pytest.raises(InputError, match=message):
            read_cifs(tmp_path / name)
    assert not is_cif_source(tmp_path / "samples.csv")
