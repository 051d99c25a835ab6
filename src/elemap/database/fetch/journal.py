"""Keeps the pages of a download on disk, so that it can resume."""

import hashlib
import json
import time
from collections.abc import Iterator
from pathlib import Path

from elemap.database.fetch.service import Entry, Page
from elemap.runtime.errors import InputError

# Entries come and go, so the offsets of an old download no longer point where they did.
MAX_AGE = 7 * 24 * 3600


class Journal:
    """A file with one line of JSON for each page, named after the request."""

    def __init__(self, folder: Path, request: str) -> None:
        self.path = folder / f"fetch-{hashlib.sha256(request.encode()).hexdigest()[:20]}.jsonl"

    def pages(self) -> Iterator[Page]:
        """Yield the pages saved so far, and cut off any that an interruption left half written."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if self.path.exists() and time.time() - self.path.stat().st_mtime > MAX_AGE:
                self.clear()
            with self.path.open("a+b") as file:
                file.seek(0)
                sound = 0
                for line in file:
                    try:
                        entries, following, total = json.loads(line)
                        page = Page([Entry(*entry) for entry in entries], following, total)
                    except (ValueError, TypeError):
                        break
                    if not line.endswith(b"\n"):
                        break
                    sound += len(line)
                    yield page
                if sound < self.path.stat().st_size:
                    file.truncate(sound)
        except OSError as error:
            raise self._refusal(error) from None

    def add(self, page: Page) -> None:
        try:
            with self.path.open("ab") as file:
                file.write(json.dumps([page.entries, page.next, page.total]).encode() + b"\n")
        except OSError as error:
            raise self._refusal(error) from None

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)

    def _refusal(self, error: OSError) -> InputError:
        return InputError(f"cannot keep the download in {self.path.parent}: {error.strerror}.")
