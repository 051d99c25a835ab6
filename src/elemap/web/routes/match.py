"""An uploaded table, with the closest known compound beside each row."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from elemap.chemistry.compositions import Compositions
from elemap.database.database import Database
from elemap.files.formulas import FormulaTable
from elemap.files.serialise import as_text, columns_of
from elemap.web.downloads import Format, sent, table_bytes, with_nulls
from elemap.web.limits import LIMITS
from elemap.web.refusals import REFUSALS, reworded
from elemap.web.site import worker_for
from elemap.web.uploads import BODY, Layout, Place, read_upload, receive_upload

router = APIRouter(responses=REFUSALS)
ADDED = [
    *("match", "match_distance", "match_kind", "match_status", "match_id"),
    *("runner_up", "runner_up_distance", "match_note"),
]


class Matching(Place):
    max_distance: float = Field(default=1.0, ge=0, description="Beyond this there is no match.")
    experimental: bool = Field(
        default=False, description="Leave out compounds that are only computed."
    )
    format: Format = Field(
        default="json", description="`csv` and `xlsx` give the file of `elemap match`."
    )


class Matched(BaseModel):
    table: Layout
    unit: str = Field(description="What `numbers` count: `line`, `row` or `record`.")
    numbers: list[int] = Field(description="Each row's place in the file, from 1.")
    cells: list[list[str | None]] = Field(description="The cells of each column, as text.")
    formulas: list[str | None] = Field(description="Each row's formula, as it was read.")
    results: dict[str, list[Any]] = Field(description="Each column that `elemap match` adds.")
    kinds: dict[str, int] = Field(description="How many rows have each `match_kind`.")


@router.post("/api/match", response_model=Matched, openapi_extra=BODY)
async def match(request: Request, asked: Annotated[Matching, Query()]) -> Response:
    """The closest known compound to each row of a table."""
    worker = worker_for(request, "uploads")
    content = await worker.run(request, _match, asked, receive=receive_upload)
    return sent(content, asked.format, "matched")


def _match(database: Database, content: bytes, asked: Matching) -> bytes | str:
    found, layout = read_upload(content, asked, LIMITS.upload_rows)
    result = database.match(found, asked.max_distance, experimental=asked.experimental)
    # Our columns are renamed where the user has their like, so they are taken by place.
    ours = result.iloc[:, found.frame.shape[1] :].set_axis(ADDED, axis=1)
    ours["match_note"] = ours["match_note"].map(reworded, na_action="ignore")
    if asked.format != "json":
        result.isetitem(result.shape[1] - 1, ours["match_note"].array)
        return table_bytes(result, asked.format)
    return Matched(
        table=layout,
        unit=found.table.unit,
        numbers=found.table.numbers.tolist(),
        cells=[as_text(cells).to_pylist() for cells in columns_of(found.frame)],
        formulas=_formulas(found),
        results={str(name): cells.tolist() for name, cells in with_nulls(ours).items()},
        kinds=result.attrs["kinds"],
    ).model_dump_json()


def _formulas(found: FormulaTable) -> list[str | None]:
    batch = found.reading.compositions
    printed = iter(Compositions.from_arrays(batch.elements, batch.amounts, batch.offsets).formulas)
    return [next(printed) if readable else None for readable in found.reading.readable]
