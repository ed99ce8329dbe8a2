"""RTF as a word processor shows it with its changes accepted."""

import codecs
import re
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from enum import Enum, auto

import msgspec

from icd_model.errors import UserError
from icd_model.formats import limits
from icd_model.formats.io.pages.pictures import Size, add_picture
from icd_model.formats.io.pages.symbols import field_text, list_marker, shown, symbols_of
from icd_model.formats.io.pages.writer import Writer
from icd_model.languages.forms import EMPTY_BOX, TICKED_BOX

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2}){1,4096}+)"
    rb"|([^\\{}\r\n][^\\{}]*+)|([{}])|\\(.)",
    re.DOTALL,
)
_WORD, _NUMBER, _HEX, _TEXT, _BRACE, _SYMBOL = range(1, 7)
_DEEPEST_GROUP = 2000
_TWIPS_A_POINT, _UNSET_RESULT = 20, 25
_CHARACTERS = {
    b"tab": "\t", b"emdash": "—", b"endash": "–", b"bullet": "•", b"lquote": "‘", b"rquote": "’",
    b"ldblquote": "“", b"rdblquote": "”", b"emspace": " ", b"enspace": " ", b"qmspace": " ",
    b"~": " ", b"_": "-", b"\t": "\t",
}  # fmt: skip
_CODE_PAGES = {
    77: "mac-roman", 128: "cp932", 129: "cp949", 134: "gbk", 136: "cp950", 161: "cp1253", 162: "cp1254",
    163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250",
    254: "cp437", 255: "cp850",
}  # fmt: skip
"""By a font's character set."""
_FAMILIES = {b"mac": "mac-roman", b"pc": "cp437", b"pca": "cp850"}


class _Place(Enum):
    """Where a group's text goes."""

    PAGE = auto()
    NOWHERE = auto()
    SHAPE = auto()
    """Nowhere, but that the groups within it may hold text."""
    FONTS = auto()
    COLOURS = auto()
    KEPT = auto()
    """To the group's own buffer."""


_UNSEEN = frozenset(
    b"info stylesheet listtable listoverridetable revtbl filetbl pn xe tc txe rxe sn nonshppict shprslt "
    b"nonesttables ftnsep ftnsepc ftncn aftnsep aftnsepc aftncn template objdata objclass objname".split()
)
_WRAPPERS = frozenset(b"shp shpgrp shpinst shppict sp sv do upr formfield nesttableprops object".split())
_MARGINS = {x + y: x for x in (b"header", b"footer") for y in (b"", b"l", b"r", b"f")}


@dataclass(slots=True)
class _Font:
    name: str = ""
    code_page: str | None = None


@dataclass(slots=True)
class _Thing:
    """A field, a picture or a shape, as its groups describe it."""

    numbers: dict[bytes, int] = field(default_factory=dict)
    choices: list[str] = field(default_factory=list)
    is_written: bool = False
    is_box: bool = False


class _Group(msgspec.Struct):
    place: _Place = _Place.PAGE
    font: int = 0
    fallback: int = 1
    """How many characters follow a Unicode one, for older programs."""
    hiding: frozenset[bytes] = frozenset()
    """The words in force that hide the text."""
    colour: int = 0
    is_shaded: bool = False
    is_raised: bool = False
    in_margin: bool = False
    depth: int = 0
    """Of tables."""
    level: int = 0
    is_listed: bool = False
    thing: _Thing = msgspec.field(default_factory=_Thing)
    kept: list[bytes | str] = []
    on_close: Callable[[], object] | None = None


class _Tables:
    """RTF marks only where cells and rows end, so a table opens with its first words."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._open: list[list[list[str]]] = []
        """The rows of each open table. A story is open for the next cell of each."""
        self.in_row = self.is_shaded = False

    def reach(self, depth: int) -> None:
        while len(self._open) > depth:
            rows = self._open.pop()
            rows[-1] += filter(None, [self._writer.end_story()])
            self._writer.add_table(rows)
        while len(self._open) < depth:
            self._writer.end_line()
            self._open.append([[]])
            self._writer.begin_story()

    def end_cell(self, depth: int) -> None:
        self.reach(depth)
        self._open[-1][-1].append(self._writer.end_story())
        self._writer.begin_story()

    def end_row(self, depth: int) -> None:
        self.reach(depth)
        self._open[-1].append([])
        self.in_row = self.in_row and depth > 1


def read_rtf(content: bytes, writer: Writer) -> None:
    writer.budget.spend(sum(map(content.count, (b"\\", b"{", b"}"))))
    _Reader(writer, content).read()


class _Reader:
    def __init__(self, writer: Writer, content: bytes) -> None:
        self._writer, self._content = writer, content
        self._group, self._outer = _Group(), list[_Group]()
        self._tables = _Tables(writer)
        self._fonts: dict[int, _Font] = {}
        self._colours: list[int] = [0]
        """The sum of each one's three parts."""
        self._code_page, self._default_font = "cp1252", 0
        self._switches: set[bytes] = set()
        self._bytes = bytearray()
        """Those that wait to be decoded together, since a character may take two."""
        self._to_skip, self._high_half, self._is_optional = 0, 0, False

    def read(self) -> None:
        content, at = self._content, 0
        while token := _TOKEN.search(content, at):
            at, kind = token.end(), token.lastindex
            if kind in (_TEXT, _HEX):
                self._add_bytes(token[kind], kind == _HEX)
                continue
            if kind == _SYMBOL and token[kind] in b"\\{}":
                self._add_bytes(token[kind], False)
                continue
            if self._bytes:
                self._decode()
            self._to_skip = 0
            if kind == _BRACE:
                self._open() if token[kind] == b"{" else self._close()
            elif token[_WORD] == b"bin":
                start, at = at, at + max(int(token[_NUMBER] or 0), 0)
                if self._group.place is _Place.KEPT:
                    self._group.kept.append(content[start:at].hex().encode())
            elif self._group.place is not _Place.NOWHERE:
                self._obey(token[_WORD] or token[_SYMBOL], int(token[_NUMBER]) if token[_NUMBER] else None)
        self._decode()
        if self._group.place is not _Place.PAGE:
            raise UserError(f"{self._writer.name}: the RTF is damaged, or cut short. Save it again.")
        if self._outer:
            self._writer.pass_over("cut-off endings")
        while self._outer:
            self._close()
        self._tables.reach(0)
        self._writer.end_paragraph()

    def _open(self) -> None:
        if len(self._outer) > _DEEPEST_GROUP:
            raise limits.too_deep(self._writer.name)
        self._outer.append(self._group)
        self._group = copy(self._group)
        self._group.on_close, self._is_optional = None, False

    def _close(self) -> None:
        """A brace too many ends nothing, so the text after it is still read."""
        self._is_optional = False
        if self._outer:
            closed, self._group = self._group, self._outer.pop()
            if not self._outer:
                self._group.font = closed.font
            if closed.on_close:
                closed.on_close()

    def _add_bytes(self, written: bytes, is_hex: bool) -> None:
        group = self._group
        if group.place is _Place.NOWHERE or group.place is _Place.SHAPE:
            return
        found = (
            bytes.fromhex(written.replace(b"\\'", b"").decode())
            if is_hex
            else written.translate(None, b"\r\n")
        )
        if self._to_skip:
            found, self._to_skip = found[self._to_skip :], max(self._to_skip - len(found), 0)
        if group.place is _Place.KEPT and b"pict" in group.thing.numbers:
            group.kept.append(found)
        elif len(self._bytes) + len(found) > limits.ROW_CHARACTERS:
            raise limits.too_long(self._writer.name)
        elif not (is_hex or found.isascii()) and "\ufffd" not in (text := found.decode("utf-8", "replace")):
            # RTF that was stored as text has its accents as they are.
            self._decode()
            self._add(text)
        else:
            self._bytes += found

    def _decode(self) -> None:
        font = self._fonts.get(self._group.font) or _Font()
        is_symbols = self._group.place is not _Place.FONTS and symbols_of(font.name)
        text = self._bytes.decode("latin-1" if is_symbols else font.code_page or self._code_page, "replace")
        self._bytes.clear()
        self._add(text)

    def _add(self, text: str) -> None:
        group = self._group
        font = self._fonts.get(group.font)
        if group.place is _Place.FONTS:
            if font and not font.name.endswith(";"):
                font.name = (font.name + text).strip()[:100]
        elif group.place is _Place.COLOURS:
            self._colours += [0] * min(text.count(";"), 1000)
        elif group.place is _Place.KEPT:
            group.kept.append(
                shown(text, font.name) if font and b"fldinst" not in group.thing.numbers else text
            )
        elif text:
            self._write(shown(text, font.name) if font else text)

    def _write(self, text: str) -> None:
        group, writer = self._group, self._writer
        if group.place is not _Place.PAGE:
            return
        self._reach()
        if group.hiding:
            writer.hide()
        elif self._is_white() and text.strip():
            writer.pass_over("white letters")
        else:
            if group.is_listed and not writer.is_begun:
                writer.start_item("-", group.level)
            (writer.write_raised if group.is_raised else writer.write)(text)

    def _reach(self) -> None:
        self._tables.reach(self._group.depth or self._tables.in_row)

    def _is_white(self) -> bool:
        group = self._group
        if not 0 < group.colour < len(self._colours) or self._colours[group.colour] < 3 * 255:
            return False
        return not (group.is_shaded or group.in_margin or self._tables.is_shaded or b"shp" in self._switches)

    def _obey(self, word: bytes, number: int | None) -> None:
        is_optional, self._is_optional = self._is_optional, word == b"*"
        if self._enter(word):
            return
        if is_optional:
            self._group.place = _Place.NOWHERE
        elif word in _CHARACTERS:
            self._add(_CHARACTERS[word])
        elif not (self._format(word, number) or self._lay_out(word)):
            self._declare(word, number or 0)

    def _format(self, word: bytes, number: int | None) -> bool:
        group, count = self._group, number or 0
        match word:
            case b"f":
                group.font = count
                if group.place is _Place.FONTS and len(self._fonts) < 10_000:
                    self._fonts[count] = _Font()
            case b"u":
                self._add_unicode(count % 0x10000)
            case b"v" | b"strike" | b"striked" | b"deleted" | b"mvfrom":
                group.hiding = group.hiding - {word} if number == 0 else group.hiding | {word}
            case b"fs":
                group.hiding = group.hiding | {word} if 0 < count <= 2 else group.hiding - {word}
            case b"plain":
                group.font, group.hiding, group.colour, group.is_raised = (
                    self._default_font,
                    frozenset(),
                    0,
                    False,
                )
            case b"pard":
                group.depth, group.level, group.is_listed, group.is_shaded = 0, 0, False, False
            case b"cf":
                group.colour = count
            case b"cb" | b"highlight" | b"chcbpat" | b"cbpat" | b"shading":
                group.is_shaded = group.is_shaded or (
                    count > 0 and self._colours[count : count + 1] != [3 * 255]
                )
            case b"super" | b"nosupersub" | b"sub":
                group.is_raised = word == b"super" and number != 0
            case b"intbl":
                group.depth = max(group.depth, 1)
            case b"itap":
                group.depth = max(count, 0)
            case b"ls":
                group.is_listed = count > 0
            case b"ilvl":
                group.level = count
            case b"uc":
                group.fallback = max(count, 0)
            case _:
                return False
        return True

    def _add_unicode(self, code: int) -> None:
        """A character beyond U+FFFF comes as two halves."""
        if 0xDC00 <= code < 0xE000:
            self._add(chr(0x10000 + (self._high_half << 10) + code - 0xDC00))
        elif 0xD800 <= code < 0xDC00:
            self._high_half = code - 0xD800
        else:
            self._add(chr(code))
        self._to_skip = self._group.fallback

    def _lay_out(self, word: bytes) -> bool:
        group, tables, writer = self._group, self._tables, self._writer
        if word == b"nestrow":
            tables.end_row(max(group.depth, 2))
        if group.place is not _Place.PAGE:
            return False
        match word:
            case b"par" | b"\n" | b"\r":
                self._reach()
                if group.hiding & {b"deleted", b"mvfrom"} and writer.last:
                    writer.write(" ")
                else:
                    if group.hiding:
                        writer.hide()
                    writer.end_paragraph()
            case b"line" | b"page" | b"column" | b"sect":
                writer.end_line(may_be_blank=word == b"line" and not group.hiding)
                if word != b"line":
                    writer.hide()
            case b"trowd":
                tables.in_row, tables.is_shaded = True, False
            case b"clcbpat" | b"clshdng" | b"trcbpat":
                tables.is_shaded = True
            case b"cell":
                tables.end_cell(1)
            case b"nestcell":
                tables.end_cell(max(group.depth, 2))
            case b"row":
                tables.end_row(1)
            case _:
                return False
        return True

    def _declare(self, word: bytes, number: int) -> None:
        group = self._group
        font = self._fonts.get(group.font) if group.place is _Place.FONTS else None
        match word:
            case b"ansicpg":
                self._code_page = self._known_code_page(number) or self._code_page
            case b"mac" | b"pc" | b"pca":
                self._code_page = _FAMILIES[word]
            case b"deff":
                self._default_font = group.font = number
            case b"fcharset" if font:
                font.code_page = _CODE_PAGES.get(number)
            case b"cpg" if font and not symbols_of(font.name) and number != 42:
                font.code_page = self._known_code_page(number)
            case b"red" | b"green" | b"blue" if group.place is _Place.COLOURS:
                self._colours[-1] += number
            case b"titlepg" | b"facingp":
                self._switches.add(word)
            case _ if word.startswith((b"ff", b"pic", b"shpleft", b"shpright", b"shptop", b"shpbottom")):
                if len(group.thing.numbers) < 100:
                    group.thing.numbers[word] = number

    def _known_code_page(self, number: int) -> str | None:
        try:
            return (
                codecs.lookup({10000: "mac-roman", 65001: "utf-8"}.get(number, f"cp{number}")).name
                if number
                else None
            )
        except LookupError:
            raise UserError(
                f"{self._writer.name}: the RTF has an unknown code page. Save it again."
            ) from None

    def _enter(self, word: bytes) -> bool:
        """Whether the word opens a part with a place of its own."""
        group, writer = self._group, self._writer
        if word in _UNSEEN:
            group.place = _Place.NOWHERE
            if word == b"objdata":
                writer.pass_over("embedded files")
        elif word in _WRAPPERS:
            group.place = _Place.SHAPE
            if word in {b"shp", b"do"}:
                self._switches.add(b"shp")
                group.thing = _Thing()
            elif word == b"formfield":
                group.on_close = lambda: self._write_entry(group.thing)
        elif word in _MARGINS:
            switch = {b"f": b"titlepg", b"l": b"facingp"}.get(word[6:])
            if switch and switch not in self._switches:
                group.place = _Place.NOWHERE
            else:
                self._begin_story((writer.above if _MARGINS[word] == b"header" else writer.below).setdefault)
                group.in_margin = True
        else:
            return self._enter_part(word)
        return True

    def _enter_part(self, word: bytes) -> bool:
        group, writer = self._group, self._writer
        match word:
            case b"fonttbl" | b"colortbl":
                group.place = _Place.FONTS if word == b"fonttbl" else _Place.COLOURS
            case b"footnote" | b"shptxt" | b"dptxbxtext" if group.hiding:
                group.place = _Place.NOWHERE
            case b"footnote":
                self._begin_story(writer.below.setdefault)
            case b"shptxt" | b"dptxbxtext":
                self._begin_story(writer.anchor)
            case b"annotation":
                writer.pass_over("comments")
                group.place = _Place.NOWHERE
            case b"ud" | b"result":
                outer = (x.place for x in reversed(self._outer[-8:]) if x.place is not _Place.SHAPE)
                group.place = next(outer, _Place.PAGE)
            case b"listtext" | b"pntext":
                self._keep(lambda text: self._start_item(text, group))
            case b"field":
                group.thing = _Thing()
                group.on_close = lambda: self._end_field(group.thing)
            case b"fldinst":
                group.thing.numbers[word] = 0
                self._keep(lambda code: self._read_code(code, group.thing))
            case b"fldrslt":
                group.thing.numbers.pop(b"fldinst", None)
                group.place = _Place.NOWHERE if group.thing.is_written else group.place
            case b"ffl":
                self._keep(group.thing.choices.append)
            case b"pict":
                frame, group.thing = group.thing, _Thing({word: 0})
                group.place, group.kept = _Place.KEPT, []
                group.on_close = lambda: self._add_picture(group, frame)
            case _:
                return False
        return True

    def _keep(self, deliver: Callable[[str], object]) -> None:
        group = self._group
        group.place, group.kept = _Place.KEPT, []
        group.on_close = lambda: deliver("".join(x for x in group.kept if isinstance(x, str)))

    def _begin_story(self, deliver: Callable[[str], object]) -> None:
        outer, group = self._tables, self._group
        self._reach()
        self._tables = _Tables(self._writer)
        self._writer.begin_story()
        group.place, group.depth, group.is_listed, group.is_raised = _Place.PAGE, 0, False, False

        def end() -> None:
            self._tables.reach(0)
            self._tables = outer
            deliver(self._writer.end_story())

        group.on_close = end

    def _start_item(self, printed: str, own: _Group) -> None:
        if self._group.place is _Place.PAGE:
            self._tables.reach(own.depth or self._tables.in_row)
            self._writer.start_item(list_marker(printed), own.level)

    def _write_entry(self, form: _Thing) -> None:
        """What a form's box or drop-down list shows. A box of text has a result, as other fields do."""
        kind, chosen = form.numbers.get(b"fftype"), form.numbers.get(b"ffres", _UNSET_RESULT)
        chosen = form.numbers.get(b"ffdefres", 0) if chosen == _UNSET_RESULT else chosen
        if kind in {1, 2}:
            text = (
                (TICKED_BOX if chosen else EMPTY_BOX)
                if kind == 1
                else "".join(form.choices[chosen : chosen + 1])
            )
            form.choices = [text]
            if self._group.place is _Place.PAGE:
                self._write_field(text, form)

    def _read_code(self, code: str, form: _Thing) -> None:
        form.is_box = "FORMCHECKBOX" in code
        self._write_field(field_text(code), form)

    def _end_field(self, form: _Thing) -> None:
        """LibreOffice saves a box without its state, and it then opens empty."""
        if form.is_box and not form.is_written:
            self._write(EMPTY_BOX)
            self._writer.pass_over("ticks")

    def _write_field(self, text: str, form: _Thing) -> None:
        if form.numbers.get(b"fftype") in {1, 2}:
            text = "".join(form.choices[:1])
        if text and not form.is_written:
            form.is_written = True
            self._write(text)

    def _add_picture(self, group: _Group, frame: _Thing) -> None:
        def side(goal: bytes, scale: bytes, low: bytes, high: bytes) -> float:
            framed = frame.numbers.get(high, 0) - frame.numbers.get(low, 0)
            return (
                framed or group.thing.numbers.get(goal, 0) * group.thing.numbers.get(scale, 100) / 100
            ) / _TWIPS_A_POINT

        def load() -> bytes:
            try:
                return bytes.fromhex(b"".join(x for x in group.kept if isinstance(x, bytes)).decode())
            except ValueError:
                return b""

        if not group.hiding:
            self._reach()
            width = side(b"picwgoal", b"picscalex", b"shpleft", b"shpright")
            height = side(b"pichgoal", b"picscaley", b"shptop", b"shpbottom")
            add_picture(
                self._writer, load, Size(width, height) if min(width, height) > 0 else None, group.in_margin
            )
