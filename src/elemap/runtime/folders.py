"""Where shipped tables and cached results live."""

import os
from pathlib import Path

DATA = Path(__file__).parent.parent / "data"


def cache_folder() -> Path:
    """Return `ELEMAP_CACHE`, or else the user's cache folder. It may not exist or be writable."""
    if setting := os.environ.get("ELEMAP_CACHE"):
        return Path(setting)
    import platformdirs

    return platformdirs.user_cache_path("elemap")
