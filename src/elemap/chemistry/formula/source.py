"""Text that is being cleaned, and remembers where each character came from."""

import re
from collections.abc import Callable, Sequence


class Source:
    """The text as cleaned so far, and the notes on each convention that its reading relies on."""

    __slots__ = ("_origins", "notes", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self.notes: list[str] = []
        self._origins: Sequence[int] = range(len(text))

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def origin(self, position: int | None) -> int | None:
        """Return where a position in the cleaned text lies in the text as given."""
        if position is None or not self._origins:
            return None
        return self._origins[min(position, len(self._origins) - 1)]

    def replace(self, pattern: re.Pattern[str], new: str | Callable[[re.Match[str]], str]) -> bool:
        """Replace each match with `new`, and return whether there was one."""
        if not pattern.search(self.text):
            return False
        pieces: list[str] = []
        origins: list[int] = []
        done = 0
        for match in pattern.finditer(self.text):
            start, end = match.span()
            piece = new if isinstance(new, str) else new(match)
            # What survives of a match, such as the inside of a wrapper, keeps its own place.
            first = start + max(match[0].find(piece), 0)
            pieces += self.text[done:start], piece
            origins += self._origins[done:start]
            origins += (self._origins[min(first + i, end - 1)] for i in range(len(piece)))
            done = end
        self.text = "".join(pieces) + self.text[done:]
        self._origins = [*origins, *self._origins[done:]]
        return True
