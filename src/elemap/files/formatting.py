"""Turns the formatting that carries meaning in an xlsx file into text, which any reader keeps."""

import io
import re
import zipfile
from xml.etree import ElementTree

from elemap.files.content import MAX_BYTES, check_size

_RAISED_RUN = re.compile(
    r"""(<vertAlign val=["']superscript["'](?:(?!</r>).){0,2000}?<t(?: [^>]*)?>)([^<]*)""", re.S
)
_RAISE = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_WHOLE_NUMBER = re.compile(r'<c( r="\w+")?(?: t="n")? s="(\d+)"(?: t="n")?><v>(\d+)(?:\.0)?</v>')


def spell_out_formatting(content: bytes) -> bytes:
    """Return the workbook with superscripts and leading zeros written into its cells.

    Otherwise Fe₂O₃ with footnote 1 would read as Fe2O31, and an id shown as 007 as 7. Subscripts
    need no such care.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), MAX_BYTES)
        parts = archive.namelist()
        digits = _padded_styles(archive.read("xl/styles.xml")) if "xl/styles.xml" in parts else {}

        def pad(cell: re.Match[str]) -> str:
            if cell[2] not in digits:
                return cell[0]
            return f'<c{cell[1] or ""} t="str"><v>{cell[3].zfill(digits[cell[2]])}</v>'

        changed = {}
        for part in parts:
            holds_text = part.startswith(("xl/sharedStrings", "xl/worksheets/sheet"))
            if holds_text and (b"superscript" in (xml := archive.read(part)) or digits):
                text = _RAISED_RUN.sub(_raise, xml.decode(errors="replace"))
                changed[part] = (_WHOLE_NUMBER.sub(pad, text) if digits else text).encode()
        if not changed:
            return content
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as rewritten:
            for part in parts:
                rewritten.writestr(part, changed.get(part) or archive.read(part))
    return copy.getvalue()


def _raise(run: re.Match[str]) -> str:
    simple = re.fullmatch(r"[-+−–\d\s]*", run[2])
    return run[1] + (run[2].translate(_RAISE) if simple else f"^{{{run[2]}}}")


def _padded_styles(styles: bytes) -> dict[str, int]:
    """Return the digits shown by each cell style whose number format is like `000`."""
    root = ElementTree.fromstring(styles)
    digits = {
        form.get("numFmtId"): len(code)
        for form in root.iterfind("{*}numFmts/{*}numFmt")
        if re.fullmatch("0{2,30}", code := form.get("formatCode", ""))
    }
    forms = (style.get("numFmtId") for style in root.iterfind("{*}cellXfs/{*}xf"))
    return {str(place): digits[form] for place, form in enumerate(forms) if form in digits}
