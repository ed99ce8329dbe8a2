"""Words with their offsets, and one form for each however it was typed."""

import re
import unicodedata
from functools import lru_cache

_MARKS = "\u0300-\u036f"
WORD = re.compile(rf"[^\W_](?:[^\W_]|[{_MARKS}\u00ad])*")
"""Letters and digits, with the combining accents and soft hyphens among them."""

_UNACCENTED = re.compile(f"[{_MARKS}\u00ad]")
_LIGATURES = str.maketrans({"œ": "oe", "æ": "ae"})


def fold(text: str) -> str:
    """Lower case, with no accents or ligatures. The length can change, so take offsets first."""
    if text.isascii():
        return text.lower()
    plain = _UNACCENTED.sub("", unicodedata.normalize("NFKD", text))
    return plain.casefold().translate(_LIGATURES)


_fold_word = lru_cache(maxsize=200_000)(fold)


def words(text: str) -> list[tuple[str, int, int]]:
    """Each folded word, with its start and end in the untouched text."""
    return [(_fold_word(match[0]), *match.span()) for match in WORD.finditer(text)]
