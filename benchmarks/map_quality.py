"""Reproduces Table 2 and Figure 3 of the element mover's distance paper on the bundled compounds.

python -m benchmarks.map_quality
"""

import numpy as np
from scipy.spatial import KDTree

import elemap as em
from elemap.maps.traits import blocks
from elemap.metric.catalog import as_metric

PAPER = {1: (0.538, 0.860), 2: (0.748, 0.938), 3: (0.736, 0.945), 5: (0.661, 0.945)}
METRICS = (
    "mod_petti",
    "petti",
    "mendeleev",
    "atomic",
    "euclidean",
    "mean_magpie",
    "mean_magpie_sc",
)
SEEDS = range(3)


def table_2(batch: em.Compositions) -> None:
    print(f"Table 2, on {len(batch):,} compounds")
    print("| Dimensions | UMAP r | Paper | Neighbours kept | PCA r | Paper | Neighbours kept |")
    for dimensions, published in PAPER.items():
        cells = []
        for method, theirs in zip(("umap", "pca"), published, strict=True):
            quality = em.Map(method, dimensions).fit(batch).quality
            cells += [f"{quality.pearson_r:.3f}", f"{theirs:.3f}", f"{quality.neighbors_kept:.0%}"]
        print(f"| {dimensions} |", " | ".join(cells), "|", flush=True)


def figure_3(batch: em.Compositions) -> None:
    kinds = blocks(batch)
    print(f"\nFigure 3, on {len(batch):,} binaries, as means over {len(SEEDS)} seeds")
    print("| Metric | Clusters | Clustered | Block purity | Range | Neighbours alike | Pearson r |")
    for metric in METRICS:
        runs = []
        for seed in SEEDS:
            chart = em.Map(metric=metric, seed=seed).fit(batch)
            labels = chart.cluster()
            members = [kinds[labels == label] for label in range(labels.max() + 1)]
            purity = sum(np.bincount(one).max() for one in members) / np.sum(labels >= 0)
            # Smaller clusters are purer by nature, so this measure does without them.
            around = KDTree(chart.coordinates).query(chart.coordinates, 16)[1][:, 1:]
            alike = np.mean(kinds[around] == kinds[:, None])
            runs.append(
                (len(members), np.mean(labels >= 0), purity, alike, chart.quality.pearson_r)
            )
        count, share, purity, alike, r = np.mean(runs, axis=0)
        least, most = np.quantile(runs, [0, 1], axis=0)[:, 2]
        print(
            f"| `{metric}` | {count:.0f} | {share:.0%} | {purity:.2f} | {least:.2f} to {most:.2f}"
            f" | {alike:.2f} | {r:.2f} |",
            flush=True,
        )
    print(f"One cluster of all would have purity {np.bincount(kinds).max() / len(kinds):.2f}.")


def main() -> None:
    database = em.Database.bundled()
    batch = database.compositions[database.reference_rows()]
    table_2(batch)
    covered = np.all([as_metric(name).supports(batch) for name in METRICS], axis=0)
    figure_3(batch[covered & (batch.sizes == 2)])


if __name__ == "__main__":
    main()
