"""One form for a word, however it was typed."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f\u00ad]")
_WORD = re.compile(r"[^\W_]+")


def fold(text: str) -> str:
    """Lower case, with no accents or ligatures. The length can change, so take offsets first."""
    if text.isascii():
        return text.lower()
    # The Cyrillic short i is a letter of its own, which the stemmer needs.
    decomposed = unicodedata.normalize("NFKD", text).casefold().replace("и\u0306", "й")
    return _ACCENTS.sub("", decomposed).replace("œ", "oe").replace("æ", "ae")


def fold_phrase(phrase: str) -> str:
    """Folded, and with a space for any punctuation: the form in which short phrases are compared.

    >>> fold_phrase("Linfoma no-Hodgkin (células B)")
    'linfoma no hodgkin celulas b'
    """
    return " ".join(_WORD.findall(fold(phrase)))
