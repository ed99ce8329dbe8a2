"""Words with their offsets, and one form for each however it was typed."""

import re
import unicodedata
from functools import lru_cache

_MARKS = "\u0300-\u036f"
WORD = re.compile(rf"[^\W_](?:[^\W_]|[{_MARKS}\u00ad])*")
"""Letters and digits, with the combining accents and soft hyphens among them."""

_ACCENTS = re.compile(f"[{_MARKS}\u00ad]")


def fold(text: str) -> str:
    """Lower case, with no accents or ligatures. The length can change, so take offsets first."""
    if text.isascii():
        return text.lower()
    # The Cyrillic short i is a letter of its own, which the stemmer needs.
    decomposed = unicodedata.normalize("NFKD", text).casefold().replace("и\u0306", "й")
    return _ACCENTS.sub("", decomposed).replace("œ", "oe").replace("æ", "ae")


_fold_word = lru_cache(maxsize=200_000)(fold)


def words(text: str) -> list[tuple[str, int, int]]:
    """Each folded word, with its start and end in the untouched text."""
    return [(_fold_word(match[0]), *match.span()) for match in WORD.finditer(text)]
