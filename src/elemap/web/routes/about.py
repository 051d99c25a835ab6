"""What the server holds, and what it is doing."""

import gemmi
from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from elemap.database.database import BUNDLED
from elemap.web.limits import LIMITS, Limits
from elemap.web.site import site_of
from elemap.web.workers import Activity

router = APIRouter()


class About(BaseModel):
    version: str
    database: str
    bundled: bool
    experimental: int
    computed: int
    limits: Limits
    space_groups: dict[int, str] = Field(description="The short symbol of each number.")


@router.get("/api/about")
async def about(request: Request) -> About:
    """The database, its counts of compounds, and the limits on a request."""
    database = site_of(request).database
    return About(
        version=request.app.version,
        database=database.name,
        bundled=database.name == BUNDLED,
        experimental=database.experimental_count,
        computed=len(database) - database.experimental_count,
        limits=LIMITS,
        space_groups={number: _short_symbol(number) for number in range(1, 231)},
    )


def _short_symbol(number: int) -> str:
    symbol: str = gemmi.find_spacegroup_by_number(number).hm
    is_monoclinic = 3 <= number <= 15
    return symbol.replace(" 1", "") if is_monoclinic else symbol


@router.get("/api/progress")
async def progress(request: Request) -> dict[str, Activity]:
    """What each worker is doing. Ask while a slow request is under way."""
    return {name: worker.activity for name, worker in site_of(request).workers.items()}
