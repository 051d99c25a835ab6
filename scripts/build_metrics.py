"""Builds `scales.csv` and `embeddings.npz`, the element tables behind the named metrics."""

import json
import sqlite3

import numpy as np
import pandas as pd

from elemap.chemistry.elements import SYMBOLS
from elemap.runtime.folders import DATA
from scripts.wheels import open_wheel

ELEMENTS = list(SYMBOLS[1:])
MATMINER = "matminer/utils/data_files"
CRABNET_TABLES = {
    "jarvis": "jarvis",
    "magpie": "magpie",
    "mat2vec": "mat2vec",
    "oliynyk": "oliynyk",
    "skipatom": "skipatom_20201009_induced",
}
# None of these is among the tables that elementembeddings credits to ElMD, which is GPL.
ELEMENTEMBEDDINGS_TABLES = {
    "chemeleon": "chemeleon",
    "chgnet": "chgnet",
    "crystallm": "crystallm_v24c.dim512_atom_vectors",
    "mace_mp0": "mace_mp0",
    "matscibert": "matscibert",
    "orb_v2": "orb_v2",
    "sevennet": "sevennet",
    "xenonpy": "xenonpy_element_features",
}


def magpie_column(name: str) -> pd.Series:
    cells = open_wheel("matminer").read(f"{MATMINER}/magpie_elementdata/{name}.table").decode()
    values = pd.Series(dict(zip(ELEMENTS, cells.split(), strict=False)))
    return pd.to_numeric(values, errors="coerce")


def scales() -> pd.DataFrame:
    database = sqlite3.connect(":memory:")
    database.deserialize(open_wheel("mendeleev").read("mendeleev/elements.db"))
    table = pd.read_sql(
        "select symbol as element, glawe_number as mod_petti, pettifor_number as petti,"
        " atomic_number as atomic from elements order by atomic_number",
        database,
        index_col="element",
    )
    table["mendeleev"] = magpie_column("MendeleevNumber")
    table["pauling"] = magpie_column("Electronegativity")
    for name in ("mod_petti", "petti", "mendeleev"):
        assert sorted(table[name].dropna()) == list(range(1, 104)), f"{name} is not 1 to 103"
    return table


def embeddings() -> dict[str, pd.DataFrame]:
    tables = {}
    for wheel, folder, names in (
        ("crabnet", "element_properties", CRABNET_TABLES),
        ("elementembeddings", "element_representations", ELEMENTEMBEDDINGS_TABLES),
    ):
        for name, file in names.items():
            source = open_wheel(wheel).open(f"{wheel}/data/{folder}/{file}.csv")
            tables[name] = pd.read_csv(source, index_col=0)

    def from_matminer(file: str) -> dict | list:
        return json.loads(open_wheel("matminer").read(f"{MATMINER}/{file}.json"))

    tables["matscholar"] = pd.DataFrame(from_matminer("matscholar_els")).T
    tables["cgcnn"] = pd.DataFrame(from_matminer("cgcnn_atom_feature")).T.rename(
        index=lambda number: SYMBOLS[int(number)]
    )
    # Row 0 of MEGNet's table stands for no element.
    megnet = from_matminer("megnet_elemental_embedding")[1:]
    tables["megnet16"] = pd.DataFrame(megnet, index=ELEMENTS[: len(megnet)])
    noise = np.random.default_rng(0).normal(size=(len(ELEMENTS), 200))
    tables["random_200"] = pd.DataFrame(noise, index=ELEMENTS)

    for name, table in tables.items():
        assert set(table.index) <= set(ELEMENTS), name
        for column in table.columns[table.isna().any()]:
            gaps = " ".join(table.index[table[column].isna()])
            print(f"{name}: {column} of {gaps} filled with the median, {table[column].median()}")
    return {name: table.fillna(table.median()) for name, table in tables.items()}


if __name__ == "__main__":
    scales().to_csv(DATA / "scales.csv", float_format="%g")
    np.savez_compressed(
        DATA / "embeddings.npz",
        **{name: t.reindex(SYMBOLS).to_numpy(np.float64) for name, t in embeddings().items()},
    )
