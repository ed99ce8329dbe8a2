"""Builds a complete code along its axes: site, side, stage and severity, then the encounter."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from icd_model.codes.hierarchy import Hierarchy
from icd_model.codes.spelling import System
from icd_model.documents import Span
from icd_model.models.evidence.terminology.descriptions import Descriptions
from icd_model.results import RankedCode
from icd_model.rules.guidelines.case import Case
from icd_model.rules.guidelines.tables import Words, pairs, phrases
from icd_model.text.folding import fold
from icd_model.text.language import load_language
from icd_model.text.lexicon import WordStemmer
from icd_model.text.tokeniser import CLAUSE, SENTENCE

type _Stems = frozenset[str]

_WITH_SEVENTH = len("S72.001A")
_NEAR, _FAR = 5, 25


class Axes:
    """A code is its description's stems. One is more specific than another if it has all of them and more."""

    def __init__(self, hierarchy: Hierarchy, language: str, words: Words) -> None:
        self._hierarchy, self._words = hierarchy, words
        self._descriptions, stemmer = (
            Descriptions(load_language(language)),
            WordStemmer(load_language(language)),
        )
        sides = [phrases(listed) for listed in (words.right, words.left, words.bilateral)]
        usual = {word: own[0] for own in sides for word in own}

        @lru_cache(maxsize=200_000)
        def stem(word: str) -> str:
            return stemmer([usual.get(word, word)])[1][0]

        self._stem = stem
        self._sides = [self._stem(own[0]) for own in sides if own]
        self._implied = re.compile(rf"\b(?:{'|'.join(phrases(words.implied)) or '(?!)'})\b")
        self.named = cache(self._named)
        self._choices = cache(self._find_choices)

    def specify(self, case: Case, words: Words) -> None:
        """Takes the most specific code that the words around the mentions, or other mentions, support."""
        for code in case.assigned():
            if code.reason or not (choices := self._choices(code.code)):
                continue
            own = self.named(code.code)
            spans = [mention.span for mention in case.mentions(code)]
            said = [own | self._stems(case.around(x, SENTENCE, _NEAR)).difference(self._sides) for x in spans]
            said += [own, *(self.named(x.code) for x in case.passed_over if self.refines(x.code, code.code))]
            sides = self._sides_of(case, own, spans)
            found = [self._best(choices, [stems | side for stems in said]) for side in sides]
            if (
                self._sides
                and self._sides[2] in sides[0]
                and not (found[0] and sides[0] <= self.named(found[0]))
            ):
                found = [self._best(choices, [stems | {side} for stems in said]) for side in self._sides[:2]]
            for wanted in filter(None, found):
                if new := case.exchange(code, wanted, f"more specific than {code.code}"):
                    case.found.append(new)

    def complete(self, case: Case, words: Words) -> None:
        """Where the text is silent, a code is unspecified, and its encounter the initial one."""
        for code in case.assigned():
            wanted = code.code
            if len(wanted) == _WITH_SEVENTH and self._has_encounters(wanted[:-1]):
                wanted = wanted[:-1]
            if wanted in self._hierarchy.children and not self._has_encounters(wanted):
                said = self._stems(x for y in case.mentions(code) for x in case.around(y.span, CLAUSE, _NEAR))
                known = self.named(wanted) | said
                wanted = min(
                    self._ends(wanted), key=lambda x: (len(self.named(x) - known), *self._plainness(x))
                )
            if self._has_encounters(wanted):
                wanted += self._encounter(case, code, wanted)
            if wanted != code.code:
                case.exchange(code, wanted, code.reason or f"completes {code.code}", "completed as")

    def refines(self, specific: str, general: str) -> bool:
        return specific[:3] == general[:3] and (
            self.named(general) < self.named(specific)
            or (specific != general and specific.startswith(general))
        )

    def is_vaguer(self, first: str, second: str) -> bool:
        return self._plainness(first)[1] < self._plainness(second)[1]

    def _best(self, choices: Iterable[str], said: list[_Stems]) -> str | None:
        supported = [x for x in choices if any(self.named(x) <= stems for stems in said)]
        return min(supported, key=lambda x: (-len(self.named(x)), *self._plainness(x)), default=None)

    def _sides_of(self, case: Case, own: _Stems, spans: list[Span]) -> list[_Stems]:
        """The side nearest to the best mention, or else the only one that the report gives its site."""
        for pause, reach in ((CLAUSE, 1), (CLAUSE, _NEAR), (SENTENCE, 2)) if spans else ():
            said = own | self._stems(case.around(spans[0], pause, reach))
            if given := [frozenset([side]) for side in self._sides if side in said]:
                return given
        stems = list(map(self._stem, case.words[0]))
        beside = {
            stem
            for at, stem in enumerate(stems)
            if stem in self._sides and not own.isdisjoint(stems[max(at - 1, 0) : at + 2])
        }
        return [frozenset(beside if len(beside) == 1 else ())]

    def _encounter(self, case: Case, code: RankedCode, stem: str) -> str:
        around = (" ".join(case.around(x.span, SENTENCE, _FAR)) for x in case.mentions(code))
        text = f" {' | '.join(around)} "
        called = [
            x for x, listed in pairs(self._words.seventh) if any(f" {p} " in text for p in phrases(listed))
        ]
        return next(x for x in (*called, "A") if stem + x in self._hierarchy.code_set)

    def _find_choices(self, code: str) -> list[str]:
        group = code[: 4 if self._hierarchy.code_set.system is System.PCS else 3]
        own = self.named(code)
        return [
            x
            for x in self._ends(group)
            if own < self.named(x) and self._plainness(x)[0] <= self._plainness(code)[0]
        ]

    def _ends(self, code: str) -> list[str]:
        """The complete codes below one, but for their encounter."""
        below = [] if self._has_encounters(code) else self._hierarchy.children.get(code, [])
        return [end for child in below for end in self._ends(child)] or [code]

    def _has_encounters(self, code: str) -> bool:
        return len(code) == _WITH_SEVENTH - 1 and f"{code}D" in self._hierarchy.code_set and "." in code

    def _plainness(self, code: str) -> tuple[int, int, str]:
        folded = fold(self._hierarchy.code_set.describe(code))
        other = len(self._descriptions.other.findall(self._descriptions.unspecified.sub("", folded)))
        return other, -len(self._descriptions.unspecified.findall(folded)), code

    def _named(self, code: str) -> _Stems:
        if len(code) == _WITH_SEVENTH and self._has_encounters(code[:-1]):
            code = code[:-1]
        description = self._implied.sub(" ", fold(self._hierarchy.code_set.describe(code)))
        return self._stems(self._descriptions.naming_words(description))

    def _stems(self, words: Iterable[str]) -> _Stems:
        return frozenset(map(self._stem, words))
