"""English wordings, put word by word into the language of the user's table.

Most tables have one description a code, and so lack names such as "Hashimoto's thyroiditis". The
table beside the English one is a parallel text, from which the words' translations are learned.
A word that it lacks is respelled as its likely cognate.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from icd_model.codes.code_set import AlphabeticIndex
from icd_model.codes.hierarchy import Hierarchy
from icd_model.codes.spelling import System
from icd_model.codes.tabular_list import installed_tabular_list
from icd_model.languages.language import Language, load_language
from icd_model.languages.vocabulary import names_of
from icd_model.models.evidence.terminology.word_alignment import ibm_model_1
from icd_model.models.evidence.terminology.wordings import Source, Wording
from icd_model.text.descriptions import Descriptions

_FEWEST_PAIRS = 1000
_MOST_PAIRS = 50_000
_SURE = 0.3


class Borrower:
    def __init__(self, hierarchy: Hierarchy, codes: Sequence[str], language: Language) -> None:
        self._hierarchy, self._numbers = hierarchy, {code: number for number, code in enumerate(codes)}
        self._index = hierarchy.code_set.index or AlphabeticIndex()
        self._english = Descriptions(load_language("en"))
        self._is_english = language.stemmer == "english"
        self._cognates = [(re.compile(pattern), to) for pattern, to in language.cognates]
        self._word = cache(self._translated)
        code_set, local = hierarchy.code_set, Descriptions(language)
        self._is_large = code_set.system is not System.PCS and len(code_set.descriptions) >= _FEWEST_PAIRS
        titles = self._index.titles
        if code_set.system is not System.PCS and (self._is_large or self._index.entries):
            titles = {code: wordings[0] for code, wordings in installed_tabular_list().wordings.items()}
        shared = [] if self._is_english else [code for code in titles if code in code_set]
        pairs = [
            (self._english.naming_words(titles[code]), local.naming_words(code_set.descriptions[code]))
            for code in shared[:: len(shared) // _MOST_PAIRS + 1]
        ]
        self._translations = _translations(pairs) if len(pairs) >= _FEWEST_PAIRS else {}
        self._is_large &= self._is_english or bool(self._translations)

    def inclusion_terms(self) -> Iterator[Wording]:
        """ICD-10-CM's, and for another language the English everyday names too."""
        code_set = self._hierarchy.code_set
        for code, wordings in installed_tabular_list().wordings.items() if self._is_large else ():
            # Where the user's table stops short, its last level takes the wordings of those below.
            listed = self._hierarchy.listed(code) or ""
            if listed == code or (len(code) <= 6 and len(listed) > 3):
                texts = (x for x in wordings[listed == code :] if x not in code_set.synonyms.get(listed, ()))
                yield from self._wordings(listed, texts, Source.BORROWED)
        for name in names_of("en") if self._is_large and not self._is_english else ():
            if name.code(code_set.system):
                listed = self._hierarchy.listed(name.code(code_set.system)) or ""
                yield from self._wordings(listed, iter([name.text]), Source.BORROWED)

    def index_entries(self) -> Iterator[Wording]:
        hierarchy = self._hierarchy
        for code, text in self._index.entries:
            listed = hierarchy.listed(code) or ""
            if hierarchy.code_set.system is not System.PCS:
                listed = hierarchy.unspecified(listed) or listed
            yield from self._wordings(listed, iter([text]), Source.INDEX)

    def equivalents(self) -> str:
        """As lines of `Language.equivalents`."""
        pairs = self._index.equivalents
        return "".join(f"{self._word(word)} > {' '.join(map(self._word, x.split()))}\n" for word, x in pairs)

    def _wordings(self, code: str, texts: Iterator[str], source: Source) -> Iterator[Wording]:
        for text in texts if code in self._numbers else ():
            required, optional = (" ".join(map(self._word, x)) for x in self._english.words(text))
            # Users are never shown English in place of their own language.
            shown = text if self._is_english else self._hierarchy.code_set.describe(code)
            yield Wording(self._numbers[code], source, shown, required, optional)

    def _translated(self, word: str) -> str:
        if word in self._translations:
            return self._translations[word]
        for pattern, replacement in self._cognates if len(word) > 4 else ():
            word = pattern.sub(replacement, word)
        return word


def _translations(pairs: Sequence[tuple[list[str], list[str]]]) -> Mapping[str, str]:
    """Each English word's likeliest translation."""
    numbers: dict[str, int] = {}
    links, slots = [], 0
    for english, local in pairs:
        sources = [numbers.setdefault(word, len(numbers)) for word in ("", *english)]
        for word in local:
            target = numbers.setdefault(word, len(numbers))
            links += [(slots, source, target) for source in sources]
            slots += 1
    slot, source, target = np.array(links).T
    found = ibm_model_1(slot, source, target, iterations=8, smoothing=0.3)
    words, sure = list(numbers), np.flatnonzero(found.probability > _SURE)
    best_last = sure[np.argsort(found.probability[sure], kind="stable")]
    return {words[found.source[at]]: words[found.target[at]] for at in best_last}
