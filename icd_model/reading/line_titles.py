"""A line that is a title of the table, or is one slip of the keys from it, has that title's code."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from icd_model.codes.code_set import CodeSet
from icd_model.codes.mortality import completed
from icd_model.languages.folding import fold_phrase
from icd_model.records.documents import Span
from icd_model.records.results import RankedCode

A_TITLE = "the line is its title in the table"
_SCORE = 0.9
"""The least. It is a guess, since nothing has measured it on the office's own certificates."""
_SIGN = re.compile(r"\?|\(-\)")
"""A doubt or a denial that has no word."""
_SHORTEST = 8
"""A shorter line is too easily one letter from another name."""
_LONG = 40
"""From this length, a line that is one letter from a title is that title even if the slip made a word."""
_MARK = 3
"""A word of no more letters may be what tells titles apart, as in "hepatitis B" or "stage III"."""


class Titles:
    def __init__(self, code_set: CodeSet) -> None:
        self._code_set = code_set
        self._codes = defaultdict[str, list[str]](list)
        titles = {code: title for code, x in code_set.descriptions.items() if (title := fold_phrase(x))}
        for code, title in titles.items():
            self._codes[_joined(title)].append(code)
        self._words = {word for title in titles.values() for word in title.split()}
        self._by_end = defaultdict[tuple[int, str], list[str]](list)
        for title in dict.fromkeys(titles.values()):
            for end in _ends(title):
                self._by_end[end].append(title)
        self._near = lru_cache(maxsize=50_000)(self._find_near)

    def assign(self, text: str, codes: list[RankedCode]) -> bool:
        """Whether the line is a title, whose code is then its first and only one."""
        if _SIGN.search(text):
            return False
        line = fold_phrase(text)
        if not (titled := self._codes.get(_joined(line))):
            titled = self._near(line)
            if not titled or any(fold_phrase(x.term or "") == line for x in codes):
                return False
        code = self._best(titled, codes)
        score = max([_SCORE, *(x.score for x in codes if x.code == code)])
        codes[:] = [x for x in codes if x.code != code]
        for other in codes:
            if other.assigned:
                other.assigned, other.reason = False, f"part of {code}"
        title, whole = self._code_set.describe(code), Span(len(text) - len(text.lstrip()), len(text.rstrip()))
        codes.insert(0, RankedCode(code, title, score, True, evidence=(whole,), term=title, reason=A_TITLE))
        return True

    def _best(self, titled: Sequence[str], codes: Sequence[RankedCode]) -> str:
        """Of codes with one title, the fullest that the model likes best. It may also pick a subdivision."""
        fullest = [x for x in titled if not any(y != x and y.startswith(x) for y in titled)]
        scores = {x.code: x.score for x in codes}
        code = max(fullest, key=lambda x: scores.get(x, 0))
        below = (x.code for x in codes if x.assigned and x.code.startswith(code))
        return completed(next(below, code), self._code_set)

    def _find_near(self, line: str) -> list[str]:
        if len(line) < _SHORTEST:
            return []
        if len(line) < _LONG and self._words.issuperset(line.split()):
            return []
        alike = dict.fromkeys(title for end in _ends(line) for title in self._by_end.get(end, ()))
        near = process.extract(line, list(alike), scorer=OSA.distance, score_cutoff=1, limit=None)
        return [code for title, _, _ in near if _is_slip(line, title) for code in self._codes[_joined(title)]]


def _joined(phrase: str) -> str:
    """So that "posttraumatic" is "post-traumatic"."""
    return phrase.replace(" ", "")


def _ends(phrase: str) -> tuple[tuple[int, str], ...]:
    """One slip within a word leaves the number of words, and the first letters or the last."""
    spaces = phrase.count(" ")
    return (spaces, f"{phrase[:3]}-"), (spaces, f"-{phrase[-3:]}")


def _is_slip(line: str, title: str) -> bool:
    """Another number, letter or numeral is none, and nor is the "a" of "atypical"."""
    written, meant = next((x, y) for x, y in zip(line.split(), title.split(), strict=True) if x != y)
    shorter, longer = sorted((written, meant), key=len)
    is_mark = len(shorter) < 2 or (len(longer) <= _MARK and len(line) < _LONG)
    is_numbered = not (written + meant).isalpha() or not (written + meant).strip("ivx")
    is_opposite = longer == f"a{shorter}" and shorter[0] != "a"
    return not (is_mark or is_numbered or is_opposite)
