"""What a code's description names, and what a report's words say, both as sets of stems."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

from icd_model.codes.hierarchy import Hierarchy
from icd_model.languages.folders import folded_phrases
from icd_model.languages.folding import fold
from icd_model.languages.language import equivalent_pairs, load_language
from icd_model.languages.vocabulary import abbreviations_of
from icd_model.languages.wording import Marker, wording_of
from icd_model.text.descriptions import Descriptions
from icd_model.text.lexicon import WordStemmer

type Stems = frozenset[str]

_MOST_REMEMBERED = 200_000


class Naming:
    """One code is more specific than another if it names all that the other does, and more."""

    def __init__(self, hierarchy: Hierarchy, language: str) -> None:
        own, words = load_language(language), wording_of(language)
        self.markers, self.trimesters = words.markers, folded_phrases(words.trimesters)
        self.hierarchy, self._descriptions, self._stemmer = hierarchy, Descriptions(own), WordStemmer(own)
        sides = [listed.split() for listed in own.sides]
        self.side_words = {word: side[0] for side in sides for word in side}
        self._function_words = {
            *own.function_words.split(),
            *" ".join(folded_phrases(words.markers.get(Marker.CAUSED, ""))).split(),
        }
        self._abbreviations = abbreviations_of(language)
        self.stem = lru_cache(_MOST_REMEMBERED)(self._stem)
        self.meanings = lru_cache(_MOST_REMEMBERED)(self._meanings)
        self.sides = [self.stem(side[0]) for side in sides if side]
        self._suggested: dict[str, set[str]] = defaultdict(set)
        for word, meant in equivalent_pairs(own.equivalents + words.broader):
            self._suggested[self.stem(word)].add(self.stem(meant))
        self._implied, self._regions = _any_of(words.implied), _any_of(words.regions)
        self._either = re.compile(rf"(\w+) (?:{'|'.join(own.conjunctions.split()) or '(?!)'}) (\w+)")
        self._complication = re.compile(rf" (?:{'|'.join(own.connectives.split()) or '(?!)'}) .*")
        self.named, self.alternatives = cache(self._named), cache(self._alternatives)
        self.plainness, self._wording = cache(self._plainness), cache(self._find_wording)
        self.regions = cache(self._find_regions)

    def said(self, words: Iterable[str]) -> Stems:
        return frozenset().union(*map(self.meanings, words))

    def suggested(self, stems: Stems) -> Stems:
        """They themselves, too."""
        return stems.union(*(self._suggested.get(stem, ()) for stem in stems))

    def written_out(self, word: str) -> list[str]:
        return self._abbreviations.get(word, word).split()

    def _find_regions(self, code: str) -> Stems:
        return frozenset(map(self.stem, " ".join(self._regions.findall(self._wording(code))).split()))

    def refines(self, specific: str, general: str) -> bool:
        return specific[:3] == general[:3] and (
            self.named(general) < self.named(specific)
            or (specific != general and specific.startswith(general))
        )

    def is_other(self, code: str) -> bool:
        return self.plainness(code)[0] > 0

    def is_vaguer(self, first: str, second: str) -> bool:
        return self.plainness(first)[1] < self.plainness(second)[1]

    def _stem(self, word: str) -> str:
        return self._stemmer([self.side_words.get(word, word)])[1][0]

    def _meanings(self, word: str) -> Stems:
        """Its own stem, those that it is short for, and what they suggest."""
        written = {word, *self.written_out(word)}
        return self.suggested(
            frozenset(map(self.stem, written - self._function_words if len(word) > 1 else written))
        )

    def _plainness(self, code: str) -> tuple[int, int, str]:
        """Sorts `unspecified` first and `other` last."""
        folded, unspecified = fold(self.hierarchy.code_set.describe(code)), self._descriptions.unspecified
        other = self._descriptions.other.findall(unspecified.sub("", self._wording(code)))
        return len(other), -len(unspecified.findall(folded)), code

    def _named(self, code: str) -> Stems:
        return frozenset(map(self.stem, self._descriptions.naming_words(self._wording(code))))

    def _alternatives(self, code: str) -> list[Stems]:
        """Either word of `ankle and foot` is enough, but not of `with hemorrhage and perforation`."""
        found = self._either.findall(self._complication.sub("", self._wording(code)))
        return [frozenset(map(self.stem, pair)) for pair in found]

    def _find_wording(self, code: str) -> str:
        description = self.hierarchy.code_set.describe(self.hierarchy.without_encounter(code))
        return self._implied.sub(" ", fold(description))


def _any_of(listed: str) -> re.Pattern[str]:
    longest_first = sorted(folded_phrases(listed), key=len, reverse=True)
    return re.compile(rf"\b(?:{'|'.join(longest_first) or '(?!)'})\b")
