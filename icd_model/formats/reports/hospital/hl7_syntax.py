r"""HL7 v2's pipes and carets: from a file to messages, and from a field to its text.

>>> header, result = parse([r"MSH|^~\&|RIS", r"OBX|1|FT|||No fracture.\.br\T2^weighted \T\ STIR"])
>>> header.get(3), result.text(5)
('RIS', 'No fracture.\nT2^weighted & STIR')
"""

import codecs
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from icd_model.errors import Option, UserError
from icd_model.formats import limits
from icd_model.formats.io.decoding import decode
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError, storable

MOST_SEGMENTS = 100_000
_MOST_FIELDS, _MOST_PIECES = 60, 20
_HEADER = re.compile(r"MSH([^\w\s])([^\w\s]{2,5}?)\1")
_AROUND_MESSAGES = re.compile(r"(?:FHS|BHS|BTS|FTS)(?:[^\w\s]|$)")
_SEGMENT = re.compile(r"[A-Z][A-Z0-9]{2}")
_FRAMES = "\x0b\x1c\x1a\r\n"
"""What MLLP puts around a message, and DOS after a file."""
_MARKS = ("\xef\xbb\xbf", "\ufeff")
_CHARSETS = {
    "8859/1": "cp1252", "UNICODE UTF-8": "utf-8", "GB 18030-2000": "gb18030", "KS X 1001": "euc-kr",
    "BIG-5": "big5", **{f"8859/{x}": f"iso8859-{x}" for x in (*range(2, 10), 15)},
}  # fmt: skip
_COMMANDS = re.compile(r"[HN]|\.(?:fi|nf|(?:in|ti) ?[+-]?\d*)|[CMZ][0-9A-F]+")
"""Those that change only how the text looks."""


class Marks(NamedTuple):
    """A message's own separators. One that it does not declare is a character that no text has."""

    field: str
    component: str
    repeat: str
    escape: str
    subcomponent: str


class Segment:
    def __init__(self, line: str, marks: Marks, charset: str = "utf-8") -> None:
        self.name, self.marks, self._charset = line[:3], marks, charset
        self._fields = line.split(marks.field, _MOST_FIELDS)
        if self.name == "MSH":
            self._fields.insert(1, marks.field)

    def raw(self, field: int) -> str:
        written = self._fields[field] if field < len(self._fields) else ""
        return "" if written == '""' else written

    def get(self, field: int, component: int = 1) -> str:
        """Of the field's first repeat, and less any subcomponents."""
        return next(iter(self.each(field, component)), "")

    def each(self, field: int, component: int = 1) -> list[str]:
        found = []
        for repeat in self.raw(field).split(self.marks.repeat, _MOST_PIECES)[:_MOST_PIECES]:
            piece = "".join(repeat.split(self.marks.component, component)[component - 1 : component])
            piece = piece.partition(self.marks.subcomponent)[0].strip()
            found.append("" if piece == '""' else self.unescaped(piece[:1000]))
        return found

    def text(self, field: int) -> str:
        """A repeat is a line. Senders leave carets and ampersands bare, so those stay."""
        return self.unescaped(self.raw(field).replace(self.marks.repeat, "\n"))

    def unescaped(self, written: str) -> str:
        """A backslash that starts no known sequence stays, so that no word is lost."""
        escape = re.escape(self.marks.escape)
        if self.marks.escape not in written:
            return written
        if written.count(self.marks.escape) > 2 * limits.DOCUMENT_CHARACTERS:
            raise limits.too_long("OBX-5")
        known = rf"[FSRET]|\.(?:br|ce|s[pk] ?\+?\d*)|X(?:[0-9A-Fa-f]{{2}})++|{_COMMANDS.pattern}"
        return re.sub(f"{escape}({known}){escape}", self._meaning, written)

    def _meaning(self, sequence: re.Match[str]) -> str:
        name = sequence[1]
        if name in "FSRET":
            return self.marks["FSRET".index(name)]
        if name.startswith("X"):
            content = bytes.fromhex(name[1:])
            try:
                text = content.decode(self._charset)
            except UnicodeDecodeError:
                text = content.decode("cp1252", "replace")
            return text.replace("\0", "")
        return " " if name.startswith(".sk") else "" if _COMMANDS.fullmatch(name) else "\n"


def parse(lines: Sequence[str], charset: str = "utf-8") -> list[Segment]:
    """A line that is no segment goes on from the one before, as a sender's bare line feed leaves it."""
    header = _HEADER.match(lines[0])
    assert header
    marks, segments = Marks(header[1], *header[2].ljust(4, "\0")[:4]), list[list[str]]()
    for line in lines:
        if line.startswith(f"ADD{marks.field}"):
            segments[-1].append(line[4:])
        elif _SEGMENT.match(line) and line[3:4] == marks.field:
            segments.append([line])
        else:
            segments[-1].append(f"\n{line}")
    return [Segment("".join(x).rstrip("\n"), marks, charset) for x in segments]


class Message(NamedTuple):
    """As it stands in the file. Unless that is UTF-16, a character of a line is a byte."""

    where: str
    lines: list[str]
    is_decoded: bool

    def header(self) -> Segment:
        return parse(self.lines[:1])[0]

    def segments(self, options: ReadOptions) -> list[Segment]:
        if self.is_decoded:
            return parse(self.lines)
        content = "\n".join(self.lines).encode("latin-1")
        charset = options.encoding or _declared(self.header().get(18), content)
        text = decode(content, "the message", replace(options, encoding=charset))
        return parse(text.split("\n"), charset or "utf-8")


def _declared(name: str, content: bytes) -> str | None:
    """Engines recode a message and leave MSH-18 as it was, so it counts only for what is not UTF-8."""
    if content.decode("utf-8", "replace").count("\ufffd") == content.count("\ufffd".encode()):
        return "utf-8"
    if name.upper() in {"", "ASCII", "UNICODE"}:
        return None
    try:
        return _CHARSETS.get(name.upper()) or codecs.lookup(name).name
    except (LookupError, ValueError):
        raise BadRowError("the character set in MSH-18 is unknown. Give ", Option("encoding"), ".") from None


def messages_in(path: Path) -> Iterator[Message]:
    """One at a time, whatever ends the lines."""
    name, number, lines, size = storable(path.name), 0, list[str](), 0
    with path.open("rb") as start:
        is_wide = start.read(2) in {codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE}
    with path.open(encoding="utf-16" if is_wide else "latin-1", errors="icdflow-nul") as file:
        for written in iter(partial(file.readline, limits.MARKUP_BYTES + 1), ""):
            line = written.strip(_FRAMES).removesuffix("<CR>").removeprefix(_MARKS[0]).removeprefix(_MARKS[1])
            if _HEADER.match(opening := line.lstrip(" \t")):
                if lines:
                    yield Message(f"{name}, message {number}", lines, is_wide)
                number, lines, size, line = number + 1, [], 0, opening
            elif _AROUND_MESSAGES.match(line) or not (lines or line.strip()):
                continue
            elif not lines:
                raise UserError(f"{name} does not start with an MSH segment, as HL7 v2 does. Check the file.")
            lines.append(line)
            if (size := size + len(written)) > limits.MARKUP_BYTES or len(lines) > MOST_SEGMENTS:
                raise UserError(
                    f"{name}, message {number} is over the limit of {limits.MARKUP_BYTES >> 20} MiB, "
                    f"or of {MOST_SEGMENTS:,} segments. Split it."
                )
            if is_wide and "\0" in line:
                raise UserError(f"{name}, message {number} is not UTF-16 text throughout. Export it again.")
    if lines:
        yield Message(f"{name}, message {number}", lines, is_wide)
