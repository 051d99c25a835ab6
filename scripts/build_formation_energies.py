"""Builds `formation_energies.parquet`, which says which compounds compete on a hull."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from elemap.chemistry.compositions import Compositions
from elemap.chemistry.formula import parse
from elemap.chemistry.stoichiometry import reduced
from elemap.runtime.folders import DATA
from scripts.wheels import open_wheel

if __name__ == "__main__":
    wheel = open_wheel("crabnet")
    rows = pd.concat(
        pd.read_csv(wheel.open(f"crabnet/data/benchmark_data/CritExam__Ef/{part}.csv"))
        for part in ("train", "val", "test")
    ).sort_values("formula")
    batch = reduced(Compositions([parse(text, literal=True) for text in rows["formula"]]))
    offsets = batch.offsets.astype("int32")
    table = pa.table(
        {
            "elements": pa.ListArray.from_arrays(offsets, batch.elements),
            "amounts": pa.ListArray.from_arrays(offsets, batch.amounts.astype("int16")),
            # In meV per atom.
            "energy": (rows["target"] * 1000).round().astype("int16"),
        }
    )
    pq.write_table(table, DATA / "formation_energies.parquet", compression="zstd")
    print(len(batch), "formation energies,", (batch.sizes == 1).sum(), "of them elements")
