"""A DOCX as Word shows it with its changes accepted."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import PurePosixPath

from icd_model.formats import limits
from icd_model.formats.io.archives import DAMAGE, damaged
from icd_model.formats.io.pages.docx_package import Element, Link, Package, is_on, name_of, number, value
from icd_model.formats.io.pages.docx_styles import Format, Lists, Styles, format_of, styles_of
from icd_model.formats.io.pages.grids import is_answers
from icd_model.formats.io.pages.pictures import Size, add_picture
from icd_model.formats.io.pages.symbols import field_text, shown
from icd_model.formats.io.pages.writer import Writer
from icd_model.languages.forms import EMPTY_BOX, TICKED_BOX

type Embed = Callable[[bytes, str], None]
"""Writes an embedded document, given its content and its suffix."""

_PASSED = frozenset([
    "del", "moveFrom", "pPr", "rPr", "sectPr", "sdtPr", "sdtEndPr", "tcPr", "trPr", "tblPr", "tblGrid", "rt",
])  # fmt: skip
_CHARACTERS = {"tab": "\t", "ptab": "\t", "noBreakHyphen": "-"}
_EMUS_A_POINT = 12_700
_SIDE = re.compile(r"(?<![\w-])(width|height):\s*(\d{1,5}(?:\.\d+)?)(pt|in|cm|mm|px)")
_POINTS = {"pt": 1, "in": 72, "cm": 28.35, "mm": 2.835, "px": 0.75}


@dataclass(slots=True)
class _Field:
    instruction: list[str] = field(default_factory=list)
    in_result: bool = False
    is_written: bool = False
    """Whether its own data gave its text, so that a stored result would repeat it."""


def read_docx(content: bytes, writer: Writer, embed: Embed) -> None:
    try:
        _Reader(Package(content, writer.name, writer.budget), writer, embed).read()
    except (*DAMAGE, ValueError, OSError):
        raise damaged(writer.name) from None
    except RecursionError:
        raise limits.too_deep(writer.name) from None


class _Reader:
    def __init__(self, package: Package, writer: Writer, embed: Embed) -> None:
        self._package, self._writer, self._embed = package, writer, embed
        main = (link.path for link in package.links("").values() if link.kind == "officeDocument")
        self._path = next(main, "word/document.xml")
        self._links = self._main_links = package.links(self._path)
        self._parts = {link.kind: link.path for link in self._links.values() if link.path in package}
        self._fields: list[_Field] = []
        self._notes: dict[str, dict[str, None]] = {"footnote": {}, "endnote": {}}
        self._paragraph = Format()
        self._is_shaded = self._in_margin = False

    def read(self) -> None:
        root = self._package.tree(self._path)
        if (body := root.find("{*}body")) is None:
            raise damaged(self._writer.name)
        self._body, self._is_shaded = body, root.find("{*}background") is not None
        self._children(body)
        self._end_of_part()
        for kind, cited in self._notes.items():
            if cited and (path := self._parts.get(f"{kind}s")):
                notes = {value(note, "id"): note for note in self._package.tree(path)}
                self._aside(path, [notes[key] for key in list(cited) if key in notes], self._writer.below)
        self._in_margin = True
        for link in self._margins(body):
            margin = self._writer.above if link.kind == "header" else self._writer.below
            self._aside(link.path, [self._package.tree(link.path)], margin)

    def _end_of_part(self) -> None:
        if not all(x.in_result for x in self._fields):
            self._writer.pass_over("unfinished fields")
        self._fields = []

    def _margins(self, body: Element) -> dict[Link, None]:
        """A first page's own header, or an even page's, is stored even while it is switched off."""
        found: dict[Link, None] = {}
        for section in body.iter("{*}sectPr"):
            for x in section.iterchildren("{*}headerReference", "{*}footerReference"):
                kind = value(x, "type")
                is_used = (
                    is_on(section.find("{*}titlePg"))
                    if kind == "first"
                    else kind != "even" or self._has_even_pages
                )
                if is_used and (link := self._main_links.get(value(x, "id"))):
                    found[link] = None
        return found

    def _aside(self, path: str, stories: list[Element], margin: dict[str, None]) -> None:
        self._links = self._package.links(path)
        for story in stories:
            with self._writer.story(margin.setdefault):
                self._children(story)
            self._end_of_part()

    @cached_property
    def _has_even_pages(self) -> bool:
        path = self._parts.get("settings")
        return bool(path and is_on(self._package.tree(path).find("{*}evenAndOddHeaders")))

    @cached_property
    def _has_backdrop(self) -> bool:
        """Whether a shape could lie behind white letters."""
        return next(self._body.iter("{*}anchor", "{*}pict"), None) is not None

    @cached_property
    def _styles(self) -> Styles:
        path = self._parts.get("styles")
        return styles_of(self._package.markup(path)) if path else Styles()

    @cached_property
    def _lists(self) -> Lists | None:
        return Lists(self._package.tree(path)) if (path := self._parts.get("numbering")) else None

    def _styled(self, own: Format) -> Format:
        return self._styles.of(own["style"]) | own if "style" in own else own

    def _children(self, parent: Element) -> None:
        for element in parent:
            match name_of(element):
                case "r":
                    self._run(element)
                case "p":
                    self._read_paragraph(element)
                case "tbl":
                    self._table(element)
                case "sdt":
                    self._control(element)
                case "altChunk":
                    self._chunk(element)
                case "AlternateContent":
                    self._children(_chosen(element))
                case "fldSimple" if not len(element):
                    self._writer.write(field_text(value(element, "instr")))
                case "subDoc":
                    self._writer.pass_over("embedded files")
                case "del" | "moveFrom":
                    self._writer.hide()
                case name if name not in _PASSED:
                    self._children(element)

    def _read_paragraph(self, paragraph: Element) -> None:
        writer, outer = self._writer, self._paragraph
        properties = paragraph[0] if len(paragraph) and name_of(paragraph[0]) == "pPr" else None
        own = format_of(properties)
        own = self._paragraph = self._styled(own) if "style" in own else self._styles.default | own
        mark = properties.find("{*}rPr") if properties is not None else None
        is_deleted = mark is not None and any(name_of(x) in {"del", "moveFrom"} for x in mark)
        if own.get("is_heading"):
            writer.blank_line()
        if own.get("list", "0") != "0" and not writer.last and not is_deleted:
            depth = min(own.get("level", 0), 8)
            writer.start_item(self._lists.marker(own["list"], depth) if self._lists else "-", depth)
        self._children(paragraph)
        self._paragraph = outer
        if is_deleted and writer.last:
            writer.write(" " * (not writer.last.isspace()))
        elif not is_deleted:
            writer.end_paragraph()

    def _run(self, run: Element) -> None:
        writer, look = self._writer, self._paragraph
        if len(run) and name_of(run[0]) == "rPr":
            look = look | self._styled(format_of(run[0]))
        is_seen = self._is_seen(look, run)
        for element in run:
            name = name_of(element)
            if name == "fldChar":
                self._field_edge(element, is_seen, look)
            elif name == "instrText" and self._fields:
                self._fields[-1].instruction.append(element.text or "")
            elif not is_seen or (self._fields and self._is_in_code()):
                writer.hide()
            elif name == "t":
                text = shown((element.text or "").replace("\n", " "), look.get("font", ""))
                (writer.write_raised if look.get("is_raised") else writer.write)(text)
            elif name != "rPr":
                self._inline(element, name)

    def _is_seen(self, look: Format, run: Element) -> bool:
        if look.get("vanish") or look.get("strike") or look.get("dstrike") or look.get("is_tiny"):
            return False
        if look.get("is_white") and run.findtext("{*}t", "").strip():
            has_ground = look.get("is_shaded") or self._is_shaded or self._in_margin or self._has_backdrop
            if not has_ground:
                self._writer.pass_over("white letters")
                return False
        return True

    def _is_in_code(self) -> bool:
        return any(not x.in_result or x.is_written for x in self._fields)

    def _inline(self, element: Element, name: str) -> None:
        writer = self._writer
        match name:
            case "br" | "cr":
                writer.end_line(may_be_blank=value(element, "type") not in {"page", "column"})
                if value(element, "type") in {"page", "column"}:
                    writer.hide()
            case "sym" if re.fullmatch("[0-9a-fA-F]{1,4}", code := value(element, "char")):
                writer.write(shown(chr(int(code, 16)), value(element, "font")))
            case "footnoteReference" | "endnoteReference":
                self._notes[name.removesuffix("Reference")][value(element, "id")] = None
            case "commentReference":
                writer.pass_over("comments")
            case "drawing" | "pict" | "object":
                writer.hide()
                self._drawing(element, None)
            case "AlternateContent":
                for inner in _chosen(element):
                    self._inline(inner, name_of(inner))
            case "t":
                writer.write(element.text or "")
            case "ruby":
                self._children(element)
            case _:
                writer.write(_CHARACTERS.get(name, ""))

    def _field_edge(self, edge: Element, is_seen: bool, look: Format) -> None:
        kind, writer = value(edge, "fldCharType"), self._writer
        if kind == "begin":
            entry = _entry(edge) if len(edge) else None
            if entry and is_seen and not self._is_in_code():
                writer.write(entry)
            if len(self._fields) > limits.NESTING:
                raise limits.too_deep(writer.name)
            self._fields.append(_Field(is_written=entry is not None))
        elif self._fields and kind == "separate":
            self._fields[-1].in_result = True
        elif self._fields and kind == "end":
            ended = self._fields.pop()
            if not ended.in_result and is_seen and not self._is_in_code():
                writer.write(field_text("".join(ended.instruction), look.get("font", "")))

    def _control(self, control: Element) -> None:
        """A content control. One that still shows its prompt was not filled in."""
        box, content = control.find("{*}sdtPr/{*}checkbox"), control.find("{*}sdtContent")
        if content is None:
            return
        runs = content.findall("{*}r")
        if box is not None and len(runs) == 1 and len(runs[0].findtext("{*}t", "")) <= 1:
            if self._is_seen(self._paragraph | self._styled(format_of(runs[0].find("{*}rPr"))), runs[0]):
                is_ticked = is_on(box.find("{*}checked")) or runs[0].findtext("{*}t") in {"☒", "☑"}
                self._writer.write(TICKED_BOX if is_ticked else EMPTY_BOX)
        elif box is None and is_on(control.find("{*}sdtPr/{*}showingPlcHdr")):
            # A question that was not answered is as an empty box.
            choices = [value(x, "displayText") for x in control.iterfind("{*}sdtPr/*/{*}listItem")]
            self._writer.write(EMPTY_BOX * is_answers(choices))
            self._writer.hide()
        else:
            self._children(content)

    def _table(self, table: Element) -> None:
        rows, outer = [], self._is_shaded
        is_shaded = outer or self._styled(format_of(table.find("{*}tblPr"))).get("is_shaded", False)
        for row in _parts(table, "tr"):
            if row.find("{*}trPr/{*}del") is not None:
                continue
            cells = [""] * min(number(row.find("{*}trPr/{*}gridBefore")), 64)
            for cell in _parts(row, "tc"):
                properties = cell.find("{*}tcPr")
                self._is_shaded = is_shaded or format_of(properties).get("is_shaded", False)
                with self._writer.story(cells.append):
                    self._children(cell)
            rows.append(cells)
        self._is_shaded = outer
        self._writer.add_table(rows)

    def _chunk(self, chunk: Element) -> None:
        """Another document, which Word merges in when it opens this one."""
        link = self._links.get(value(chunk, "id"))
        if not link or link.path not in self._package:
            raise damaged(self._writer.name)
        self._writer.budget.spend(limits.PICTURE_ITEMS)
        with self._writer.story(self._writer.add_lines):
            self._embed(self._package.markup(link.path), PurePosixPath(link.path).suffix.lower())

    def _drawing(self, parent: Element, size: Size | None) -> None:
        writer = self._writer
        for element in parent:
            match name_of(element):
                case "extent" | "ext" if element.get("cx"):
                    size = Size(number(element, "cx") / _EMUS_A_POINT, number(element, "cy") / _EMUS_A_POINT)
                case "docPr" if element.get("hidden") in {"1", "true"}:
                    return
                case "txbxContent":
                    outer, self._is_shaded = (self._is_shaded, self._fields), True
                    self._fields = []
                    with writer.story(writer.anchor):
                        self._children(element)
                    self._is_shaded, self._fields = outer
                case "blip" | "imagedata":
                    link = self._links.get(value(element, "embed") or value(element, "id"), Link("", ""))
                    add_picture(writer, partial(self._package.picture, link.path), size, self._in_margin)
                case "textpath" if element.get("string"):
                    with writer.story(writer.anchor):
                        writer.write(element.get("string", ""))
                case "relIds" if (
                    data := self._links.get(value(element, "dm"))
                ) and data.path in self._package:
                    with writer.story(writer.anchor):
                        for line in self._package.tree(data.path).iter("{*}p"):
                            writer.write("".join(x.text or "" for x in line.iter("{*}t")))
                            writer.end_line()
                case "chart":
                    writer.pass_over("charts")
                case "OLEObject" | "objectEmbed" | "control":
                    writer.pass_over("embedded files")
                case "AlternateContent":
                    self._drawing(_chosen(element), size)
                case _ if "visibility:hidden" not in (style := element.get("style", "")):
                    sides = {
                        side: float(length) * _POINTS[unit] for side, length, unit in _SIDE.findall(style)
                    }
                    self._drawing(element, Size(**sides) if len(sides) == 2 else size)


def _chosen(alternatives: Element) -> Element:
    """Word stores a text box twice, the second time for older programs."""
    if not len(alternatives):
        return alternatives
    holds_any = next(alternatives[0].iter("{*}t", "{*}blip", "{*}chart", "{*}relIds"), None) is not None
    return alternatives[0 if holds_any else -1]


def _parts(parent: Element, name: str) -> list[Element]:
    """A table's rows, or a row's cells, with those that a content control wraps."""
    found = []
    for element in parent:
        if (own := name_of(element)) == name:
            found.append(element)
        elif own not in _PASSED:
            found += _parts(element, name)
    return found


def _entry(edge: Element) -> str | None:
    """What a form's box or drop-down list shows."""
    if (box := edge.find("{*}ffData/{*}checkBox")) is not None:
        state = box.find("{*}checked")
        return TICKED_BOX if is_on(box.find("{*}default") if state is None else state) else EMPTY_BOX
    if (choices := edge.find("{*}ffData/{*}ddList")) is not None:
        at = number(choices.find("{*}result"), default=number(choices.find("{*}default")))
        return "".join(map(value, choices.findall("{*}listEntry")[at : at + 1]))
    return None
