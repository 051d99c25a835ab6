"""How the server says no: one sentence, in words that fit a page and not a command line."""

import re
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from elemap.runtime.errors import InputError

NO_CIFS = "the page takes tables, not CIFs. For CIFs, use the command line."
# The library's advice names options of the command line, which a browser does not have.
_REWORDED = [
    (r"Add --set delta=.*?\}\.", "Write (δ = 0.15) after the formula."),
    (r"Add --set (\w+)=.*?\}\.", r"Write (\1 = 0.15) after the formula."),
    (r"For tritium add --tritium.*?True\.", "For tritium write H."),
    (r'Add --percent-groups .*?"multiply"\.', "Write each element's amount."),
    (r" (?:Or add )?--encoding.*", ""),
    (r" Leave out --sheet\.", ""),
    (r" --sheet chooses among .*", ""),
    (r"Choose with --column ", "Choose the column: "),
    (r"(as in|or|:) --column ", r"\1 "),
    (r"in full with --column,", "in full,"),
    (r"with --column ", "by choosing the columns "),
    (r"with --column", "under Column"),
    (r" Give (?:other )?ions, or drop the charge rule .*", ""),
    (r"--keep-known scores them", "To score them, rank known compounds too"),
    (r"it is a CIF, not a table\..*", NO_CIFS),
    (r" Choose a metric that has\.", ""),
]


class Problem(BaseModel):
    error: str = Field(description="What is wrong, and what to do about it.")
    field: str | None = Field(default=None, description="The parameter at fault.")
    position: int | None = Field(
        default=None, description="The character at fault, counted from 0."
    )
    table: dict[str, list[str]] | None = Field(
        None, description="The `columns` and `sheets` to choose from, where a table was read."
    )


# For a router's `responses`.
REFUSALS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem, "description": "A refusal."}}


class Refused(InputError):
    """A request that gets no answer, with its HTTP status and any other fields of `Problem`."""

    def __init__(self, message: str, status: int = 400, **details: Any) -> None:
        super().__init__(message)
        self.status, self.details = status, details


def reworded(message: str) -> str:
    """Return a message of the library with advice that can be followed on the page."""
    if "--" in message or "metric" in message or "CIF" in message:
        for pattern, words in _REWORDED:
            message = re.sub(pattern, words, message)
    return message


def refusal(error: InputError) -> JSONResponse:
    refused = error if isinstance(error, Refused) else Refused(str(error))
    problem = Problem(error=reworded(str(refused)), **refused.details)
    return JSONResponse(problem.model_dump(exclude_none=True), refused.status)


def answer_refusals(app: FastAPI) -> None:
    """Make every refusal of `app` a `Problem`."""

    @app.exception_handler(InputError)
    async def bad_input(request: Request, error: InputError) -> JSONResponse:
        return refusal(error)

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        field = [part for part in first["loc"] if isinstance(part, str)][-1]
        reason = first["msg"]
        return refusal(Refused(f"{field}: {reason[0].lower()}{reason[1:]}.", field=field))

    @app.exception_handler(HTTPException)
    async def bad_address(request: Request, error: HTTPException) -> JSONResponse:
        response = refusal(Refused(f"{error.detail.lower()}.", error.status_code))
        response.headers.update(error.headers or {})
        return response
