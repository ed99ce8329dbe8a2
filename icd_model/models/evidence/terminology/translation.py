"""ICD-10-CM's English inclusion terms, put word by word into the language of the user's table.

Most tables have one description a code, and so lack names such as "Hashimoto's thyroiditis". The
table beside the English one is a parallel text, from which the words' translations are learned.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from icd_model.codes.code_set import CodeSet
from icd_model.codes.spelling import System, parent_of
from icd_model.codes.tabular_list import read_tabular_list
from icd_model.models.evidence.terminology.descriptions import Descriptions
from icd_model.models.evidence.terminology.word_alignment import ibm_model_1
from icd_model.models.evidence.terminology.wordings import Source, Wording
from icd_model.text.language import load_language

_FEWEST_PAIRS = 1000
_SURE = 0.3


def borrowed_wordings(
    code_set: CodeSet, codes: Sequence[str], descriptions: Descriptions
) -> Iterator[Wording]:
    if code_set.system is System.PCS or len(code_set.descriptions) < _FEWEST_PAIRS:
        return
    english, tabular = Descriptions(load_language("en")), _english_wordings()
    pairs = [
        (english.naming_words(wordings[0]), descriptions.naming_words(code_set.descriptions[code]))
        for code, wordings in tabular.items()
        if code in code_set
    ]
    if len(pairs) < _FEWEST_PAIRS:
        return
    translations = _translations(pairs)
    numbers = {code: number for number, code in enumerate(codes)}
    for code, wordings in tabular.items():
        # Where the user's table stops short, its last level takes the wordings of those below.
        listed = code if code in code_set else _listed_ancestor(code, code_set)
        if listed in numbers and (listed == code or len(code) <= 6):
            for text in wordings[listed == code :]:
                if text not in code_set.synonyms.get(listed, ()):
                    words = " ".join(translations.get(word, word) for word in english.naming_words(text))
                    yield Wording(numbers[listed], Source.BORROWED, text, words)


def _listed_ancestor(code: str, code_set: CodeSet) -> str:
    ancestor = parent_of(code)
    while ancestor is not None and ancestor not in code_set:
        ancestor = parent_of(ancestor)
    return ancestor if ancestor and len(ancestor) > 3 else ""


@cache
def _english_wordings() -> Mapping[str, list[str]]:
    """Each code's description, then its inclusion terms."""
    return {
        entry.findtext("name", ""): [
            element.text or ""
            for part in ("desc", "inclusionTerm/note", "includes/note")
            for element in entry.findall(part)
        ]
        for entry in read_tabular_list().iter("diag")
    }


def _translations(pairs: Sequence[tuple[list[str], list[str]]]) -> dict[str, str]:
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
