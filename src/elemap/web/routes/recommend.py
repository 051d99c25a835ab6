"""Ranked candidates between end members or in a chemical system, with their figure."""

import re
from functools import cache
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
import pandas as pd
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

import elemap as em
from elemap.chemistry.compositions import Compositions
from elemap.chemistry.elements import SYMBOLS
from elemap.chemistry.end_members import EndMembers
from elemap.database.database import Database
from elemap.recommend.names import DEFAULT_TOP
from elemap.runtime.errors import InputError
from elemap.web.downloads import Format, sent, svg_of, table_bytes, with_nulls
from elemap.web.formulas import Typed, typed_elements, typed_formula
from elemap.web.limits import LIMITS
from elemap.web.notes import gathered_notes
from elemap.web.refusals import REFUSALS, Refused
from elemap.web.site import worker_for

if TYPE_CHECKING:
    from elemap.recommend.questions import Question

router = APIRouter(responses=REFUSALS)


class Asked(BaseModel, extra="forbid"):
    end_members: list[Typed] = Field(
        default=[], description="Two to four formulas. Repeat the parameter."
    )
    elements: Typed = Field(default="", description="Or a chemical system, as `Li,P,S`.")
    top: int = Field(default=DEFAULT_TOP, ge=1, le=LIMITS.top)
    among: Literal["unreported", "unlisted", "all"] = Field(
        "unreported",
        description="`unlisted` leaves out computed compounds. `all` keeps known ones.",
    )
    format: Format = Field(
        default="json", description="`csv` and `xlsx` give `elemap recommend`'s file."
    )


class Candidate(BaseModel):
    rank: int
    formula: str
    score: float
    status: Literal["experimental", "computed", "unlisted"]
    e_above_hull: float | None
    nearest: str
    nearest_distance: float
    analogues: str
    shares: dict[str, float] | None = Field(
        default=None, description="The mole fraction of each part."
    )
    place: tuple[float, float] | None = Field(
        None, description="Where it is in `svg`, in widths from the left and heights from the top."
    )


class Recommended(BaseModel):
    system: list[str] = Field(description="The end members as they were read, or the elements.")
    candidates: list[Candidate]
    svg: str | None = Field(default=None, description="The line or triangle of two or three parts.")
    notes: list[str]


@router.post("/api/recommend", response_model=Recommended)
async def recommend(request: Request, asked: Annotated[Asked, Query()]) -> Response:
    """The compositions most worth trying. The first request trains the model."""
    if bool(asked.end_members) == bool(asked.elements):
        raise Refused("give either end members, such as Li2S and P2S5, or elements.")
    if asked.elements:
        field, most = "elements", LIMITS.elements
        system = [SYMBOLS[number] for number in typed_elements(asked.elements, field)]
    else:
        field, most = "end_members", LIMITS.end_members
        system = [_member(text) for text in asked.end_members[: most + 1]]
    if not 2 <= len(system) <= most:
        raise Refused(f"give 2 to {most} different {field.replace('_', ' ')}.", field=field)
    content = await worker_for(request, "recommend").run(request, _recommend, system, asked)
    return sent(content, asked.format, "recommended")


def _member(text: str) -> str:
    """Return an end member's name: as typed, unless reading it took more than brackets."""
    try:
        member = typed_formula(text, "end_members")
    except Refused as error:
        raise Refused(f"cannot read {text!r}: {error}", **error.details) from None
    return text if re.fullmatch(r"[A-Za-z0-9()]+", text) and not member.notes else member.formula


@cache
def _trained(database: Database) -> "em.Recommender":
    return em.Recommender().fit(database)


def _recommend(database: Database, system: list[str], asked: Asked) -> bytes | str:
    from elemap.recommend.questions import Question

    question = Question(elements=system) if asked.elements else Question(system)
    recommender = _trained(database)
    with gathered_notes() as notes:
        ranked = recommender.recommend(
            question,
            top=asked.top,
            unlisted_only=asked.among == "unlisted",
            keep_known=asked.among == "all",
        )
    if asked.format != "json":
        return table_bytes(ranked, asked.format)
    candidates = [Candidate.model_validate(row) for row in with_nulls(ranked).to_dict("records")]
    answer = Recommended(system=system, candidates=candidates, notes=notes)
    if candidates:
        _add_places(answer, recommender, question)
    return answer.model_dump_json()


def _add_places(answer: Recommended, recommender: "em.Recommender", question: "Question") -> None:
    """Add each candidate's shares and, for two or three parts, the figure and the places in it."""
    members = EndMembers(answer.system)
    try:
        shares = members.coordinates([candidate.formula for candidate in answer.candidates])
    except InputError as error:
        answer.notes.append(f"No figure: {error}")
        return
    for candidate, own in zip(answer.candidates, shares.tolist(), strict=True):
        if np.isfinite(own).all():
            candidate.shares = dict(zip(answer.system, own, strict=True))
    if len(members) > 3:
        answer.notes.append("A figure is drawn for two or three end members or elements.")
        return
    rows = pd.DataFrame(shares)
    rows.insert(0, "score", [candidate.score for candidate in answer.candidates])
    answer.svg, places = _figure(recommender, question, members, rows)
    for candidate, (across, down) in zip(answer.candidates, places, strict=True):
        candidate.place = (across, down) if candidate.shares else None


def _figure(
    recommender: "em.Recommender", question: "Question", members: EndMembers, rows: pd.DataFrame
) -> tuple[str, list[list[float]]]:
    """Draw all of the question's candidates, and say where in the picture `rows` are."""
    from elemap.plots.landscape_plot import positions
    from elemap.recommend.landscape import survey

    if isinstance(question.candidates, Compositions):
        surveyed = recommender.landscape(members.compositions)
    else:
        batch = Compositions.concatenate(list(question.candidates.batches()))
        surveyed = survey(members, batch, recommender.score(batch), recommender.database)
    figure = em.plots.landscape(surveyed, labelled=5)
    svg, axes = svg_of(figure), figure.axes[0]
    pixels = axes.transData.transform(positions(surveyed, rows))
    # A known compound may outscore the whole of the line's axis.
    pixels = np.minimum(pixels, axes.bbox.max)
    across, up = figure.transFigure.inverted().transform(pixels).T
    return svg, np.column_stack([across, 1 - up]).tolist()
