"""Finds a quotation in a text, whatever became of its case, accents, spaces and punctuation.

>>> Quotable("Dx: Type-2  DIABETES; admitted.").find("type 2 diabetes")
[Span(start=4, end=20)]
>>> Quotable("Dx: Type-2  DIABETES; admitted.").find("MI")
[]
"""

from functools import cache

from icd_model.languages.folding import fold
from icd_model.records.documents import Span

_MOST = 20


class Quotable:
    def __init__(self, text: str) -> None:
        pieces = list(map(_letters, text))
        self._text, self._letters = text, "".join(pieces)
        self._places = [at for at, own in enumerate(pieces) for _ in own]

    def find(self, quote: str) -> list[Span]:
        """Where it stands as whole words."""
        wanted, found, at = "".join(map(_letters, quote)), list[Span](), -1
        while wanted and len(found) < _MOST and (at := self._letters.find(wanted, at + 1)) >= 0:
            span = Span(self._places[at], self._places[at + len(wanted) - 1] + 1)
            while self._text[span.end : span.end + 1] and not fold(self._text[span.end]):
                span = Span(span.start, span.end + 1)
            if self._is_edge(span.start) and self._is_edge(span.end):
                found.append(span)
        return found

    def _is_edge(self, at: int) -> bool:
        """Scripts with no capitals may have no spaces either, so any place in them is one."""
        pair = self._text[max(at - 1, 0) : at + 1]
        return len(pair) < 2 or not (pair.isdigit() or all(x.lower() != x.upper() for x in pair))


@cache
def _letters(character: str) -> str:
    return "".join(filter(str.isalnum, fold(character)))
