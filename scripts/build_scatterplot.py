"""Bundles the WebGL library of the map page, with the notices of everything in it. Needs npm.

python -m scripts.build_scatterplot
"""

import json
import subprocess
import tempfile
from pathlib import Path

ASSETS = Path(__file__).parent.parent / "src" / "elemap" / "plots" / "assets"
PACKAGES = ("regl-scatterplot@1.16.0", "regl@2.1.1", "pub-sub-es@3.0.0")
BUNDLER = "esbuild@0.28.2"
ENTRY = 'import create from "regl-scatterplot"; window.createScatterplot = create;'


def notice(package: Path) -> str:
    about = json.loads((package / "package.json").read_text(encoding="utf-8"))
    licence = next(package.glob("LICENSE*")).read_text(encoding="utf-8").strip()
    return f"{about['name']} {about['version']}\n\n{licence}\n"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        modules = Path(folder, "node_modules")
        subprocess.run(["npm", "install", "--prefix", folder, *PACKAGES, BUNDLER], check=True)
        Path(folder, "entry.js").write_text(ENTRY)
        command = [modules / ".bin" / "esbuild", "entry.js", "--bundle", "--minify"]
        # regl's own build without its development checks is a third smaller.
        options = ["--alias:regl=regl/dist/regl.min.js", "--legal-comments=none"]
        bundle = subprocess.run([*command, *options], cwd=folder, check=True, capture_output=True)
        (ASSETS / "scatterplot.min.js").write_bytes(bundle.stdout)
        found = [*modules.glob("*/package.json"), *modules.glob("@*/*/package.json")]
        notices = [notice(path.parent) for path in sorted(found) if "esbuild" not in str(path)]
        text = "scatterplot.min.js bundles these packages.\n\n" + f"\n{'=' * 72}\n".join(notices)
        (ASSETS / "scatterplot.LICENSE.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
