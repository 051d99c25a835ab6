"""Reduces Unicode, HTML, LaTeX and RRUFF markup to one plain notation.

Blanket NFKC would turn Fe³⁺₂ into Fe3+2, so raised and lowered text is fenced off first.
"""

import html
import re
import unicodedata
from fractions import Fraction

from elemap.chemistry.formula.errors import Refusal
from elemap.chemistry.formula.options import MAX_DEPTH
from elemap.chemistry.formula.source import Source

# Fences around subscripts and superscripts. Control characters are refused, so no input has them.
SUB, END_SUB, SUP, END_SUP = "\x02", "\x03", "\x04", "\x05"
VACANCY = "□"
_GREEK_NAMES = "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu sigma tau chi omega"
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθκλμστχω", strict=True))

_MARKED_UP = re.compile(r"[^A-Za-z0-9.()\[\]/,+·: -]|^ | $|  |--|/-|\[[ \]b]")
_UNTIDY = re.compile(r"""[-\s"'\[\\]""")
_ASCII_MARKUP = re.compile(r"[<_^~\\$]")
_LATEX = re.compile(r"[\\$]|[_^]\{[^_A-Z]|\^\{|\}_\{")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")
_INVISIBLE = re.compile("[\ufeff\u200b-\u200f\u2060]+")
_ENTITY = re.compile(r"&(?:[A-Za-z]{2,8}|#[0-9]{2,5}|#x[0-9A-Fa-f]{2,4});")
_VARIANTS = {
    "-": "‐‑‒–—―−﹣",
    "·": "•∙⋅・･‧●*∗×᛫⸱⸳\u0387",
    "/": "∕⁄",
    ".": "․",
    "'": "‘’′ʹ`",
    '"': "“”″",
    "α": "ɑ⍺",
    "β": "ßꞵ",
    "γ": "ɣ",
    "δ": "ẟ∂",
    "ε": "ϵɛ",
    "Σ": "∑",
    VACANCY: "◻☐▢◽⬜▫⎕",
}
PLAIN_FORMS = {ord(variant): plain for plain, all_ in _VARIANTS.items() for variant in all_}
PLAIN_FORMS |= {
    wide: PLAIN_FORMS.get(wide - 0xFEE0, chr(wide - 0xFEE0)) for wide in range(0xFF01, 0xFF5F)
}
# Roman numerals, and the italic and bold letters of equation editors.
_STYLED = re.compile("[Ⅰ-Ⅷ\U0001d400-\U0001d7ff]")
_DIGRAPHS = {"--": "-", "+/-": "±"}
_DIGRAPH = re.compile("|".join(map(re.escape, _DIGRAPHS)))
_SPACES = re.compile(r"\s{2,}|[^\S ]")
_WRAPPING = re.compile(r"""^ ?(["']) ?(.*?) ?\1 ?$|^ | $""")
_BOX = re.compile(r"\[(?:box| ?)\]|\\(?:square|Box)\b")

_STYLE_TAG = re.compile(r"</?(?:i|b|em|strong|span)>", re.IGNORECASE)
_COMMANDS = GREEK | {"varepsilon": "ε", "cdot": "·", "bullet": "·", "times": "·", "pm": "±"}
_COMMANDS |= {"rm": "", "it": "", "left": "", "right": "", "{": "(", "}": ")"}
_COMMAND = re.compile(
    rf"\\((?:{'|'.join(filter(str.isalpha, _COMMANDS))})(?![a-z])|[{{}}]) ?"
    r"|\\[,;! ()]|\$|\{\}(?=[_^])"
)
_FRACTION = re.compile(r"\\[td]?frac\{([0-9]+)\}\{([0-9]+)\}")
_FONT = re.compile(r"\\(?:ce|ch|(?:math|text)(?:rm|it|bf)|text|[mh]box|ensuremath)\{([^{}]*)\}")
_BRACED_SUB = re.compile(r"(?:_|\\textsubscript)\{([^{}_A-Z]*)\}")
# LaTeX prints no braces, so {MnO}_3 is MnO3. Those of {PO_4}_3 can only be meant as brackets.
_BARE_BRACES = re.compile(
    rf"(?<![_^])(?<!script)\{{([^{{}}]*)(?:(?<![0-9{END_SUB}])\}}|\}}(?![0-9_{SUB}]))"
)
_BRACED_SUP = re.compile(r"(?:\^|\\textsuperscript)\{([^{}]*)\}")
_SUBSCRIPT = re.compile(
    r"(?i:<(?:sub|inf)>([^<>]*)</(?:sub|inf)>)"
    r"|_((?:[^_^A-Z()\[\]{}·]|\([^_A-Z()]*\))+)_"
    r"|~([^~A-Z()]+)~|_\(([^_^A-Z()]+)\)"
    r"|_((?:[0-9]+(?:\.[0-9]+)?(?:/[0-9]+)?|[a-zδ])(?:[-+][0-9]*[a-zδ])*)"
)
_SUPERSCRIPT = re.compile(
    r"(?i:<sup>([^<>]*)</sup>)|\^([-+0-9.,]+|[IVX]+)\^|\^([0-9]?[-+]|[0-9]+|[IV]+(?![a-z]))"
)
_LOW = "₀-₉₊₋₍₎ₐₓₙₘᵧₛₗ"
_LOWERED = re.compile(
    rf"(?:(?<![0-9])\.(?=[₀-₉]))?[{_LOW}]"
    rf"(?:[{_LOW}]|[.,/](?=[₀-₉])|[-+](?=[₀-₉]*[ₓₙₘᵧ])|(?<=[₊₋])[a-zδ])*"
)
_RAISED = re.compile("[⁰¹²³⁴-⁹⁺⁻ᴵⱽ]+")
_VULGAR = re.compile("((?<![^· ])[0-9]{1,3})?([¼-¾⅐-⅞])")
_SPLIT_SUBSCRIPT = re.compile(f"{END_SUB}{SUB}(?=[-+.a-zδ])|(?<=[-+.]){END_SUB}{SUB}")
# A lowered whole number needs no fence where nothing beside it could run into it.
_NEEDLESS_FENCE = re.compile(rf"(?<![0-9.,/{END_SUB}]){SUB}([0-9]+){END_SUB}(?![0-9.,/{SUB}])")


def remove_markup(source: Source) -> None:
    """Leave plain characters and single spaces, with fences around raised and lowered text."""
    if not _MARKED_UP.search(source.text):
        return
    if control := _CONTROL.search(source.text):
        raise Refusal(f"it holds the control character {control[0]!r}.", control.start())
    # Most text uses one kind of markup or none, so each pass waits for its own sign.
    if "&" in source.text:
        source.replace(_ENTITY, lambda match: html.unescape(match[0]) or match[0])
    if not source.text.isascii():
        source.replace(_INVISIBLE, "")
        source.replace(_STYLED, lambda match: _level(match[0]))
    source.text = source.text.translate(PLAIN_FORMS)
    if _UNTIDY.search(source.text):
        source.replace(_SPACES, " ")
        source.replace(_WRAPPING, _unwrapped)
        source.replace(_BOX, VACANCY)
        source.replace(_DIGRAPH, lambda match: _DIGRAPHS[match[0]])
    if _ASCII_MARKUP.search(source.text):
        source.replace(_STYLE_TAG, "")
        if _LATEX.search(source.text):
            _remove_latex(source)
        source.replace(_SUPERSCRIPT, _superscript)
        source.replace(_SUBSCRIPT, _subscript)
    if not source.text.isascii():
        source.replace(_LOWERED, _lowered)
        source.replace(_RAISED, lambda match: SUP + _level(match[0]) + END_SUP)
        source.replace(_VULGAR, _vulgar_fraction)
    if SUB in source.text:
        source.replace(_SPLIT_SUBSCRIPT, "")
        source.replace(_NEEDLESS_FENCE, _inside)


def unfenced(text: str) -> str:
    """Return cleaned text in a form that a message can quote."""
    return text.translate({ord(SUB): None, ord(END_SUB): None, ord(SUP): "^", ord(END_SUP): None})


def _remove_latex(source: Source) -> None:
    source.replace(_COMMAND, lambda match: _COMMANDS.get(match[1], ""))
    source.replace(_FRACTION, lambda match: f"{match[1]}/{match[2]}")
    steps = [(_FONT, _inside), (_BRACED_SUB, _subscript), (_BRACED_SUP, _superscript)]
    steps.append((_BARE_BRACES, _inside))
    for _ in range(MAX_DEPTH):  # Innermost braces first.
        if not sum(source.replace(pattern, new) for pattern, new in steps):
            break
    source.replace(_SPACES, " ")
    source.replace(_WRAPPING, _unwrapped)


def _unwrapped(match: re.Match[str]) -> str:
    return match[2] or ""


def _inside(match: re.Match[str]) -> str:
    return match[match.lastindex or 0]


def _subscript(match: re.Match[str]) -> str:
    return SUB + _inside(match) + END_SUB


def _superscript(match: re.Match[str]) -> str:
    return SUP + _inside(match) + END_SUP


def _level(text: str) -> str:
    # Unicode has no lowered y, so people borrow the lowered gamma.
    return unicodedata.normalize("NFKC", text.replace("ᵧ", "y")).replace("−", "-")


def _lowered(match: re.Match[str]) -> str:
    text = _level(match[0])
    # Tools that lower every digit also lower the 5 of CuSO4.5H2O.
    if "." in text and match.string.startswith(("H₂O", "H2O"), match.end()):
        return text
    return SUB + text + END_SUB


def _vulgar_fraction(match: re.Match[str]) -> str:
    value = int(match[1] or 0) + Fraction(_level(match[2]).replace("⁄", "/"))
    return f"{SUB}{value}{END_SUB}"
