"""The compounds closest to a formula, and the transport plan behind each distance."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl

from fastapi import APIRouter, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field, ValidationError

import elemap as em
from elemap.database.database import Database
from elemap.metric.pair import TransportPlan, explain
from elemap.web.downloads import sent, svg_of
from elemap.web.finder import Terms
from elemap.web.formulas import Reading, Typed, reading_of, typed_elements, typed_formula
from elemap.web.limits import LIMITS
from elemap.web.refusals import REFUSALS
from elemap.web.site import site_of, worker_for

router = APIRouter(responses=REFUSALS)


class Search(BaseModel, extra="forbid"):
    q: Typed = Field(description="A formula.")
    k: int = Field(default=10, ge=1, le=LIMITS.k)
    include: Typed = Field(default="", description="Elements that a result must hold, as `Li,O`.")
    exclude: Typed = Field(default="", description="Elements that it must not hold.")
    elements: int | None = Field(
        default=None, ge=1, le=118, description="How many elements it must have."
    )
    experimental: bool = Field(
        default=False, description="Leave out compounds that are only computed."
    )


class Compound(BaseModel):
    rank: int
    distance: float
    formula: str
    status: Literal["experimental", "computed"]
    source: str | None
    id: str | None
    space_group: int | None
    e_above_hull: float | None = Field(description="The least of any entry, in eV/atom.")
    entries: int = Field(description="How many entries have this composition.")
    ids: str = Field(description="Their ids, with `; ` between.")
    note: str | None


class Found(BaseModel):
    reading: Reading
    results: list[Compound]


class Pair(BaseModel, extra="forbid"):
    a: Typed = Field(description="A formula.")
    b: Typed = Field(description="Another.")

    def plan(self) -> TransportPlan:
        return explain(typed_formula(self.a, "a"), typed_formula(self.b, "b"))


class Move(BaseModel):
    source: str
    target: str
    amount: float = Field(description="The fraction of all atoms that moves.")
    cost: float = Field(description="The steps between the two elements.")


class Plan(BaseModel):
    distance: float = Field(description="The sum of amount times cost.")
    moves: list[Move]


class Figure(BaseModel):
    svg: str


class _Direct(APIRoute):
    """Hands `search` the bare request: FastAPI's own reading of it takes longer than a search."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


async def search(request: Request) -> Response:
    """How a formula is read, and the known compounds closest to it."""
    pairs = parse_qsl(request.scope["query_string"].decode("latin-1"), keep_blank_values=True)
    try:
        asked = Search.model_validate(dict(pairs))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    query = typed_formula(asked.q, "q")
    for field, symbols in (("include", asked.include), ("exclude", asked.exclude)):
        if symbols:
            typed_elements(symbols, field)
    terms = Terms(asked.k, asked.include, asked.exclude, asked.elements, asked.experimental)
    results = await site_of(request).finder.find(query, terms)
    reading = reading_of(query, asked.q).model_dump_json().encode()
    return sent(b'{"reading": %b, "results": [%b]}' % (reading, results))


router.add_api_route(
    "/api/search",
    search,
    response_model=Found,
    route_class_override=_Direct,
    openapi_extra={
        "parameters": [
            {"name": name, "in": "query", "required": "default" not in schema, "schema": schema}
            for name, schema in Search.model_json_schema()["properties"].items()
        ]
    },
)


@router.get("/api/explain")
async def explanation(pair: Annotated[Pair, Query()]) -> Plan:
    """The distance between two formulas: which element goes to which, how much, at what cost."""
    plan = pair.plan()
    return Plan(distance=plan.distance, moves=[Move(**move._asdict()) for move in plan.moves])


@router.post("/api/explain/figure")
async def explanation_figure(request: Request, pair: Annotated[Pair, Query()]) -> Figure:
    """The same plan, drawn."""
    return Figure(svg=await worker_for(request, "figures").run(request, _draw, pair.plan()))


def _draw(database: Database, plan: TransportPlan) -> str:
    return svg_of(em.plots.transport(plan))
