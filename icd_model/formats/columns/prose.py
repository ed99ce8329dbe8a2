"""Whether a cell reads like a part of a report."""

import re

_WORD = re.compile(r"(?<!\S)\W?[^\W\d_]{2}")
_FULL_STOP = re.compile(r"\w[)\]]?\.\W*$|[^\W\d_]{5}[.!?]\s+[^\W\d_]")
"""One at the end, or after a word that is too long to be `Dr.` or `Avda.`."""
_SENTENCE_WORDS = 4
_LONGER_THAN_A_TITLE = 30


def word_count(cell: str) -> int:
    """Codes, numbers and initials are not words. Only the start of a long cell is counted."""
    return len(_WORD.findall(cell, 0, 2000))


def is_sentence(cell: str) -> bool:
    """A name, an address, a heading and a code's description have no full stop, and are not this long."""
    if len(cell) < 20:
        return False
    words = word_count(cell)
    return words >= _LONGER_THAN_A_TITLE or (
        words >= _SENTENCE_WORDS and bool(_FULL_STOP.search(cell[:2000]))
    )


def holds_sentences(value: object, depth: int = 4) -> bool:
    """For a JSON value, which may be a list or an object of texts."""
    if isinstance(value, dict | list) and depth:
        return any(
            holds_sentences(x, depth - 1) for x in (value.values() if isinstance(value, dict) else value)
        )
    return isinstance(value, str) and is_sentence(value)
