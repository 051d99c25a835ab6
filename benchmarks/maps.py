"""Times maps as whole processes, from a file of formulas to a file of coordinates.

python -m benchmarks.maps elm2d PYTHON    # of an environment: ElM2D 'numpy<2' 'setuptools<80'
python -m benchmarks.maps umap            # 125,000 formulas, against umap-learn
python -m benchmarks.maps page            # 150,000 points in headless Chromium
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import elemap as em
from benchmarks.samples import laboratory_table
from benchmarks.timing import report_ratio, run_process, show_time
from elemap.maps.quality import measure_quality
from elemap.metric.catalog import as_metric

LAYOUTS = ["default", "new"]  # umap-learn 0.6 has a second one, which it means to make the default.
ELM2D = """
import sys
import pandas as pd
from ElM2D import ElM2D
if __name__ == "__main__":
    ElM2D(verbose=False).fit(pd.read_csv(sys.argv[1])["formula"].tolist())
"""
UMAP = """
import sys, numpy as np, umap
layout = umap.UMAP(metric="manhattan", compatibility_layout=sys.argv[3] == "True")
np.save(sys.argv[2], layout.fit_transform(np.load(sys.argv[1])))
"""
FRAMES = """async () => {
  const canvas = document.getElementById("map");
  const start = performance.now();
  for (let frame = 0; frame < 20; frame++) {
    const key = frame % 2 ? "ArrowLeft" : "ArrowRight";
    canvas.dispatchEvent(new KeyboardEvent("keydown", { key }));
    await new Promise(requestAnimationFrame);
    canvas.getContext("2d").getImageData(0, 0, 1, 1); // Waits until the frame is drawn.
  }
  return (performance.now() - start) / 20000;
}"""


def known(count: int, **filters: int) -> em.Compositions:
    """Return a seeded choice of the bundled compounds, written without brackets."""
    database = em.Database.bundled()
    rows = np.random.default_rng(0).permutation(database.rows(**filters))
    batch = database.compositions[rows]
    # A table reads the cell NaN as a missing value.
    return em.read_formulas(batch[: count + 10].formulas).compositions[:count]


def written(batch: em.Compositions, path: Path) -> Path:
    pd.DataFrame({"formula": batch.formulas}).to_csv(path, index=False)
    return path


def ours(table: Path, *options: str | Path) -> tuple[float, float]:
    return run_process([sys.executable, "-m", "elemap", "map", table, *options])


def compile_kernels(folder: Path) -> None:
    """Kernels compile once after installation, which is not timed."""
    ours(written(known(10_000), folder / "warm.csv"), "-o", folder / "warm.parquet")


def against_elm2d(folder: Path, python: str) -> None:
    batch = known(12_623, elements=2)
    table = written(batch, folder / "binaries.csv")
    seconds = min(ours(table, "-o", folder / "map.csv")[0] for _ in range(3))
    (script := folder / "peer.py").write_text(ELM2D)
    times = {}
    for count in (500, 1500):
        times[count] = run_process([python, script, written(batch[:count], folder / "few.csv")])[0]
        print(f"| ElM2D's matrix of {count:,} | {show_time(times[count])} |", flush=True)
    # Start-up is counted once, and only the rest grows with the square.
    rate = (times[1500] - times[500]) / (1500**2 - 500**2)
    theirs = times[1500] + rate * (len(batch) ** 2 - 1500**2)
    report_ratio(f"UMAP of {len(batch):,} binaries", seconds, "ElM2D, matrix alone, scaled", theirs)


def against_umap(folder: Path, layouts: list[str]) -> None:
    batch = known(125_000)
    index = em.Index(batch)
    seconds, peak = ours(written(batch, folder / "formulas.csv"), "-o", folder / "map.csv")
    points = pd.read_csv(folder / "map.csv")[["x", "y"]].to_numpy()
    print(f"| elemap | {show_time(seconds)} | {peak:.2f} GB | {measure_quality(index, points)} |")
    # The peer is given its vectors ready made. The scale has steps of 1, so they need no weights.
    in_order = np.argsort(as_metric("mod_petti").table)[:102]
    np.save(folder / "vectors.npy", batch.dense()[:, in_order].cumsum(axis=1).astype(np.float32))
    for legacy in (layout == "default" for layout in layouts):
        paths = [folder / "vectors.npy", folder / "peer.npy"]
        theirs, peak = run_process([sys.executable, "-c", UMAP, *paths, str(legacy)])
        name = f"umap-learn, compatibility_layout={legacy}"
        quality = measure_quality(index, np.load(paths[1]).astype(np.float64))
        print(f"| {name} | {show_time(theirs)} | {peak:.2f} GB | {quality} |")
        report_ratio(f"UMAP of {len(batch):,}", seconds, name, theirs)


def page(folder: Path) -> None:
    from playwright.sync_api import sync_playwright

    laboratory_table(150_000).to_csv(table := folder / "samples.csv", index=False)
    seconds, peak = ours(table, "-o", path := folder / "map.html")
    megabytes = path.stat().st_size / 1e6
    print(f"| page of 150,000, {megabytes:.1f} MB | {show_time(seconds)} | {peak:.2f} GB |")
    with sync_playwright() as driver:
        flags = ["--enable-unsafe-swiftshader"]  # Without a GPU, WebGL is drawn by the CPU.
        tab = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=flags
        ).new_page()
        faults = []
        tab.on("pageerror", lambda error: faults.append(error))
        start = time.perf_counter()
        tab.goto(path.as_uri())
        tab.wait_for_selector("#message", state="hidden")
        print(f"| opening it | {show_time(time.perf_counter() - start)} |")
        tools = tab.context.new_cdp_session(tab)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        frame = tab.evaluate(FRAMES)
        metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
        if faults:
            raise faults[0]
        print(f"| a frame while panning | {show_time(frame)} |")
        print(f"| of that, the page's own thread | {show_time(metrics['TaskDuration'] / 20)} |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("which", choices=["elm2d", "umap", "page"])
    parser.add_argument("python", nargs="?", help="the interpreter that has ElM2D")
    parser.add_argument(
        "--layouts", nargs="+", choices=LAYOUTS, default=["new"], help="umap-learn's"
    )
    arguments = parser.parse_args()
    if arguments.which == "elm2d" and not (
        arguments.python and os.access(arguments.python, os.X_OK)
    ):
        parser.error("give the Python of an environment that has ElM2D")
    with tempfile.TemporaryDirectory() as name:
        compile_kernels(folder := Path(name))
        if arguments.which == "elm2d":
            against_elm2d(folder, arguments.python)
        elif arguments.which == "umap":
            against_umap(folder, arguments.layouts)
        else:
            page(folder)


if __name__ == "__main__":
    main()
