"""Gets the bytes of a file or of standard input, within a limit, and turns bytes into text."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from pathlib import Path

from elemap.runtime.errors import InputError
from elemap.runtime.progress import notes

MAX_BYTES = 2**30
# Offered any other code page, a detector takes some lone Å, × or ·½ for one of its letters.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")
# No Western word looks like this, and most words of other scripts do when read as Western.
_GARBLED = re.compile(r"([¡-ÿ‚ƒ])(?!\1\1)[¡-ÿ‚ƒ]{3}")
_ADVICE = 'Save it as "CSV UTF-8" or xlsx. Or add --encoding, such as cp1251, gbk or cp932.'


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


def decode(content: bytes, name: str, encoding: str | None = None) -> str:
    """Return the text of a file in UTF-8, UTF-16 or Western Windows text, or else in `encoding`."""
    import chardet

    found = encoding
    if not found:
        detected = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
        found = detected["encoding"] or "utf-8"
    try:
        text = content.decode(found).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"{encoding!r} is no text encoding. Give one such as cp1251.") from None
    except UnicodeDecodeError:
        raise InputError(f"it is not text in {encoding or 'a known encoding'}. {_ADVICE}") from None
    if (place := text.find("\0")) >= 0:
        raise InputError(
            f"it is not text: line {_line(text, place)} holds a NUL character. Save it as UTF-8."
        )
    if not encoding and codecs.lookup(found).name == "cp1252":
        if word := _GARBLED.search(text):
            line = _line(text, word.start())
            raise InputError(f"line {line} is neither UTF-8 nor Western text. {_ADVICE}")
        notes.info("%s: read as Western Windows text (cp1252). --encoding names another.", name)
    return text


def _line(text: str, place: int) -> int:
    return text.count("\n", 0, place) + 1
