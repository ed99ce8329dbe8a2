"""Turns a report's words into terms: verbs, anatomy, sides and plain words.

>>> lexicon = Lexicon("en", {"left": "left"}, {"of"})
>>> [(x.key, x.verb) for x in lexicon.terms(lexicon.keys("resection of left renal cysts".split()))]
[('<remove>', 'remove'), ('<left>', ''), ('<T0>', ''), ('cyst', '')]
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from icd_model.languages.folders import folded_phrases
from icd_model.languages.operations import Anatomy, anatomy_of, operation_words_of

_MOST_REMEMBERED = 100_000


class Term(NamedTuple):
    key: str
    """Synonyms have the same."""
    verb: str = ""
    anatomy: tuple[Anatomy, ...] = ()
    side: str = ""
    first: int = 0
    """With `past`, its place among the report's words."""
    past: int = 0


def anatomy_in(terms: Iterable[Term]) -> list[Anatomy]:
    return [row for term in terms for row in term.anatomy]


class _Phrases[T]:
    def __init__(self, phrases: Iterable[tuple[list[str], T]]) -> None:
        self._by_opening: dict[str, list[tuple[list[str], T]]] = defaultdict(list)
        for keys, meaning in sorted(phrases, key=lambda x: -len(x[0])):
            self._by_opening[keys[0]].append((keys, meaning))

    def at(self, keys: list[str], first: int, stop: int) -> Iterator[tuple[int, T]]:
        """The end and the meaning of each that starts there, the longest first."""
        for own, meaning in self._by_opening.get(keys[first], ()):
            if (past := first + len(own)) <= stop and keys[first:past] == own:
                yield past, meaning

    def opens(self, key: str) -> bool:
        return key in self._by_opening


class Lexicon:
    def __init__(self, language: str, sides: Mapping[str, str], function_words: Collection[str]) -> None:
        words, anatomy = operation_words_of(language), anatomy_of(language)
        inflection = re.compile(words.inflection)
        self.key = lru_cache(_MOST_REMEMBERED)(lambda word: inflection.sub("", word))
        self._skipped = set(self.keys([x for x in function_words if x.isalpha()])) - set("cdt")
        terms = [(x, Term(f"<{verb}>", verb)) for verb, own in words.verbs.items() for x in self._listed(own)]
        terms += self._sites(anatomy)
        said = [
            *sides.items(),
            *((x, y) for y in ("right", "left") for x in folded_phrases(words.words.get(y, ""))),
        ]
        terms += [([self.key(x)], Term(f"<{side}>", side=side)) for x, side in said if len(x) > 1]
        self._terms = _Phrases(terms)
        self._groups = _Phrases((x, group) for group, own in words.words.items() for x in self._listed(own))
        self._forms = {form: row for row in reversed(anatomy) for form in (row.forms or "").split()}
        self._endings = sorted(((self.key(x), y) for y, x in words.endings.items()), key=lambda x: -len(x[0]))
        self._word = lru_cache(_MOST_REMEMBERED)(self._compound)

    def keys(self, words: Sequence[str]) -> list[str]:
        return list(map(self.key, words))

    def terms(self, keys: list[str], places: range | None = None) -> list[Term]:
        """The longest phrase is taken at each word. Function words are left out."""
        at, stop = (places.start, places.stop) if places is not None else (0, len(keys))
        found = []
        while at < stop:
            past, term = next(self._terms.at(keys, at, stop), None) or (at + 1, self._word(keys[at]))
            if term.key not in self._skipped:
                found.append(Term(term.key, term.verb, term.anatomy, term.side, at, past))
            at = past
        return found

    def groups(self, keys: list[str]) -> Iterator[tuple[str, range]]:
        """Every phrase of every group, with its places."""
        for at, key in enumerate(keys):
            if self._groups.opens(key):
                for past, group in self._groups.at(keys, at, len(keys)):
                    yield group, range(at, past)

    def _sites(self, anatomy: Iterable[Anatomy]) -> Iterator[tuple[list[str], Term]]:
        """A phrase that stands in several rows, as `bimalleolar` does, names them all."""
        rows = defaultdict[tuple[str, ...], dict[Anatomy, None]](dict)
        for row in anatomy:
            for keys in self._listed(row.name):
                rows[tuple(keys)][row] = None
        for phrase, (first, *others) in rows.items():
            # The words that only show a tissue, as `fracture` does, are no synonyms.
            key = " ".join(phrase) if first.kind == "tissue" or others else f"<{first.parts}>"
            yield list(phrase), Term(key, anatomy=(first, *others))

    def _listed(self, listed: str) -> list[list[str]]:
        return [self.keys(phrase.split()) for phrase in folded_phrases(listed)]

    def _compound(self, key: str) -> Term:
        """`cystoprostatectomy` has a verb and two body parts."""
        for ending, verb in self._endings:
            if key.endswith(ending) and (anatomy := self._split(key.removesuffix(ending))):
                return Term(key, verb, anatomy)
        return Term(key)

    def _split(self, forms: str) -> tuple[Anatomy, ...]:
        if row := self._forms.get(forms) or self._forms.get(forms.removesuffix("i")):
            return (row,)
        for at in range(len(forms) - 3, 1, -1):
            if (row := self._forms.get(forms[:at])) and (rest := self._split(forms[at:].removeprefix("o"))):
                return (row, *rest)
        return ()
