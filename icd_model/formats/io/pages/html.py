"""HTML as a browser shows it, with no script run and nothing fetched."""

import base64
import binascii
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from string import ascii_lowercase
from typing import Any

from lxml import etree

from icd_model.formats import limits
from icd_model.formats.io.pages.css import Sheet, Style, colour, is_gone, points
from icd_model.formats.io.pages.pictures import Size, add_picture
from icd_model.formats.io.pages.symbols import shown
from icd_model.formats.io.pages.writer import Writer
from icd_model.languages.forms import EMPTY_BOX, TICKED_BOX

type Element = etree._Element

_HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
_PARAGRAPHS = frozenset([
    "p", "div", "ul", "ol", "dl", "dt", "dd", "caption", "pre", "blockquote", "hr", "section", "article",
    "header", "footer", "main", "aside", "nav", "address", "fieldset", "legend", "form", "center", "figure",
    "figcaption", "details", "summary", "dialog", "textarea", "text",
])  # fmt: skip
_UNSHOWN = frozenset([
    "title", "script", "style", "template", "datalist", "noembed", "noframes", "rp", "desc", "defs",
    "metadata", "xml",
])  # fmt: skip
_DISPLAYS = {
    **dict.fromkeys(_HEADINGS | _PARAGRAPHS, "block"),
    **dict.fromkeys(_UNSHOWN, "none"),
    **dict.fromkeys(("td", "th"), "table-cell"),
    **{"table": "table", "tr": "table-row", "li": "list-item", "button": "inline-block"},
}
_BLOCKS = frozenset([
    "block", "flex", "grid", "flow-root", "list-item", "table", "table-row", "table-caption",
])  # fmt: skip
_STRUCK = frozenset(("del", "s", "strike"))
_EMBEDDED = frozenset(("iframe", "frame", "object", "embed", "canvas"))
_UNWRITTEN_INPUTS = frozenset([
    "hidden", "password", "submit", "reset", "button", "image", "file", "range", "color",
])  # fmt: skip
_SPACES = re.compile(r"[ \t\r\n\f]+")
_CLOSED_PAGE = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_EMPTY_ICON = re.compile(
    r"un-?(?:check|tick)|not[ _-]?checked|(?:check_?box|radio|check|chk)[\w-]{0,8}?(?:off|empty|blank|false)"
    r"|\b(?:fa|bi)-square(?:-o)?(?![\w-])",
    re.IGNORECASE,
)
_TICKED_ICON = re.compile(
    r"checked|ticked|check-square|square-check|(?:check_?box|radio|chk)[_-]?(?:on|true)", re.IGNORECASE
)
_ATTRIBUTES = 1000
_CROWDED_TAG = re.compile(
    rb"""<[A-Za-z](?:[^\s<>"']*+(?:"[^"]*+"\s*+|'[^']*+'\s*+|\s++)){%d}[^<>]*+>""" % _ATTRIBUTES
)
"""The parser's time grows with the square of their number."""
_SURELY_SMALL = 2**18
"""So few characters cannot hold too many tags."""


@dataclass(frozen=True, slots=True)
class _Look:
    """What an element's children inherit."""

    keeps_lines: bool = False
    keeps_spaces: bool = False
    is_invisible: bool = False
    is_tiny: bool = False
    is_raised: bool = False
    ink: str = "black"
    ground: str = "white"
    font: str = ""


class _Counter:
    """Refuses a page with too many tags before its tree takes the memory."""

    def __init__(self, budget: limits.Budget) -> None:
        self._budget = budget

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._budget.parse(2 + len(attributes))

    def close(self) -> None:
        pass


def read_html(source: str, writer: Writer, keeps_lines: bool = False) -> None:
    # A browser reads on past the end of the page.
    content = _CLOSED_PAGE.sub("", source).encode(errors="replace") or b" "
    if _CROWDED_TAG.search(content):
        raise limits.over(writer.name, f"{_ATTRIBUTES:,} attributes in a tag")
    if len(content) > _SURELY_SMALL:
        counter: Any = _Counter(writer.budget)
        etree.fromstring(content, etree.HTMLParser(encoding="utf-8", huge_tree=True, target=counter))
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(content, parser)
    if any(error.level >= etree.ErrorLevels.FATAL for error in parser.error_log):
        raise limits.too_deep(writer.name)
    try:
        if root is not None:
            _Reader(root, writer).read(_Look(keeps_lines=keeps_lines))
    except RecursionError:
        raise limits.too_deep(writer.name) from None
    writer.end_line()


class _Reader:
    def __init__(self, root: Element, writer: Writer) -> None:
        self._root, self._writer, self._sheet = root, writer, Sheet(root, writer)
        self._lists: list[tuple[str, list[int]]] = []
        """For each open list, its kind of marker and the number of its last item."""
        self._tables: list[list[list[str]]] = []
        self._after_tag = True
        """Whether a tag has just ended a line, so that a line break in the source adds none."""

    def read(self, look: _Look) -> None:
        """Keeps its own stack, since unclosed tags nest deeper than Python's does."""
        wrapper = self._sheet.wrapped(self._root)
        stack = [self._element(self._root, wrapper, look)]
        while stack:
            if child := next(stack[-1], None):
                stack.append(self._element(*child))
            else:
                stack.pop()

    def _element(self, element: Element, wrapper: Any, outer: _Look) -> Iterator[tuple[Element, Any, _Look]]:
        """Writes an element, and yields each child to be written in its turn."""
        tag, writer = str(element.tag), self._writer
        writer.budget.spend(self._sheet.rules // 100)
        styles = self._sheet.styles(element, wrapper)
        style = styles[None]
        is_hidden = "hidden" in element.attrib or (tag == "dialog" and "open" not in element.attrib)
        display = style.get("display") or ("none" if is_hidden else _DISPLAYS.get(tag, "inline"))
        is_box = tag == "input" and element.get("type", "").lower() in {"checkbox", "radio"}
        # A page that draws its own boxes hides the real ones.
        if not is_box and (
            display == "none" or _DISPLAYS.get(tag) == "none" or tag in _STRUCK or is_gone(style)
        ):
            writer.hide()
            return
        look = _inherited(outer, element, style)
        close = self._open(element, tag, display, style)
        self._write(styles.get("before", {}).get("content"), look)
        if not self._write_whole(element, tag, style, look):
            self._write(element.text, look)
            children = wrapper.iter_children() if wrapper else None
            for child in element:
                yield child, next(children) if children else None, look
                self._write(child.tail, look)
        self._write(styles.get("after", {}).get("content"), look)
        if close:
            close()

    def _open(self, element: Element, tag: str, display: str, style: Style) -> Callable[[], object] | None:
        """Gives what closes the element."""
        writer = self._writer
        if tag == "br":
            writer.end_line(may_be_blank=True)
            self._after_tag = True
        elif display == "table-cell" and self._tables:
            row = self._tables[-1][-1]
            writer.begin_story()
            self._after_tag = True
            return lambda: row.append(writer.end_story())
        elif display == "table-row" and self._tables:
            rows = self._tables[-1]
            rows.append([])
            return partial(rows.append, [])
        elif tag == "table" or display == "table":
            self._break()
            self._tables.append([[]])
            return self._end_table
        elif margin := _margin(element, style):
            texts = writer.below if margin == "footer" else writer.above
            writer.begin_story()
            return lambda: texts.setdefault(writer.end_story())
        elif display in _BLOCKS or display == "table-cell":
            self._break()
            if tag in _HEADINGS:
                writer.blank_line()
            elif tag in {"ul", "ol"}:
                kind = style.get("list-style") or element.get("type") or ("1" if tag == "ol" else "disc")
                self._lists.append((kind, [_number(element.get("start"), 1) - 1]))
                return self._end_list
            elif tag == "li":
                writer.start_item(self._marker(element), len(self._lists) - 1)
                return self._end_item
            return self._break
        elif display.startswith("inline-") or tag in {"input", "select"}:
            self._space()
            return self._space
        return None

    def _break(self) -> None:
        self._writer.end_line()
        self._after_tag = True

    def _space(self) -> None:
        if self._writer.last.strip():
            self._writer.write(" ")

    def _end_item(self) -> None:
        self._break()
        self._writer.start_item("")

    def _end_list(self) -> None:
        self._lists.pop()
        self._break()

    def _end_table(self) -> None:
        self._writer.add_table(self._tables.pop())
        self._after_tag = True

    def _marker(self, item: Element) -> str:
        kind, count = self._lists[-1] if self._lists else ("disc", [0])
        count[0] = _number(item.get("value"), count[0] + 1)
        if kind in {"a", "A"} or "alpha" in kind or "latin" in kind:
            return f"{ascii_lowercase[(count[0] - 1) % 26]})"
        return f"{count[0]}." if kind in {"1", "i", "I"} or "decimal" in kind or "roman" in kind else "-"

    def _write_whole(self, element: Element, tag: str, style: Style, look: _Look) -> bool:
        """Whether the element shows something other than its children, which is then written."""
        if tag == "input":
            kind = element.get("type", "").lower()
            if kind in {"checkbox", "radio"}:
                self._write(TICKED_BOX if "checked" in element.attrib else EMPTY_BOX, look)
            elif kind not in _UNWRITTEN_INPUTS:
                self._write(element.get("value"), look)
        elif tag == "select":
            self._write(
                ", ".join(
                    x.get("label") or "".join(map(str, x.itertext())).strip() for x in _chosen(element)
                ),
                look,
            )
        elif tag in _EMBEDDED:
            self._writer.pass_over("embedded files")
        elif box := _icon(element, tag):
            self._write(box + " ", look)
            return tag == "img" or "material" in element.get("class", "")
        elif tag in {"img", "image"}:
            sides = [points(style.get(side) or element.get(side)) for side in ("width", "height")]
            source = element.get("src") or element.get("href") or element.get("xlink:href") or ""
            if not look.is_invisible and not any(side is not None and side <= 1 for side in sides):
                add_picture(self._writer, partial(_data, source), Size(sides[0] or 0, sides[1] or 0))
        else:
            if (
                "data:image" in (ground := style.get("background-image") or style.get("background", ""))
                and len(ground) > 5000
            ):
                self._writer.pass_over("pictures")
            return False
        return True

    def _write(self, text: str | None, look: _Look) -> None:
        writer = self._writer
        if not text:
            return
        if len(text) > 2 * limits.DOCUMENT_CHARACTERS:
            raise limits.too_long(writer.name)
        if look.is_invisible or look.is_tiny:
            writer.hide()
        elif look.ink in {look.ground, ""} and text.strip():
            writer.pass_over("white letters")
        else:
            for at, line in enumerate(re.split(r"\r\n?|\n", text) if look.keeps_lines else [text]):
                if at:
                    writer.end_line(may_be_blank=not self._after_tag)
                    self._after_tag = False
                if not look.keeps_spaces:
                    line = _SPACES.sub(" ", line) if not look.keeps_lines else line
                    line = (
                        line.lstrip(" ")
                        if writer.last == " "
                        or (not writer.last and (self._after_tag or not look.keeps_lines))
                        else line
                    )
                line = shown(line.replace("\xa0", " "), look.font)
                self._after_tag = self._after_tag and not line
                (writer.write_raised if look.is_raised else writer.write)(line)


def _inherited(look: _Look, element: Element, style: Style) -> _Look:
    tag, changes = element.tag, dict[str, Any]()
    if spacing := style.get("white-space") or ("pre" if tag in {"pre", "textarea", "xmp"} else ""):
        changes |= {
            "keeps_lines": spacing.startswith(("pre", "break")),
            "keeps_spaces": spacing in {"pre", "pre-wrap"},
        }
    if tag == "sup":
        changes["is_raised"] = True
    if style or element.attrib:
        if visibility := style.get("visibility"):
            changes["is_invisible"] = visibility in {"hidden", "collapse"}
        if size := style.get("font-size"):
            changes["is_tiny"] = (height := points(size)) is not None and height <= 1
        if font := style.get("font-family") or element.get("face"):
            changes["font"] = font.partition(",")[0]
        if (ink := style.get("color") or element.get("color")) and ink not in {"inherit", "currentcolor"}:
            changes["ink"] = colour(ink)
        grounds = (style.get(x) for x in ("background-image", "background-color", "background", "position"))
        # What is placed freely may lie over any ground.
        if ground := next(
            filter(
                None, map(colour, filter(None, (*grounds, element.get("bgcolor"), element.get("background"))))
            ),
            "",
        ):
            changes["ground"] = ground
    return replace(look, **changes) if changes else look


def _margin(element: Element, style: Style) -> str | None:
    """`header` or `footer`, as a page, Word or LibreOffice marks it."""
    parent = element.getparent()
    is_outermost = parent is not None and parent.tag == "body"
    names = [style.get("mso-element"), element.get("title"), element.tag if is_outermost else None]
    if style.get("position") == "fixed":
        names.append("footer" if "bottom" in style else "header")
    return next((str(name) for name in names if name in {"header", "footer"}), None)


def _chosen(select: Element) -> list[Element]:
    """A closed list shows its first option until another is chosen."""
    options = list(select.iter("option"))
    selected = [option for option in options if "selected" in option.attrib]
    if "multiple" in select.attrib or _number(select.get("size"), 1) > 1:
        return selected
    return selected[-1:] or [option for option in options if "disabled" not in option.attrib][:1]


def _icon(element: Element, tag: str) -> str | None:
    """The box that a role, an icon's class or a small picture's name stands for."""
    if (state := element.get("aria-checked")) is not None:
        return TICKED_BOX if state == "true" else EMPTY_BOX
    if tag == "img":
        source = element.get("src", "")
        names = f"{element.get('alt', '')[:30]} {'' if source.startswith('data:') else source[-40:]}"
        if (points(element.get("width")) or 0) > 40 or (source.startswith("data:") and len(source) > 20_000):
            return None
    elif tag in {"i", "span"} and not len(element) and (names := element.get("class", "")[:200]):
        text = (element.text or "").strip()
        if "material" in names:
            return {"check_box": TICKED_BOX, "check_box_outline_blank": EMPTY_BOX}.get(text)
        if text:
            return None
    else:
        return None
    return EMPTY_BOX if _EMPTY_ICON.search(names) else TICKED_BOX if _TICKED_ICON.search(names) else None


def _data(source: str) -> bytes:
    try:
        return (
            base64.b64decode(source.partition("base64,")[2]) if source.lstrip().startswith("data:") else b""
        )
    except (binascii.Error, ValueError):
        return b""


def _number(written: str | None, default: int) -> int:
    return int(written) if written and written.isdecimal() and len(written) < 7 else default
