"""The database's map, and the places on it of a formula or of a table's samples."""

from functools import cache
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

import elemap as em
from elemap.chemistry.composition import Composition
from elemap.chemistry.compositions import Compositions
from elemap.database.database import Database
from elemap.maps.entries import table_entries
from elemap.metric.catalog import DEFAULT_METRIC, as_metric
from elemap.web.formulas import Reading, Typed, reading_of, typed_formula
from elemap.web.limits import LIMITS
from elemap.web.refusals import REFUSALS, Refused, reworded
from elemap.web.site import site_of, worker_for
from elemap.web.uploads import BODY, Layout, Place, read_upload, receive_upload

router = APIRouter(responses=REFUSALS)
# The map's code is inline and needs `eval`. So it gets an origin of its own, and no network.
PAGE_POLICY = (
    "sandbox allow-scripts allow-downloads; default-src 'none'; img-src data:; style-src"
    " 'unsafe-inline'; script-src 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"
)


class Marking(BaseModel, extra="forbid"):
    q: Typed = Field(default="", description="A formula to place.")


class Point(BaseModel):
    formula: str
    x: float
    y: float
    nearest: str = Field(description="The mapped compound that truly is nearest.")
    nearest_distance: float


class Marked(BaseModel):
    reading: Reading | None = None
    point: Point | None = None


class Samples(BaseModel):
    table: Layout
    points: list[Point] = []
    left_out: list[str] = Field(description="Each row that could not be placed, and why.")


@router.post("/api/map")
async def mark(request: Request, asked: Annotated[Marking, Query()]) -> Marked:
    """Lay the database out, if that is still to do, for `/map/page`. Give a formula's place."""
    query = typed_formula(asked.q, "q") if asked.q else None
    site, worker = site_of(request), worker_for(request, "map")
    if site.map_page is None:
        site.map_page = await worker.run(request, _page)
    if query is None:
        return Marked()
    (point,) = await worker.run(request, _place, [query])
    return Marked(reading=reading_of(query, asked.q), point=point)


@router.post("/api/map/samples", openapi_extra=BODY)
async def place_samples(request: Request, place: Annotated[Place, Query()]) -> Samples:
    """The place on the map of each row of a table."""
    reader = worker_for(request, "uploads")
    samples, batch = await reader.run(request, _read, place, receive=receive_upload)
    if len(batch):
        samples.points = await worker_for(request, "map").run(request, _place, batch)
    return samples


@router.get("/map/page", include_in_schema=False)
async def page(request: Request) -> HTMLResponse:
    if (html := site_of(request).map_page) is None:
        raise Refused("the map is not laid out yet. Open /map.", 404)
    return HTMLResponse(html, headers={"content-security-policy": PAGE_POLICY})


@cache
def _map(database: Database) -> "em.Map":
    return em.Map().fit(database, everything=not len(database.reference_rows()))


@cache
def _page(database: Database) -> bytes:
    html: str = em.plots.map_page(_map(database))
    return html.encode()


def _place(database: Database, batch: Compositions | list[Composition]) -> list[Point]:
    return [Point.model_validate(row) for row in _map(database).place(batch).to_dict("records")]


def _read(database: Database, content: bytes, place: Place) -> tuple[Samples, Compositions]:
    found, layout = read_upload(content, place, LIMITS.map_samples)
    entries = table_entries(found, as_metric(DEFAULT_METRIC))
    faults = sorted(entries.faults.items())
    left_out = [f"{found.where(row)}: {reworded(fault)}" for row, fault in faults]
    return Samples(table=layout, left_out=left_out), entries.compositions
