"""Rebuilds the element properties, the ions and their record: python -m scripts.build_properties"""

import sqlite3
import textwrap

import numpy as np
import pandas as pd

from elemap.chemistry.elements import NUMBERS, SYMBOLS
from elemap.runtime.folders import DATA
from scripts.wheels import open_wheel

ELEMENTS = pd.RangeIndex(1, NUMBERS["Cf"] + 1)  # Beyond it, most values would be guesses.
LANTHANIDES = range(NUMBERS["Ce"], NUMBERS["Lu"] + 1)
DISAGREEMENT = 0.15

# Column: (unit, the source used first, Magpie's table). The other source fills gaps and checks.
COLUMNS = {
    "atomic_number": ("", "mendeleev", "Number"),
    "atomic_mass": ("u", "mendeleev", "AtomicWeight"),
    "period": ("", "mendeleev", "Row"),
    "group": ("3 for the f block", "Magpie", "Column"),
    "first_ionization_energy": ("eV", "mendeleev", "FirstIonizationEnergy"),
    "second_ionization_energy": ("eV", "mendeleev", "SecondIonizationEnergy"),
    "electron_affinity": ("kJ/mol; 0 for an unbound anion", "mendeleev", "ElectronAffinity"),
    "pauling_electronegativity": ("", "Magpie", "Electronegativity"),
    "allen_electronegativity": ("Pauling units", "Magpie", "AllenElectronegativity"),
    "van_der_waals_radius": ("Å", "mendeleev", "VdWRadius"),
    "covalent_radius": ("pm", "Magpie", "CovalentRadius"),
    "atomic_radius": ("Å", "Magpie", "AtomicRadius"),
    "pseudopotential_radius_s": ("bohr", "Magpie", "ZungerPP-r_s"),
    "pseudopotential_radius_p": ("bohr", "Magpie", "ZungerPP-r_p"),
    "melting_point": ("K", "Magpie", "MeltingT"),
    "boiling_point": ("K", "Magpie", "BoilingT"),
    "density": ("g/L; gases as gases", "Magpie", "Density"),
    "molar_volume": ("cm³/mol; gases condensed", "Magpie", "MolarVolume"),
    "heat_of_fusion": ("kJ/mol of atoms", "Magpie", "HeatFusion"),
    "heat_of_vaporization": ("kJ/mol of atoms", "Magpie", "HeatVaporization"),
    "thermal_conductivity": ("W/(m K)", "Magpie", "ThermalConductivity"),
    "specific_heat": ("J/(g K)", "Magpie", "HeatCapacityMass"),
}

# A gap in the first column is filled from a power law fitted against the second.
FITS = [
    ("pauling_electronegativity", "allen_electronegativity"),
    ("covalent_radius", "van_der_waals_radius"),
    ("atomic_radius", "covalent_radius"),
    ("specific_heat", "atomic_mass"),
]

# mendeleev's values that are far out of line with the element's neighbours.
OUTLIERS = [
    ("He", "atomic_radius"),
    ("Ne", "atomic_radius"),
    ("Nd", "electron_affinity"),
    ("Fr", "heat_of_fusion"),
]

PAPER_IONS = {
    1: "Li Na K Rb Cs Au Cu Hg Tl Ag",
    2: "Be Mg Ca Sr Ba Ra Zn Cd Cu Hg Eu Fe Co Ni Pt Ge Sn Pb Ag Ti Pd V Cr Mn",
    3: "Sc Y La Nd Gd Dy Lu B Al Ga In Tl Eu Fe Co Ni Ce Ru Ir P As Sb Bi Ag Ti Pd Nb Ta V Mo"
    " Cr Mn",
    4: "Zr Hf Tc Os Rh Si Pt Ge Sn Pb Ce Ru Ir Ti Pd Nb Ta W V Mo Cr Mn C",
    5: "P As Sb Bi Nb Ta W V Mo Cr N",
    6: "Re W Mo Cr Mn S Se Te",
    7: "Re Mn",
    -1: "F Cl Br I",
    -2: "O S Se Te",
    -3: "N",
    -4: "C",
}
# Listed by a source, but met in molecules or solutions and hardly ever in a crystal.
NOT_IN_SOLIDS = {"F": [7], "S": [2], "Se": [2], "Te": [2], "Cl": [1], "Br": [1, 3], "I": [1, 3]}


def read_mendeleev() -> dict[str, pd.DataFrame]:
    connection = sqlite3.connect(":memory:")
    connection.deserialize(open_wheel("mendeleev").read("mendeleev/elements.db"))
    names = ["elements", "ionizationenergies", "phasetransitions", "oxidationstates", "ionicradii"]
    return {name: pd.read_sql(f"select * from {name}", connection) for name in names}


def mendeleev_properties(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Return mendeleev's values in the units of `COLUMNS`, with its known faults repaired."""
    e = tables["elements"].set_index("atomic_number").reindex(ELEMENTS)
    energies = tables["ionizationenergies"].pivot(
        index="atomic_number", columns="ion_charge", values="ionization_energy"
    )
    phases = tables["phasetransitions"].query("allotrope not in ('red', 'vitreous', 'rhombic')")
    phases = phases.groupby("atomic_number").max(numeric_only=True)
    heats = e[["fusion_heat", "evaporation_heat"]].copy()
    heats.loc[NUMBERS["K"]] = heats.loc[NUMBERS["K"]].to_numpy()[::-1]
    for symbol, atoms in {"H": 2, "F": 2, "Cl": 2, "Br": 2, "I": 2, "P": 4}.items():
        heats.loc[NUMBERS[symbol]] /= atoms
    columns = {
        "atomic_number": ELEMENTS.to_series(),
        "atomic_mass": e.atomic_weight,
        "period": e.period,
        "group": e.group_id,
        "first_ionization_energy": energies[0],
        "second_ionization_energy": energies[1],
        "electron_affinity": e.electron_affinity.clip(lower=0) * 96.485,
        "pauling_electronegativity": e.en_pauling,
        "allen_electronegativity": e.en_allen * 0.169,
        "van_der_waals_radius": e.vdw_radius / 100,
        "covalent_radius": e.covalent_radius_cordero,
        "atomic_radius": e.atomic_radius / 100,
        "melting_point": phases.melting_point,
        "boiling_point": phases.boiling_point,
        "density": e.density * 1000,
        "molar_volume": (e.atomic_weight / e.density).where(e.density > 0.1),
        "heat_of_fusion": heats.fusion_heat,
        "heat_of_vaporization": heats.evaporation_heat,
        "thermal_conductivity": e.thermal_conductivity,
        "specific_heat": e.specific_heat_capacity,
    }
    table = pd.DataFrame(columns).reindex(index=ELEMENTS, columns=list(COLUMNS))
    for symbol, column in OUTLIERS:
        table.loc[NUMBERS[symbol], column] = np.nan
    return table


def magpie_properties() -> pd.DataFrame:
    """Return the Magpie tables, with their known faults repaired."""
    wheel = open_wheel("matminer")
    table = pd.DataFrame(index=ELEMENTS)
    for column, (_, _, name) in COLUMNS.items():
        text = wheel.read(f"matminer/utils/data_files/magpie_elementdata/{name}.table").decode()
        cells = pd.Series(text.splitlines()[: len(ELEMENTS)]).str.strip()
        table[column] = pd.to_numeric(cells, errors="coerce").set_axis(cells.index + 1)
    allen = table["allen_electronegativity"]
    table["allen_electronegativity"] = allen.where(
        allen.index < NUMBERS["La"], allen.shift(14).where(allen.index >= NUMBERS["Lu"])
    )
    table.loc[NUMBERS["P"], "heat_of_fusion"] = np.nan  # Red phosphorus; all else is for white.
    return table


def impute(table: pd.DataFrame) -> list[str]:
    """Fill every gap in place, and return a Markdown row for each column and rule."""
    rows = []

    def fill(column: str, values: pd.Series, rule: str) -> None:
        values = values.reindex(table.index[table[column].isna()]).dropna()
        if len(values):
            table.loc[values.index, column] = values
            rows.append(f"| `{column}` | {rule} | {listed(values.map('{:.3g}'.format))} |")

    def fit(column: str, other: str, among: pd.Index = ELEMENTS) -> None:
        both = np.log(table.loc[among, [other, column]].dropna())
        power, scale = np.polyfit(both[other], both[column], 1)
        fill(column, np.exp(scale) * table[other] ** power, f"power law in `{other}`")

    hydrogen, helium = [NUMBERS["H"]], [NUMBERS["He"]]
    first = table.first_ionization_energy[hydrogen]
    fill("second_ionization_energy", first, "has no second electron; its first")
    fill("melting_point", table.boiling_point[helium], "never freezes at 1 atm; its boiling point")
    fill("heat_of_fusion", pd.Series(0.0, helium), "never freezes at 1 atm")
    # The two scales agree in the s block, and part among the late transition metals.
    fit("allen_electronegativity", "pauling_electronegativity", table.index[table.group <= 4])
    for column, other in FITS:
        fit(column, other)
    astatine = table.melting_point[[NUMBERS["At"]]]
    liquid_range = (table.boiling_point - table.melting_point)[NUMBERS["I"]]
    fill("boiling_point", astatine + liquid_range, "as far above its melting point as iodine's")
    for column in COLUMNS:
        along = table[column].interpolate(limit_area="inside")[LANTHANIDES]
        fill(column, along, "linear along the lanthanides")
        fill(column, table[column].shift(32)[NUMBERS["Rn"] < ELEMENTS], "the element above")
        if column.startswith("pseudopotential"):
            fit(column, "covalent_radius")
        fill(column, table[column].shift(32), "the element above")
    assert table.notna().all(axis=None)
    return rows


def listed(texts: pd.Series) -> str:
    return ", ".join(f"{SYMBOLS[number]} {text}" for number, text in texts.items())


def ions(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    states = tables["oxidationstates"].query("category == 'main'")
    rows = []
    for number in ELEMENTS:
        symbol = SYMBOLS[number]
        paper = {charge for charge, symbols in PAPER_IONS.items() if symbol in symbols.split()}
        main = states.oxidation_state[states.atomic_number == number]
        shannon = tables["ionicradii"].query("atomic_number == @number").charge
        common = {*paper, *main, *shannon} - {*NOT_IN_SOLIDS.get(symbol, [])}
        rows.append([symbol, *(" ".join(map(str, sorted(s))) for s in (paper, common))])
    return pd.DataFrame(rows, columns=["element", "paper", "common"])


def record(sources: list[str], imputed: list[str]) -> str:
    left_out = ", ".join(f"{s}{c}+" for s, charges in NOT_IN_SOLIDS.items() for c in charges)
    return textwrap.dedent(f"""\
        # Element properties and ions

        Written by `python -m scripts.build_properties`, with `element_properties.csv` and
        `ions.csv`. Both cover H to Cf.

        The sources are the Magpie tables in matminer 0.10.1 (BSD licence; Ward, Agrawal, Choudhary
        and Wolverton) and the database of mendeleev 1.4.0 (MIT licence; Łukasz Mentel).

        ## Properties

        Each column comes from one source. The other fills its gaps and checks it: the last column
        lists every value on which they differ by over {DISAGREEMENT:.0%}, as used / other.

        | Column | Unit | Source | Filled from the other | Differences |
        |---|---|---|---|---|
        {{}}

        These faults are repaired first:

        - Magpie's Allen electronegativities of Lu to Ra stand 14 places early, at La to W.
        - Magpie's heat of fusion of P is that of red phosphorus, and its melting point that of
          white. White is used.
        - mendeleev's heats of fusion and vaporization of K are swapped.
        - mendeleev's heats of H, F, Cl, Br, I and P are per molecule, and are divided by its atoms.
        - mendeleev's atomic radii of He and Ne exceed that of Ar, its electron affinity of Nd is
          twice that of Pr, and its heat of fusion of Fr is seven times that of Cs. None is used.

        Magpie gives every lanthanide from Ce to Lu an electron affinity of 50 kJ/mol, and its
        Pauling electronegativities of Pm, Eu, Tb and Yb are means of their neighbours.

        ## Imputed values

        Neither source has these. Power laws are fitted to the elements that have both values
        (for Allen electronegativity, to those of groups 1 to 4).

        | Column | Rule | Values |
        |---|---|---|
        {{}}

        ## Ions

        `paper` is Table 1 of "Compositional descriptor-based recommender system accelerating the
        materials discovery". `common` adds mendeleev's main oxidation states and every charge with
        a Shannon radius, less those hardly met in crystals:
        {left_out}.
        """).format("\n".join(sources), "\n".join(imputed))


def main() -> None:
    tables = read_mendeleev()
    values = {"mendeleev": mendeleev_properties(tables), "Magpie": magpie_properties()}
    table = pd.DataFrame(index=ELEMENTS)
    sources = []
    for column, (unit, source, _) in COLUMNS.items():
        first = values[source][column]
        second = values["Magpie" if source == "mendeleev" else "mendeleev"][column]
        table[column] = first.fillna(second)
        filled = " ".join(SYMBOLS[n] for n in ELEMENTS[first.isna() & second.notna()])
        differ = (first - second).abs() > DISAGREEMENT * np.maximum(first, second)
        pairs = pd.Series({n: f"{first[n]:.3g} / {second[n]:.3g}" for n in ELEMENTS[differ]})
        sources.append(f"| `{column}` | {unit} | {source} | {filled} | {listed(pairs)} |")
    imputed = impute(table)
    table.insert(0, "element", [SYMBOLS[number] for number in ELEMENTS])
    table.to_csv(DATA / "element_properties.csv", index=False, float_format="%.6g")
    ions(tables).to_csv(DATA / "ions.csv", index=False)
    (DATA / "PROPERTIES.md").write_text(record(sources, imputed), encoding="utf-8")


if __name__ == "__main__":
    main()
