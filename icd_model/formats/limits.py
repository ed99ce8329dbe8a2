"""Limits on input, far above real use, so that a wrong or hostile file is refused at once."""

from icd_model.errors import UserError

DOCUMENT_CHARACTERS = 2_000_000
ROW_CHARACTERS = 8 * DOCUMENT_CHARACTERS
"""Room for the longest document in a JSON line, where an accent takes six characters."""
ARCHIVE_BYTES = 2 * 2**30
ARCHIVE_MEMBERS = 1_000_000
EXPANDED_BYTES = 8 * 2**30
EXPANSION_RATIO = 200
EXPANSION_ALLOWANCE = 32 * 2**20
"""Below this size any ratio is harmless."""


def too_long(where: str) -> UserError:
    return UserError(
        f"{where}: the document is over the limit of {DOCUMENT_CHARACTERS:,} characters. Split it."
    )


def checked_text(text: str, where: str) -> str:
    if len(text) > DOCUMENT_CHARACTERS:
        raise too_long(where)
    return text
