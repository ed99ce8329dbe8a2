"""The part of the everyday vocabulary that fits a table, and that the user's own wordings leave free."""

from collections.abc import Iterable

from icd_model.codes.hierarchy import Hierarchy
from icd_model.documents import Term
from icd_model.models.protocol import TrainingData
from icd_model.text.folding import fold, fold_phrase
from icd_model.text.vocabulary.everyday import load_everyday


def everyday_terms(data: TrainingData) -> list[Term]:
    hierarchy, allowed = Hierarchy(data.code_set), set(data.codes)
    system, taken, terms = data.code_set.system, {fold_phrase(term.text) for term in data.dictionary}, []
    for name in load_everyday(data.language).names:
        code = name.code(system) and hierarchy.listed(name.code(system))
        if code and code in allowed and fold_phrase(name.text) not in taken:
            terms.append(Term(name.text, (code,)))
    return terms


def free_abbreviations(language: str, own_terms: Iterable[str]) -> dict[str, str]:
    """One that the user's dictionary or labels give a code by itself means what they say."""
    taken = {fold_phrase(text) for text in own_terms if len(text) < 12}
    return {x: words for x, words in load_everyday(language).abbreviations.items() if fold(x) not in taken}
