"""Text that is being cleaned, and can tell where each character came from."""

import re
from collections.abc import Callable

Rewrite = Callable[[re.Match[str]], str]


class Source:
    """The text as cleaned so far, and the notes on each convention that its reading relies on.

    `percent` is "at" or "mol" where the text said that its numbers are such percentages.
    """

    __slots__ = ("_edits", "notes", "percent", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self.notes: list[str] = []
        self.percent = ""
        self._edits: list[tuple[str, re.Pattern[str], str | Rewrite]] = []

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def replace(self, pattern: re.Pattern[str], new: str | Rewrite) -> bool:
        """Replace each match with `new`, and return whether there was one."""
        text, count = pattern.subn(new, self.text)
        if count:
            self._edits.append((self.text, pattern, new))
            self.text = text
        return count > 0

    def origin(self, position: int | None) -> int | None:
        """Return where a position in the cleaned text lies in the text as given."""
        if position is None or not self.text:
            return None
        position = min(position, len(self.text) - 1)
        for text, pattern, new in reversed(self._edits):
            position = _before_edit(position, text, pattern, new)
        return position


def _before_edit(position: int, text: str, pattern: re.Pattern[str], new: str | Rewrite) -> int:
    for match in pattern.finditer(text):
        start, end = match.span()
        if position < start:
            break
        piece = new if isinstance(new, str) else new(match)
        if position < start + len(piece):
            # What survives of a match, such as the inside of a wrapper, keeps its own place.
            kept = match.lastindex or 0
            if (place := piece.find(match[kept])) >= 0:
                position += match.start(kept) - start - place
            return max(start, min(position, end - 1))
        position += end - start - len(piece)
    return position
