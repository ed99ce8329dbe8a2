"""Finds the words for injuries, substances and mechanisms in a text, however they are misspelt.

>>> named(Vocabulary("en", ()).read("fentanly and xanax toxicity"), Kind.SUBSTANCE)
['fentanyl', 'alprazolam']
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum, auto
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from icd_model.languages.certificates import injury_words, substances_of
from icd_model.languages.folders import folded_phrases
from icd_model.languages.folding import fold, fold_phrase
from icd_model.languages.language import load_language
from icd_model.languages.wording import wording_of
from icd_model.records.documents import Span
from icd_model.rules.external.knowledge import knowledge
from icd_model.rules.guidelines.drugs import drug_classes

_TOKEN = re.compile(r"[^\W_][\w\u0300-\u036f]*|[,;:()/&+\n]|\.(?= |$)")
_SHORTEST_MISSPELT, _SHORTEST_WITH_TWO, _SHORTEST_PREFIXED = 5, 10, 7


class Kind(StrEnum):
    """Most are explained by the fields of `InjuryWords`."""

    FILLER = auto()
    POISONING = auto()
    USE = auto()
    DRUGS = auto()
    SEVERAL = auto()
    LATE = auto()
    NATURAL = auto()
    SUBSTANCE = auto()
    """With its standard name. It has a `CLASS` too."""
    CLASS = auto()
    INTENT = auto()
    NATURE = auto()
    SITE = auto()
    MECHANISM = auto()
    VEHICLE = auto()
    VICTIM = auto()
    TRAFFIC = auto()
    LINK = auto()
    """A function word, or a mark within a list."""
    STOP = auto()
    QUALIFIER = auto()
    """Any other word that names nothing."""


class Term(NamedTuple):
    span: Span
    means: Mapping[Kind, str]
    """Empty for a word that names something else, such as a disease."""

    def has(self, *kinds: Kind) -> bool:
        return any(kind in self.means for kind in kinds)


def named(terms: Iterable[Term], kind: Kind) -> list[str]:
    """A term may be of several mechanisms."""
    return [name for term in terms for name in term.means.get(kind, "").split()]


def listed_terms(language: str) -> Iterator[tuple[str, Kind, str]]:
    """Each folded phrase of a language's `injuries.toml`, with a kind and a name."""
    words = injury_words(language)
    for kind in (Kind.FILLER, Kind.POISONING, Kind.USE, Kind.DRUGS, Kind.SEVERAL, Kind.LATE, Kind.NATURAL):
        yield from ((phrase, kind, "") for phrase in folded_phrases(getattr(words, kind)))
    tables = {
        Kind.INTENT: words.intents, Kind.NATURE: words.natures, Kind.SITE: words.sites,
        Kind.MECHANISM: words.mechanisms, Kind.VEHICLE: words.vehicles, Kind.VICTIM: words.victims,
        Kind.TRAFFIC: words.traffic,
    }  # fmt: skip
    for kind, table in tables.items():
        yield from ((phrase, kind, name) for name, own in table.items() for phrase in folded_phrases(own))


def telling_phrases(language: str) -> set[str]:
    """Those that make a certificate with no manner of death worth reading."""
    kinds = {Kind.POISONING, Kind.NATURE, Kind.INTENT, Kind.VICTIM}
    return {
        phrase
        for phrase, kind, name in listed_terms(language)
        if kind in kinds
        or (kind is Kind.MECHANISM and knowledge().widest(name) == name)
        or name == "collision"
    }


class Vocabulary:
    def __init__(self, language: str, spelt_right: Iterable[str]) -> None:
        """No word of the texts that are `spelt_right` is taken for a misspelling."""
        words = injury_words(language)
        self._skipped = frozenset(folded_phrases(words.skipped))
        self._links = {*load_language(language).function_words.split(), *",:(/&+"}
        self._qualifier = re.compile("|".join([r"\d.*|.", *fold(wording_of(language).qualifiers).split()]))
        self._endings = [(x, own) for own, listed in words.endings.items() for x in folded_phrases(listed)]
        self._phrases = defaultdict[tuple[str, ...], dict[Kind, str]](dict)
        for name, (standard, own) in substances_of(language).items():
            if own.endswith("unspecified drugs"):
                self._phrases[self._key(name)] = {Kind.DRUGS: ""}
            elif drug_classes()[own].who:
                self._phrases[self._key(name)] = {Kind.SUBSTANCE: standard, Kind.CLASS: own}
        for phrase, kind, name in listed_terms(language):
            means = self._phrases[self._key(phrase)]
            means[kind] = f"{means[kind]} {name}" if kind is Kind.MECHANISM and kind in means else name
        self._phrases.update({self._key(x): {} for x in folded_phrases(words.lookalikes)})
        self._openings = {phrase[:n] for phrase in self._phrases for n in range(1, len(phrase) + 1)}
        self._words = {word for phrase in self._phrases for word in phrase}
        self._by_letter = defaultdict[str, list[str]](list)
        for word in sorted(x for x in self._words if len(x) > _SHORTEST_MISSPELT):
            self._by_letter[word[0]].append(word)
        self._right = self._words | self._links | set(fold_phrase(" ".join(spelt_right)).split())
        self._corrected = lru_cache(maxsize=20_000)(self._correct)
        self._unlisted = lru_cache(maxsize=20_000)(self._meaning)

    def read(self, text: str) -> list[Term]:
        """Every word and mark is in a term, but for those that the language skips."""
        found = [(x, y) for x in _TOKEN.finditer(text) for y in self._corrected(fold(x[0]))]
        words, terms, at = [word for _, word in found], [], 0
        while at < len(words):
            past = end = at + 1
            while end < len(words) and tuple(words[at : end + 1]) in self._openings:
                end += 1
                past = end if tuple(words[at:end]) in self._phrases else past
            means = self._phrases.get(tuple(words[at:past]))
            span = Span(found[at][0].start(), found[past - 1][0].end())
            terms.append(Term(span, self._unlisted(words[at]) if means is None else means))
            at = past
        return _without_natural(terms)

    def _key(self, phrase: str) -> tuple[str, ...]:
        return tuple(word for word in phrase.split() if word not in self._skipped)

    def _correct(self, word: str) -> tuple[str, ...]:
        """The listed word that was meant, or the two that were run together."""
        if word in self._skipped:
            return ()
        if word in self._right or len(word) < _SHORTEST_MISSPELT or self._qualifier.fullmatch(word):
            return (word,)
        most = 1 + (len(word) >= _SHORTEST_WITH_TWO)
        near = process.extractOne(
            word, self._by_letter.get(word[0], ()), scorer=OSA.distance, score_cutoff=most
        )
        if near and (near[1] == 1 or not self._meaning(word)):
            return (near[0],)
        halves = ((word[:n], word[n:]) for n in range(_SHORTEST_MISSPELT, len(word) - _SHORTEST_MISSPELT))
        return next(
            (x for x in halves if x[0] in self._words and Kind.POISONING in self._phrases.get(x[1:], ())),
            (word,),
        )

    def _meaning(self, word: str) -> Mapping[Kind, str]:
        """Of a word that is in no list. One that ends like a drug is of its class."""
        if word in self._links:
            return {Kind.LINK: word}
        if word in ";.)\n":
            return {Kind.STOP: word}
        if self._qualifier.fullmatch(word):
            return {Kind.QUALIFIER: ""}
        ends = (self._phrases.get((word[n:],), {}) for n in range(1, len(word) - _SHORTEST_PREFIXED + 1))
        classes = [x[Kind.CLASS] for x in ends if Kind.CLASS in x]
        classes += [own for ending, own in self._endings if word.endswith(ending)]
        return {Kind.SUBSTANCE: word, Kind.CLASS: classes[0]} if classes else {}


def _without_natural(terms: Sequence[Term]) -> list[Term]:
    """In "anoxic brain injury", no word is an injury's."""
    kept = list(terms)
    for at in (n for n, term in enumerate(terms) if Kind.NATURAL in term.means):
        for step in (-1, 1):
            other, has_noun = at + step, False
            while 0 <= other < len(terms) and terms[other].has(
                Kind.SITE, Kind.NATURE, Kind.MECHANISM, Kind.FILLER
            ):
                if has_noun and not terms[other].has(Kind.SITE):
                    break
                has_noun |= terms[other].has(Kind.NATURE, Kind.MECHANISM)
                kept[other], other = Term(terms[other].span, {Kind.NATURAL: ""}), other + step
            if has_noun:
                break
    return kept
