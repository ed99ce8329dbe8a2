"""HTML and RTF as plain text that keeps its lines, lists and tables.

>>> print(html_text("<h2>Dx</h2><ol><li>Neumon&iacute;a <b>grave</b><li>HTA</ol><table><tr><td>Fiebre<td>No"))
Dx
1. Neumonía grave
2. HTA
Fiebre | No
"""

import html
import re
from html.entities import html5
from typing import TYPE_CHECKING

from msgspec.structs import replace

from icd_model.errors import UserError
from icd_model.formats.io.converted import Converted
from icd_model.formats.io.decoding import repaired
from icd_model.formats.limits import checked_text
from icd_model.records.documents import Document

if TYPE_CHECKING:
    from lxml.html import HtmlElement

RTF = "{\\rtf"
_HEADINGS = "h1 h2 h3 h4 h5 h6"
_BLOCKS = frozenset(
    f"{_HEADINGS} p div br li ul ol dl dt dd table tr caption pre blockquote hr section article "
    "header footer main aside address fieldset legend".split()
)
_HIDDEN = frozenset(("head", "script", "style", "template", "del", "s", "strike"))
_OTHERS = "html body head style td th b i u em strong span font a sup sub small mark center o:p"
_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\s*/?>"""
_BLOCK_TAG = re.compile(rf"</?(?:{'|'.join(_BLOCKS)}){_ATTRIBUTES}", re.IGNORECASE)
_OTHER_TAG = re.compile(rf"</?(?:{'|'.join(_OTHERS.split())}){_ATTRIBUTES}", re.IGNORECASE)
_ENTITY = re.compile(r"&(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,30});")
_SPACES = re.compile(r"[ \t\r\n\f\xa0]+")
_CELL_BREAK = " | "


def converted_text(written: str, where: str) -> Converted:
    """As `plain_text`, for a caller that passes on `scanned` and has the result `entered` in the account."""
    text = plain_text(written, where)
    return Converted(text, text != written)


def plain_text(written: str, where: str) -> str:
    """A text that a system may have stored as HTML or RTF. Plain text comes back as the same string.

    A scanned page in it is refused, since a string cannot say that it must go to review.
    """
    text = written
    if text.lstrip().startswith(RTF):
        text = rtf_text(text, where)
    elif "<" in text and _BLOCK_TAG.search(text):
        text = html_text(text, where)
    elif "<" in text and _OTHER_TAG.search(text):
        # With no paragraphs marked, the line breaks are the author's.
        text = html_text(f"<pre>{text}</pre>", where)
    elif "&" in text:
        text = _ENTITY.sub(_character, text)
    return checked_text(repaired(text), where)


def with_plain_text(document: Document, where: str) -> Document:
    """For a document that was sent as it is, and not in a file."""
    lines = tuple(replace(line, text=repaired(line.text)) for line in document.lines)
    text = "\n".join(line.text for line in lines) if lines else plain_text(document.text, where)
    return document if text == document.text else replace(document, text=text, lines=lines, converted=True)


def rtf_text(source: str, where: str) -> str:
    from striprtf.striprtf import rtf_to_text

    try:
        text: str = rtf_to_text(source)  # type: ignore[no-untyped-call]
    except (ValueError, LookupError):
        raise UserError(f"{where}: the RTF is damaged. Save it again.") from None
    # The library ends each cell of a table with a bar.
    lines = (
        _CELL_BREAK.join(line[:-1].split("|")) if line.endswith("|") else line for line in text.split("\n")
    )
    return _whole_characters("\n".join(lines).strip()).replace("\0", "")


def html_text(source: str, where: str = "The text") -> str:
    from lxml import etree, html

    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(source.encode(errors="replace") or b" ", parser)
    if any(error.level >= etree.ErrorLevels.FATAL for error in parser.error_log):
        raise UserError(f"{where}: the HTML is damaged, or nested too deeply. Save it again.")
    writer = _Writer()
    if root is not None:
        walk = etree.iterwalk(root, events=("start", "end"))
        for event, element in walk:
            if event == "end":
                writer.close(element)
            elif element.tag in _HIDDEN:
                walk.skip_subtree()
            else:
                writer.open(element)
    return "\n".join(line.rstrip() for line in "".join(writer.pieces).strip().split("\n"))


class _Writer:
    """A block is a line, an item starts with its bullet or number, and bars part the cells of a row."""

    def __init__(self) -> None:
        self.pieces = ["\n"]
        self._numbers: list[int | None] = []
        """For each open list, the number of its last item, if it is numbered."""
        self._waiting = ""
        """What goes before the next word: line breaks, a bullet, or a bar."""
        self._preformatted = 0

    def open(self, element: "HtmlElement") -> None:
        tag = element.tag
        if tag == "br":
            self._waiting += "\n"
        elif tag in {"td", "th"} and not self._waiting.endswith("\n"):
            self._waiting = _CELL_BREAK
        elif tag in _BLOCKS and not _is_whole_cell(element) and not self._waiting.endswith(("- ", ". ")):
            self._break("\n\n" if tag in _HEADINGS.split() else "\n")
        if tag in {"ul", "ol"}:
            start = element.get("start", "1")
            self._numbers.append(None if tag == "ul" else int(start[:6]) - 1 if start.isdecimal() else 0)
        elif tag == "li":
            self._waiting = (
                self._waiting.rstrip("-. 0123456789") + "  " * (len(self._numbers) - 1) + self._bullet()
            )
        self._preformatted += tag == "pre"
        self._write(element.text)

    def close(self, element: "HtmlElement") -> None:
        if element.tag in {"ul", "ol"}:
            self._numbers.pop()
        if element.tag in _BLOCKS and element.tag != "br" and not _is_whole_cell(element):
            self._break("\n")
        self._preformatted -= element.tag == "pre"
        self._write(element.tail)

    def _bullet(self) -> str:
        if not self._numbers or self._numbers[-1] is None:
            return "- "
        self._numbers[-1] += 1
        return f"{self._numbers[-1]}. "

    def _break(self, breaks: str) -> None:
        self._waiting = max(breaks, "\n" * self._waiting.count("\n"))

    def _write(self, text: str | None) -> None:
        if text and not self._preformatted:
            text = _SPACES.sub(" ", text)
            text = text.lstrip(" ") if self._waiting or self.pieces[-1].endswith((" ", "\n")) else text
        if text:
            if self._waiting:
                self.pieces[-1] = self.pieces[-1].rstrip(" ")
            self.pieces += [self._waiting, text]
            self._waiting = ""


def _is_whole_cell(element: "HtmlElement") -> bool:
    """Word puts a paragraph in every cell, which must not break the row."""
    parent = element.getparent()
    return (
        element.tag in {"p", "div"} and parent is not None and parent.tag in {"td", "th"} and len(parent) == 1
    )


def _character(entity: re.Match[str]) -> str:
    """`R&D;` is no entity."""
    return html.unescape(entity[0]) if entity[1].startswith("#") or f"{entity[1]};" in html5 else entity[0]


def _whole_characters(text: str) -> str:
    """RTF writes a character beyond U+FFFF as two surrogates."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
