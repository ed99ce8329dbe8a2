"""Limits on input, far above real use, so that a wrong or hostile file is refused at once."""

from icd_model.errors import UserError
from icd_model.records.documents import Line

DOCUMENT_CHARACTERS = 2_000_000
ROW_CHARACTERS = 8 * DOCUMENT_CHARACTERS
"""Room for the longest document in a JSON line, where an accent takes six characters."""
LINE_NUMBERS = range(1000)
FILE_BYTES = 200 * 2**20
"""For what must be read whole: a DOCX, PDF, RTF or HTML file, or a FHIR Bundle."""
MARKUP_BYTES = 64 * 2**20
"""For the markup of one document once it is unpacked. Only HTML's pictures count."""
MARKUP_NODES = 1_000_000
"""The tags and attributes of one document. Each takes up to 300 bytes of memory."""
ITEMS = 5_000_000
"""What is read and not kept: RTF's control words, and the objects that a PDF draws."""
PICTURE_ITEMS, PICTURE_BYTES_AN_ITEM = 500, 100
"""What a picture or a PDF's page counts as."""
NESTING = 100
"""Of tables, text boxes and embedded documents."""
SCANNED_PAGES = 200
PICTURE_PIXELS = 50_000_000
PAGE_POINTS = 14_400
ARCHIVE_BYTES = 2 * 2**30
ARCHIVE_MEMBERS = 1_000_000
EXPANDED_BYTES = 8 * 2**30
EXPANSION_RATIO = 200
EXPANSION_ALLOWANCE = 32 * 2**20
"""Below this size any ratio is harmless."""


class Budget:
    """What one document has used, with all that is embedded in it."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._bytes = self._nodes = self._items = self._scans = 0

    def unpack(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MARKUP_BYTES:
            raise over(self._name, f"{MARKUP_BYTES >> 20} MiB of markup")

    def parse(self, nodes: int) -> None:
        self._nodes += nodes
        if self._nodes > MARKUP_NODES:
            raise over(self._name, f"{MARKUP_NODES:,} tags and attributes")

    def spend(self, items: int) -> None:
        self._items += items
        if self._items > ITEMS:
            raise over(self._name, f"{ITEMS:,} items of formatting")

    def scan(self) -> None:
        self._scans += 1
        if self._scans > SCANNED_PAGES:
            raise over(self._name, f"{SCANNED_PAGES} scanned pages")


def over(name: str, limit: str) -> UserError:
    return UserError(f"{name} is over the limit of {limit}. Split it.")


def too_deep(name: str) -> UserError:
    return UserError(f"{name} is nested too deeply. Save it again.")


def expansion_allowed(size: int) -> int:
    return min(EXPANDED_BYTES, max(EXPANSION_ALLOWANCE, size * EXPANSION_RATIO))


def too_large(name: str) -> UserError:
    return over(name, f"{FILE_BYTES >> 20} MiB")


def too_long(where: str) -> UserError:
    return UserError(
        f"{where}: the document is over the limit of {DOCUMENT_CHARACTERS:,} characters. Split it."
    )


def checked_text(text: str, where: str) -> str:
    if len(text) > DOCUMENT_CHARACTERS:
        raise too_long(where)
    return text


def checked_lines(lines: tuple[Line, ...], where: str) -> tuple[Line, ...]:
    """A certificate's lines count together."""
    numbers = {line.number for line in lines}
    if len(numbers) < len(lines):
        raise UserError(f"{where}: two of the certificate's lines have one number. Change one.")
    if not all(number in LINE_NUMBERS for number in numbers):
        raise UserError(f"{where}: a line's number is not from 0 to {LINE_NUMBERS[-1]}. Correct it.")
    if sum(len(line.text) + 1 for line in lines) > DOCUMENT_CHARACTERS + 1:
        raise too_long(where)
    return lines
