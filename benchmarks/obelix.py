"""Checks `match` and the predictors on OBELiX, a public set of lithium conductors (CC BY 4.0).

Run as `python -m benchmarks.obelix TABLE CIFS`, with its table and its CIFs named by `ID`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import elemap as em

FORMULA, CONDUCTIVITY = "Reduced Composition", "Ionic conductivity (S cm-1)"
SEEDS = range(5)


def matching(table: pd.DataFrame, cifs: str) -> None:
    database = em.Database.from_files(cifs)
    entries = database.entries
    row_of = dict(
        zip(entries["path"].map(lambda path: Path(path).stem), entries.index, strict=True)
    )
    table = table[table["ID"].isin(row_of)]
    matched = database.match(table, np.inf, column=FORMULA)
    own = em.paired_distances(
        table[FORMULA], database.compositions[table["ID"].map(row_of).to_numpy()]
    )
    first = np.count_nonzero(own <= matched["match_distance"])
    print(f"{first} of {len(table)} rows find their own CIF first, counting ties.")
    print(f"{np.count_nonzero(own > 1)} are more than 1 from their own CIF.")


def conductivity(table: pd.DataFrame) -> None:
    target = np.log10(pd.to_numeric(table[CONDUCTIVITY], errors="coerce")).dropna()
    formulas = table[FORMULA][target.index]
    models = {"the training mean": DummyRegressor()}
    for metric in ("euclidean", "mean_magpie_sc", "mod_petti", "magpie_sc", "mat2vec"):
        models[f"5 nearest, `{metric}`"] = em.learn.NeighborsRegressor(
            weights="distance", metric=metric
        )
    for metric in ("euclidean", "mod_petti"):
        ridge = KernelRidge(alpha=0.03, kernel="precomputed")
        piped = make_pipeline(em.learn.KernelTransformer(metric=metric), ridge)
        models[f"kernel ridge, `{metric}`"] = TransformedTargetRegressor(
            piped, transformer=StandardScaler()
        )

    def errors(model, splitter) -> np.ndarray:
        folds = [splitter(5, shuffle=True, random_state=seed) for seed in SEEDS]
        return np.abs([cross_val_predict(model, formulas, target, cv=cv) - target for cv in folds])

    print(f"Mean absolute error of log10 conductivity on {len(target)} rows: random, family folds")
    for name, model in models.items():
        means = [errors(model, splitter).mean(axis=1) for splitter in (KFold, em.learn.FamilyKFold)]
        print(f"| {name} |", " | ".join(f"{m.mean():.2f} ± {m.std():.2f}" for m in means), "|")

    model = models["5 nearest, `mod_petti`"]
    held_out = pd.concat(
        model.fit(formulas.iloc[train], target.iloc[train]).predict_with_distances(
            formulas.iloc[test]
        )
        for train, test in KFold(5, shuffle=True, random_state=0).split(formulas)
    )
    bands = pd.cut(held_out["nearest_distance"], [0, 0.1, 1, np.inf], include_lowest=True)
    print((held_out["prediction"] - target).abs().groupby(bands).agg(["size", "mean"]))


if __name__ == "__main__":
    measurements = pd.read_csv(sys.argv[1], dtype=str)
    matching(measurements, sys.argv[2])
    conductivity(measurements)
