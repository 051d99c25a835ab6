"""Puts the routes together into one application."""

import gc
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI

from elemap.database.database import Database
from elemap.web.guard import Guard
from elemap.web.refusals import answer_refusals
from elemap.web.routes import about, map, match, pages, recommend, search
from elemap.web.site import Site


def create_app(database: Database, host_names: Iterable[str] = ()) -> FastAPI:
    """Return the page and the API over `database`.

    It answers to `localhost`, to IP addresses and to `host_names`.
    """
    site = Site(database)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        gc.freeze()  # Or each full collection stops all searches for a tenth of a second.
        yield
        gc.unfreeze()
        site.close()

    app = FastAPI(
        title="elemap",
        version=version("elemap"),
        lifespan=lifespan,
        openapi_url="/api/openapi.json",
        # FastAPI's own documentation pages load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
    )
    app.state.site = site
    for group in (search, match, recommend, map, about):
        # `include_router` would add a tenth to the time of a search.
        app.router.routes += group.router.routes
    pages.add_pages(app)
    answer_refusals(app)
    app.add_middleware(Guard, names=host_names)
    return app
