"""What all requests share: the database, its finder and the workers."""

import copy
from pathlib import Path

from fastapi import Request

from elemap.database.database import BUNDLED, Database
from elemap.web.finder import Finder
from elemap.web.workers import Worker


class Site:
    def __init__(self, database: Database) -> None:
        # Messages name the database, and must not say where it lies on the server.
        self.database = copy.copy(database)
        if database.name != BUNDLED:
            self.database.name = Path(database.name).resolve().name
        self.finder = Finder(self.database)
        # A worker for each kind of work, so that training holds up neither uploads nor figures.
        self.workers = {
            "uploads": Worker(self.database, limited=True),
            "figures": Worker(self.database, limited=True),
            "recommend": Worker(self.database, limited=False),
            "map": Worker(self.database, limited=False),
        }
        self.map_page: bytes | None = None

    def close(self) -> None:
        for worker in self.workers.values():
            worker.close()


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def worker_for(request: Request, name: str) -> Worker:
    return site_of(request).workers[name]
