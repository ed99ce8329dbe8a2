"""A text that a system may have stored as HTML or RTF. An angle bracket alone does not make it either.

>>> print(html_text("<h2>Dx</h2><ol><li>Neumon&iacute;a <b>grave</b><li>HTA</ol><table><tr><td>Fiebre<td>No"))
Dx
1. Neumonía grave
2. HTA
Fiebre | No
>>> plain_text("<b>Asthma</b>. Hb<normal, <see below>.", "here")
'Asthma. Hb<normal, <see below>.'
"""

import html
import re
from html.entities import html5

from msgspec.structs import replace

from icd_model.errors import UserError
from icd_model.formats.io.converted import Converted
from icd_model.formats.io.decoding import repaired
from icd_model.formats.io.pages.rtf import read_rtf
from icd_model.formats.io.pages.writer import Writer
from icd_model.formats.limits import checked_text
from icd_model.records.documents import Document

_RTF = re.compile(r"\s*\{\\rtf")
_MESSAGE = re.compile(r"\s*+(?:(?:MSH|FHS|BHS)\|\^|(?:<[?!][^>]*+>\s*+){0,20}<(?:\w+:)?ClinicalDocument\b)")
_PAGE = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.{0,2000}?-->\s*)?<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S
)
_BLOCKS = frozenset([
    "h1", "h2", "h3", "h4", "h5", "h6", "p", "div", "ul", "ol", "dl", "table", "pre", "blockquote", "section",
    "article", "header", "footer", "main", "aside", "address", "fieldset", "form", "center", "html", "body",
])  # fmt: skip
_UNPAIRED = frozenset(["br", "hr", "p", "li", "tr", "td", "th", "dt", "dd", "option"])
"""These are tags even where nothing closes them."""
_OTHERS = frozenset([
    "img", "input", "meta", "link", "col", "head", "title", "style", "script", "template", "thead", "tbody",
    "tfoot", "colgroup", "caption", "legend", "label", "select", "optgroup", "textarea", "button", "b", "i",
    "u", "s", "em", "strong", "span", "font", "a", "sup", "sub", "small", "big", "mark", "del", "ins",
    "strike", "code", "tt", "abbr", "cite", "q", "figure", "figcaption", "details", "summary", "nav",
    "noscript", "iframe", "object", "svg", "time", "o:p",
])  # fmt: skip
"""These are tags where they are closed, or have attributes."""
_KNOWN = _BLOCKS | _UNPAIRED | _OTHERS
_FLAGS = "checked|selected|hidden|disabled|readonly|multiple|nowrap|open|required|border|noshade|compact"
_ATTRIBUTE = rf"""\s+(?:[\w:.-]++\s*=\s*(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++)|(?:{_FLAGS})\b)"""
_BRACKET = re.compile(
    rf"<(?:(/?)([a-z][a-z0-9:]{{0,12}})((?:{_ATTRIBUTE})*+)\s*/?>|(!--|!\[(?:if|endif)))?", re.IGNORECASE
)
_OPEN_BRACKET = re.compile(r"""<(?=[A-Za-z][^<>="]*+(?:<|\Z))""")
_SOAP = re.compile(r"<O>|<A>")
_ENTITY = re.compile(r"&(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")


def converted_text(written: str, where: str) -> Converted:
    """The caller passes on its `scanned`, and has it `entered` in the account."""
    if _MESSAGE.match(written):
        raise UserError(
            f"{where}: the text is an HL7 or CDA message, whose header names the patient. Give it as a file."
        )
    if "<" in written or _RTF.match(written):
        writer = Writer(where)
        if _write_markup(written, writer, is_html=False):
            return writer.result()
    text = checked_text(repaired(_unescaped(checked_text(written, where))), where)
    return Converted(text, text != written)


def plain_text(written: str, where: str) -> str:
    """Plain text comes back as the same string. A scan is refused, since a string cannot ask for review."""
    return _typed(converted_text(written, where), where)


def html_text(source: str, where: str = "The text") -> str:
    """As `plain_text`, for what is known to be HTML."""
    write_text(source, writer := Writer(where), is_html=True)
    return _typed(writer.result(), where)


def with_plain_text(document: Document, where: str) -> Document:
    """For a document that was sent as it is, and not in a file."""
    lines = tuple(replace(line, text=repaired(line.text)) for line in document.lines)
    read = (
        Converted("\n".join(x.text for x in lines), False) if lines else converted_text(document.text, where)
    )
    # A stay's notes are known by their offsets.
    if read.text == document.text or document.stay:
        return document
    return replace(
        document, text=read.text, lines=lines, converted=True, scanned=read.scanned or document.scanned
    )


def write_text(written: str, writer: Writer, is_html: bool) -> None:
    if not _write_markup(written, writer, is_html):
        writer.write("\n".join(_unescaped(written).splitlines()))
        writer.end_line()


def _typed(read: Converted, where: str) -> str:
    if read.scanned:
        raise UserError(f"{where} holds a scanned page. Give it as a file of its own.")
    return read.text


def _write_markup(written: str, writer: Writer, is_html: bool) -> bool:
    """Whether it is markup."""
    if _RTF.match(written):
        read_rtf(written.lstrip().encode(errors="replace"), writer)
        return True
    if "<" not in written:
        return False
    from icd_model.formats.io.pages.html import read_html

    # Each bracket is looked at below, so a flood of them is refused first.
    writer.budget.spend(2 * written.count("<"))
    opened, closed, is_page = set[str](), set[str](), bool(_PAGE.match(written))
    for tag in () if is_page else _BRACKET.finditer(written):
        if (name := (tag[2] or "").lower()) in _KNOWN:
            (closed if tag[1] else opened).add(name)
    paired = opened & closed
    is_structured = bool(paired & _BLOCKS) and written.lstrip()[0] == "<" and written.rstrip()[-1] == ">"
    if is_page or (is_html and (is_structured or opened & _BLOCKS)):
        read_html(_OPEN_BRACKET.sub("&lt;", written), writer)
        return True
    if _SOAP.search(written) and not paired - {"s", "a", "p"}:
        return False
    is_any, has_comments = False, bool(paired) and written.rfind("-->") > written.rfind("<!--")

    def kept(tag: re.Match[str]) -> str:
        nonlocal is_any
        name = (tag[2] or "").lower()
        is_tag = name in paired or name in _UNPAIRED or (name in _KNOWN and bool(tag[3]))
        is_tag = is_tag or (name in {"ul", "ol", "table"} and bool(opened & {"li", "tr"}))
        # A picture's address alone does not make a text HTML.
        is_any = is_any or (is_tag and (name != "img" or is_html or "data:" in tag[0]))
        is_markup = is_structured and (":" in name or name in _KNOWN - {"s", "del", "strike"})
        is_markup = is_markup or (bool(tag[4]) and (has_comments if tag[4] == "!--" else is_structured))
        return tag[0] if is_tag or is_markup else "&lt;" + tag[0][1:]

    source = _BRACKET.sub(kept, written)
    if is_any:
        # With no paragraphs marked, the line breaks are the author's.
        read_html(source, writer, keeps_lines=not is_structured)
    return is_any


def _unescaped(text: str) -> str:
    return _ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    """`R&D;` is no entity."""
    return html.unescape(entity[0]) if entity[1].startswith("#") or f"{entity[1]};" in html5 else entity[0]
