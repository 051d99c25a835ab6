"""What every service gives: pages of entries."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from elemap.chemistry.formula import FormulaError
from elemap.database.fetch.web import Web
from elemap.files.blocks import parse_sum


class Entry(NamedTuple):
    """One compound. An entry that is left out has no formula, and says why in `fault`."""

    id: str
    formula: str | None = None
    status: str | None = None
    space_group: int | None = None
    e_above_hull: float | None = None
    year: int | None = None
    ordered: bool | None = None
    fault: str = "no readable formula"


@dataclass(frozen=True)
class Page:
    """`next` is the URL of the page that follows, if any; `pause` is the seconds to wait first."""

    entries: list[Entry] = field(default_factory=list)
    next: str | None = None
    total: int | None = None
    pause: float = 0.0


class Service(Protocol):
    @property
    def source(self) -> str: ...

    @property
    def start(self) -> str:
        """The URL of the first page."""

    def connect(self) -> Web: ...

    def page(self, web: Web, url: str, done: int) -> Page:
        """Get the page at `url`, which has `done` entries before it."""


def readable(text: Any) -> str | None:
    """Return a service's formula as elemap prints it, or None if it is not one."""
    try:
        return parse_sum(text).formula if isinstance(text, str) else None
    except FormulaError:
        return None


def number(value: Any, *keys: str) -> float | None:
    """Return the finite number under `keys` in nested JSON. Services send some numbers as text."""
    try:
        for key in keys:
            value = value[key]
        return float(value) if abs(float(value)) < 1e15 else None
    except (LookupError, TypeError, ValueError, OverflowError):
        return None


def whole_number(value: Any, *keys: str) -> int | None:
    return None if (found := number(value, *keys)) is None else int(found)
