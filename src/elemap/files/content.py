"""Gets the bytes of a file or of standard input, within a limit, and turns bytes into text."""

import gzip
import io
import json
import os
import sys
import zlib
from pathlib import Path

from elemap.runtime.errors import InputError

MAX_BYTES = 2**30


def read_content(path: Path | None, limit: int = MAX_BYTES) -> bytes:
    """Return the bytes of `path`, or of standard input for None, unpacked if they are gzip.

    A refusal gives the reason only, for the caller to put a name to.
    """
    try:
        if path is None:
            return unpack(sys.stdin.buffer.read(limit + 1), limit)
        with io.FileIO(path) as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe.
            check_size(size, limit)
            return unpack(
                file.readall() if size else io.BufferedReader(file).read(limit + 1), limit
            )
    except FileNotFoundError:
        raise InputError("no such file.") from None
    except OSError as error:
        raise InputError(f"cannot read it: {str(error.strerror).lower()}.") from None


def unpack(content: bytes, limit: int) -> bytes:
    """Undo gzip, if `content` is gzip, stopping as soon as it outgrows `limit`."""
    check_size(len(content), limit)
    if not content.startswith(b"\x1f\x8b"):
        return content
    unpacked = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
            while piece := file.read(2**20):
                unpacked.write(piece)
                check_size(unpacked.tell(), limit)
    except (OSError, EOFError, zlib.error):
        raise InputError("the gzip data is damaged or cut short. Copy it again.") from None
    return unpacked.getvalue()


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"it holds more than the limit of {limit // 2**20:,} MiB. Split it.")


def decode(content: bytes, encoding: str | None = None) -> str:
    """Return the text of a file in UTF-8 or UTF-16, or else in the `encoding` that the user names.

    No code page is guessed: a table has too few letters to tell `Łódź` from `£ódŸ`.
    """
    try:
        text = content.decode(encoding or json.detect_encoding(content)).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"{encoding!r} is no text encoding. Give one such as cp1252.") from None
    except UnicodeDecodeError as error:
        lines = error.object[: error.end].decode(error.encoding, "replace").splitlines()
        raise InputError(
            f"line {len(lines)} is not {encoding or 'UTF-8'} text, at {lines[-1][-30:]!r}. Save it "
            'as "CSV UTF-8" or xlsx. Or add --encoding, with cp1252 for Western Windows, '
            "cp1250, cp1251, gbk, cp932 or the like."
        ) from None
    if (place := text.find("\0")) >= 0:
        line = text.count("\n", 0, place) + 1
        raise InputError(f"it is not text: line {line} holds a NUL character. Save it as UTF-8.")
    return text
