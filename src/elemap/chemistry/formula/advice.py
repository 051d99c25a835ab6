"""Works out what the writer of an unreadable word or character probably meant."""

import re
import unicodedata

from elemap.chemistry.elements import NUMBERS
from elemap.chemistry.formula.errors import Refusal, UnknownWord
from elemap.chemistry.formula.markup import END_SUP, SUP, unfenced

_ORGANIC = re.compile(
    r"[MFE]A(?=[A-Z0-9().]|$)|[int]-?(?:Pr|Bu)|(?:Me|Et|Bu|Ph|Pc|Cp|Tf)(?![a-z])|(?<=\()(?:acac|bpy|en|py|ox|phen)(?=\))"
)
_PLACEHOLDERS = re.compile(r"(?:Ln|An|REE?|TM|[AMRX])(?![a-z])")
_CAPITALS = re.compile("[A-Z]{3,}(?![a-z])")
_IDENTIFIER = re.compile("(?i)(?:mp|mvc|cod|icsd|oqmd|jvasp)[-_ :]?[0-9]+")
_LOOKS_LATIN = dict(
    zip("АВСЕНІКМОРЅТХУасеіорхуΑΒΕΗΙΚΜΝΟΡΤΥΧΖ", "ABCEHIKMOPSTXYaceiopxyABEHIKMNOPTYXZ", strict=True)
)
_ION = rf"[A-Z][a-z]?(?:[0-9]?\+|{SUP}[^{END_SUP}]{{1,4}}{END_SUP})?"
_DOPED = re.compile(
    rf"doped|substituted|stabili[sz]ed|^{_ION} ?:|: ?[0-9.x]{{0,9}} ?{_ION}(?:$|[,/])"
)
_BOUNDS = re.compile("[<>≤≥] ?[0-9.x-z]|= ?[0-9.]{1,9} ?(?:-|to) ?[0-9]")


def refuse_prose(text: str) -> None:
    """Refuse dopants and ranges of a variable, whose cause no single token shows."""
    if (":" in text or "ed" in text) and (doped := _DOPED.search(text)):
        raise Refusal(
            "the dopant's amount or site is not given. "
            "Write the whole composition, as in Zn0.98Al0.02O.",
            doped.start(),
        )
    if " " in text and (bounds := _BOUNDS.search(text)):
        raise Refusal("the value is a range. Give one number.", bounds.start())


def no_value(name: str, position: int) -> Refusal:
    typed = "delta" if name == "δ" else name
    return Refusal(
        f'{name} has no value. Add --set {typed}=0.15, or in Python variables={{"{typed}": 0.15}}.',
        position,
    )


def unknown_word(text: str, word: str, start: int) -> Refusal:
    """Explain `word`, which begins at `start` and is neither an element nor a variable."""
    end = start + len(word)
    organic = _covering(_ORGANIC, text, start, end)
    capitals = _covering(_CAPITALS, text, start, end)
    placeholder = _PLACEHOLDERS.match(text, start)
    if placeholder and capitals and len(placeholder[0]) == 1 and not capitals.endswith("O"):
        placeholder = None
    if _IDENTIFIER.fullmatch(text):
        reason = "it is a database identifier. Give the entry's formula."
    elif len(word) > 4 or (len(word) > 3 and text[end : end + 1] in ("", " ")):
        reason = f"{word} is a name or label, not element symbols. Write a formula, such as Fe2O3."
    elif organic and not text.isupper():
        reason = f"{organic} abbreviates an organic group. Write out its atoms, as in CH3NH3."
    elif text.startswith("AI2" if text.isupper() else "AI", start):
        reason = "AI has a capital I. Did you mean Al?"
    elif word[-1] == "l" and word[:-1] in NUMBERS:
        reason = f"{word} is not an element. Did you mean {word[:-1]}I or {word[:-1]}1?"
    elif word == "X" and text[start - 1 : start] in ("O", "-", "+"):
        reason = "X is not an element. For an unknown amount write x, and give it a value."
    elif placeholder:
        reason = f"{placeholder[0]} is a placeholder, not an element. Name the element."
    elif capitals:
        reason = f"{word} is not an element, so {capitals} may be an abbreviation. Write it out."
    elif word == "T":
        reason = "T is not an element. For tritium add --tritium, or in Python tritium=True."
    else:
        reason = f"{word} is not an element."
    prose = len(word) > (2 if word.islower() else 6)
    tritium = word == "T" and not capitals
    return UnknownWord(reason, start, maybe_case=not (organic or placeholder or prose or tritium))


def _covering(pattern: re.Pattern[str], text: str, start: int, end: int) -> str:
    """Return the match of `pattern` that overlaps `text[start:end]`, if there is one."""
    return next((m[0] for m in pattern.finditer(text) if m.start() < end and start < m.end()), "")


def unknown_character(text: str, position: int) -> Refusal:
    character = text[position]
    if character in _LOOKS_LATIN:
        script = unicodedata.name(character).split()[0].capitalize()
        reason = f"{character} is a {script} letter. Retype it as Latin {_LOOKS_LATIN[character]}."
    elif character in "~≈<>≤≥":
        reason = f"{character} makes an amount approximate. Give one number."
    elif character in ";|&":
        reason = "it holds more than one formula. Give one at a time."
    elif character == "?":
        reason = "? marks the formula as doubtful. Remove it if the formula is right."
    elif character == "\ufffd" or character in "Ââ":
        reason = f"{character} shows that the text was saved in one encoding and read in another."
    else:
        reason = f"{unfenced(character)!r} has no meaning in a formula."
    return Refusal(reason, position)
