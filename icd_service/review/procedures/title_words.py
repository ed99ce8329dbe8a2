"""Finds which words of a procedure's title stand for which axis, in any language.

A table has only titles. The words for a character are those that the other codes with that character share.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from icd_model.languages.language import load_language
from icd_service.review.procedures.sections import section_of

OPERATION, PART, APPROACH, DEVICE, QUALIFIER = range(2, 7)

_COMPARED, _AGREEMENT = 40, 0.85
_FULL_TABLE = 1000
"""From this many codes, titles are taken to be regular, so that one alone can tell a value's words."""
_WORD = re.compile(r"(?:[^\s,]|,(?=\S))+")

type _Group = tuple[str, int, str]
"""The codes that begin alike, and have one character on one axis."""


def _compared(code: str) -> dict[int, tuple[str, ...]]:
    """The axes in the order in which they take their words, and how the codes to compare with begin."""
    section, system, table = code[:1], code[:2], code[:3]
    # An approach is the same in every section, and the surgical one has the most varied titles.
    middle = (
        {APPROACH: ("0",), PART: (system, table)}
        if section_of(code).approaches
        else {PART: (system, table), APPROACH: (section, table)}
    )
    return {OPERATION: (section, system), **middle, DEVICE: (table,), QUALIFIER: (table,)}


class TitleWords:
    def __init__(self, titles: Mapping[str, str], language: str) -> None:
        """`titles` are those of the complete codes."""
        self._titles, self._joining = titles, {"using", "-", *load_language(language).function_words.split()}
        self._by_start: dict[str, list[str]] = defaultdict(list)
        for code in titles:
            for length in (1, 2, 3):
                self._by_start[code[:length]].append(code)
        self._fellows = lru_cache(maxsize=4096)(self._find_fellows)
        self._groups = lru_cache(maxsize=256)(self._find_groups)

    def of(self, code: str) -> dict[int, str]:
        """By the axis's place. An axis that the title does not name is left out."""
        title = self._titles[code]
        words = list(_WORD.finditer(title))
        free: list[str | None] = [word[0].lower() for word in words]
        found: dict[int, str] = {}
        for place, starts in _compared(code).items():
            if code[place] == "Z":
                continue
            is_regular = OPERATION in found or len(self._titles) >= _FULL_TABLE
            groups = (self._fellows((start, place, code[place])) for start in starts)
            # An operation of one word begins the title. What else its codes share is another axis's.
            is_first = place == OPERATION and " " not in section_of(code).operations.get(code[place], " ")
            among = free[:1] if is_first else free
            runs = (self._shared_run(among, x) for x in groups if len(x) > (0 if is_regular else 1))
            if run := next(filter(None, runs), None):
                written = title[words[run[0]].start() : words[run[-1]].end()]
                found[place] = written[0].upper() + written[1:]
                free[run.start : run.stop] = [None] * len(run)
        return found

    def _shared_run(self, free: Sequence[str | None], fellows: Sequence[str]) -> range:
        """The longest run of words that nearly all the fellows have, less the joining words at its ends."""
        best = range(0)
        for start, first in enumerate(free):
            if first is None or first in self._joining:
                continue
            run = " "
            for end, word in enumerate(free[start:], start + 1):
                run += f"{word} "
                if word is None or sum(run in x for x in fellows) < _AGREEMENT * len(fellows):
                    break
                if word not in self._joining and end - start > len(best):
                    best = range(start, end)
        return best

    def _find_groups(self, start: str, place: int) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for code in self._by_start[start]:
            groups[code[place]].append(code)
        return groups

    def _find_fellows(self, group: _Group) -> list[str]:
        """Some titles from all over the group."""
        start, place, character = group
        codes = self._groups(start, place)[character]
        count = min(len(codes), _COMPARED)
        titles = (self._titles[codes[n * len(codes) // count]] for n in range(count))
        return [f" {' '.join(_WORD.findall(title.lower()))} " for title in titles]
