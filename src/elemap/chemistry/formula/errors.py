"""How a formula is refused."""

from typing import Any

from elemap.runtime.errors import InputError

_SHOWN = 80


class FormulaError(InputError):
    """Text that is not an unambiguous formula.

    `reason` says why and what to write instead. `position` indexes the character of `text` at
    fault, and `row` the item of a batch; either may be None.

    >>> import elemap as em
    >>> try:
    ...     em.parse("Ca(OH2")
    ... except em.FormulaError as error:
    ...     error.position, error.reason
    (2, 'the bracket ( is never closed.')
    """

    def __init__(
        self, text: str, reason: str, position: int | None = None, row: int | None = None
    ) -> None:
        self.text, self.reason, self.position, self.row = text, reason, position, row
        shown = text if len(text) <= _SHOWN else text[:_SHOWN] + "..."
        where = "" if row is None else f"row {row}: "
        character = "" if position is None else f" (At character {position + 1}.)"
        what = f"cannot read {shown!r}: " if text else ""
        super().__init__(f"{where}{what}{reason}{character}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.text, self.reason, self.position, self.row)


class Refusal(Exception):
    """A `FormulaError` in the making, whose position still indexes the cleaned text."""

    def __init__(self, reason: str, position: int | None = None) -> None:
        self.reason, self.position = reason, position


class UnknownWord(Refusal):
    """Letters that spell no element, which another letter case may put right."""

    def __init__(self, reason: str, position: int, maybe_case: bool) -> None:
        super().__init__(reason, position)
        self.maybe_case = maybe_case
