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
"""For the markup of one document once it is unpacked, less its pictures."""
ARCHIVE_BYTES = 2 * 2**30
ARCHIVE_MEMBERS = 1_000_000
EXPANDED_BYTES = 8 * 2**30
EXPANSION_RATIO = 200
EXPANSION_ALLOWANCE = 32 * 2**20
"""Below this size any ratio is harmless."""


def expansion_allowed(size: int) -> int:
    return min(EXPANDED_BYTES, max(EXPANSION_ALLOWANCE, size * EXPANSION_RATIO))


def too_large(name: str) -> UserError:
    return UserError(f"{name} is over the limit of {FILE_BYTES >> 20} MiB. Split it.")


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
