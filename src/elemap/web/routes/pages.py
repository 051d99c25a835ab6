"""The page, under the address of each of its views, and its files."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

STATIC = Path(__file__).parent.parent / "static"
VIEWS = ("/", "/search", "/match", "/recommend", "/map")


async def page() -> FileResponse:
    return FileResponse(STATIC / "index.html")


def add_pages(app: FastAPI) -> None:
    # Some Windows registries call scripts plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    for view in VIEWS:
        app.add_api_route(view, page, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
