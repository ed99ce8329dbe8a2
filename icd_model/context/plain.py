"""Text as lower-case ASCII bytes, which regular expressions scan several times faster."""

import re
from collections.abc import Sequence
from functools import lru_cache

from icd_model.text.folding import fold

_ALIKE = {
    **dict.fromkeys("–—−•·▪●○◦►*‐‑", "-"),
    **dict.fromkeys("\r\v\f\x85\u2028\u2029", "\n"),
    **dict.fromkeys("!…|+>=", "."),
    **{"[": "(", "]": ")", "\t": " "},
}
_KEPT = frozenset("\n.,;:?()/-")
_SOFT_HYPHEN = "\xad"
_UNUSUAL = re.compile("[^\x00-\xac\xae-\xff]")


@lru_cache(maxsize=4096)
def _spelling(character: str) -> str:
    """Letters and digits folded, punctuation by its kind, the rest as a space; an accent alone as nothing."""
    folded = _ALIKE.get(character) or fold(character)
    if folded.isascii() and (folded.isalnum() or folded in _KEPT or not folded):
        return folded
    return "x" if character.isalnum() else " "


_LATIN = "".join((_spelling(chr(code)) or " ")[0] for code in range(256)).encode()


def plain(text: str) -> tuple[bytes, Sequence[int]]:
    """The bytes between two line feeds, and the text's offset for each of them."""
    text = f"\n{text}\n".replace("\r\n", " \n")
    latin = text.encode("latin-1", "ignore")
    if len(latin) < len(text) or _SOFT_HYPHEN in text:
        latin = _UNUSUAL.sub(_one_for_one, text).encode("latin-1")
    if len(latin) == len(text):
        return latin.translate(_LATIN), range(-1, len(text))
    spellings = list(map(_spelling, text))
    offsets = [at for at, spelling in enumerate(spellings, -1) for _ in spelling]
    return "".join(spellings).encode(), [*offsets, len(text) - 1]


@lru_cache(maxsize=20_000)
def plain_words(text: str) -> bytes:
    return b" ".join(re.findall(rb"[a-z0-9]+", plain(text)[0]))


def _one_for_one(match: re.Match[str]) -> str:
    spelling = _spelling(match[0])
    return spelling if len(spelling) == 1 else ""
