"""What a code's title names, and what a report's words say, both as sets of stems."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache

from icd_model.codes.hierarchy import Hierarchy
from icd_model.languages.folders import folded_phrases
from icd_model.languages.folding import fold
from icd_model.languages.language import equivalent_pairs, load_language
from icd_model.languages.vocabulary import abbreviations_of, paraphrases_of
from icd_model.languages.wording import Marker, wording_of
from icd_model.text.context.cues import load_cues
from icd_model.text.descriptions import Descriptions
from icd_model.text.lexicon import WordStemmer

type Stems = frozenset[str]

NOTHING: Stems = frozenset()
SIDES = ("right", "left", "both")
_MOST_REMEMBERED = 200_000
_LONGEST_PARAPHRASED = 4


class Naming:
    """One code is more specific than another if it names all that the other does, and more."""

    def __init__(self, hierarchy: Hierarchy, language: str) -> None:
        own, words = load_language(language), wording_of(language)
        self.hierarchy, self.language, self.wording = hierarchy, language, words
        self._descriptions, self._stemmer = Descriptions(own), WordStemmer(own)
        self.sides = {x: side for side, listed in zip(SIDES, own.sides, strict=False) for x in listed.split()}
        """Each word for a side, with one of SIDES."""
        self.cased: dict[str, list[str]] = {}
        """The abbreviations that are also ordinary words, by their folded form."""
        for short in (x for x in abbreviations_of(language) if x != x.lower() and len(x) > 1):
            self.cased.setdefault(fold(short), []).append(short)
        causing = " ".join(folded_phrases(words.markers.get(Marker.CAUSED, "")))
        self.function_words = {*own.function_words.split(), *causing.split()}
        self.joiners = {*own.conjunctions.split(), *own.connectives.split()}
        self.asserting, self.planning, self.ordinary = (
            {*folded_phrases(x)} for x in (words.asserting, words.planning, words.ordinary)
        )
        self.conjunctions, cues = {*own.conjunctions.split()}, load_cues(language)
        self.negators = cues.negators if cues else ()
        self._equivalents, self._implied = own.equivalents, _any_of(words.implied)
        self._either = re.compile(
            rf"((?:\w+, )*\w+),? (?:{'|'.join(own.conjunctions.split()) or '(?!)'}) (\w+)"
        )
        self._complication = re.compile(rf" (?:{'|'.join(own.connectives.split()) or '(?!)'}) .*")
        self.stem = lru_cache(_MOST_REMEMBERED)(self._stem)
        self.meanings = lru_cache(_MOST_REMEMBERED)(self._meanings)
        self.named, self.side_of = cache(self._named), cache(self._side_of)
        self.plainness, self._title = cache(self._plainness), cache(self._find_title)

    def said(self, words: Sequence[str]) -> Stems:
        return NOTHING.union(*self.said_by_each(words))

    def said_by_each(self, words: Sequence[str]) -> list[Stems]:
        found = list(map(self.meanings, words))
        for places, meant in self.paraphrases(words):
            for at in places:
                found[at] = found[at].union(*map(self.meanings, meant.split()))
        return found

    def paraphrases(self, words: Sequence[str]) -> Iterator[tuple[range, str]]:
        """The places of each phrase that titles have other words for, and those words."""
        known, openings, at = *self._paraphrases, 0
        while at < len(words):
            for length in (
                range(min(_LONGEST_PARAPHRASED, len(words) - at), 0, -1) if words[at] in openings else ()
            ):
                if meant := known.get(" ".join(words[at : at + length])):
                    yield range(at, at + length), meant
                    at += length - 1
                    break
            at += 1

    def parts(self, word: str) -> list[Stems]:
        """What each word says that an abbreviation is short for."""
        written = abbreviations_of(self.language).get(word, "").split()
        return [self.suggested([self.stem(x)]) for x in written if x not in self.function_words]

    def suggested(self, stems: Iterable[str]) -> Stems:
        """They themselves, too."""
        return NOTHING.union(*(self._suggested.get(stem, (stem,)) for stem in stems))

    def alternatives(self, code: str) -> list[Stems]:
        """Either word of `ankle and foot` is enough, but not of `with hemorrhage and perforation`."""
        found = self._either.findall(self._complication.sub("", self._title(code)))
        return [frozenset(map(self.stem, [*first.split(", "), last])) for first, last in found]

    def refines(self, specific: str, general: str) -> bool:
        if specific[:3] != general[:3] or self.side_of(general) not in {None, self.side_of(specific)}:
            return False
        is_sided = self.side_of(general) != self.side_of(specific) and self.named(general) == self.named(
            specific
        )
        return is_sided or self.named(general) < self.named(specific) or specific[:-1].startswith(general)

    def is_other(self, code: str) -> bool:
        return self.plainness(code)[0] > 0

    def is_vaguer(self, first: str, second: str) -> bool:
        return self.plainness(first)[1] < self.plainness(second)[1]

    @cached_property
    def _paraphrases(self) -> tuple[dict[str, str], set[str]]:
        known = paraphrases_of(self.language)
        return known, {phrase.partition(" ")[0] for phrase in known}

    @cached_property
    def _suggested(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for word, meant in equivalent_pairs(self._equivalents):
            found[self.stem(word)] |= {self.stem(word), self.stem(meant)}
        return found

    def _stem(self, word: str) -> str:
        return self._stemmer([word])[1][0]

    def _meanings(self, word: str) -> Stems:
        """Its own stem, those that it is short for, and what they suggest. A side stands as one of SIDES."""
        written = {word.lower(), *abbreviations_of(self.language).get(word, word).split()}
        written -= self.function_words if len(word) > 1 else set()
        return self.suggested(self.sides.get(x) or self.stem(x) for x in written)

    def _plainness(self, code: str) -> tuple[int, int, str]:
        """Sorts `unspecified` first and `other` last."""
        folded, unspecified = fold(self.hierarchy.code_set.describe(code)), self._descriptions.unspecified
        other = self._descriptions.other.findall(unspecified.sub("", self._title(code)))
        return len(other), -len(unspecified.findall(folded)), code

    def _named(self, code: str) -> Stems:
        """Less its side."""
        words = self._descriptions.naming_words(self._title(code))
        return frozenset(self.stem(word) for word in words if word not in self.sides)

    def _side_of(self, code: str) -> str | None:
        found = {self.sides[x] for x in re.findall(r"\w{4,}", self._title(code)) if x in self.sides}
        return found.pop() if len(found) == 1 else None

    def _find_title(self, code: str) -> str:
        title = self.hierarchy.code_set.describe(self.hierarchy.without_encounter(code))
        return self._implied.sub(" ", fold(title))


def _any_of(listed: str) -> re.Pattern[str]:
    longest_first = sorted(folded_phrases(listed), key=len, reverse=True)
    return re.compile(rf"\b(?:{'|'.join(longest_first) or '(?!)'})\b")
