"""The part of the everyday vocabulary that fits a table, and that the user's own wordings leave free."""

from collections.abc import Iterable

from icd_model.codes.hierarchy import Hierarchy
from icd_model.codes.spelling import System
from icd_model.languages.folding import fold, fold_phrase
from icd_model.languages.vocabulary import abbreviations_of, names_of
from icd_model.models.evidence.terminology.stubs import as_the_site_codes
from icd_model.models.protocol import TrainingData
from icd_model.records.documents import Term


def everyday_terms(data: TrainingData) -> list[Term]:
    hierarchy, allowed = Hierarchy(data.code_set), set(data.codes)
    system, taken = data.code_set.system, {fold_phrase(term.text) for term in data.dictionary}
    terms = [x for x in data.wordings if x.codes[0] in allowed and fold_phrase(x.text) not in taken]
    taken |= {fold_phrase(x.text) for x in terms}
    names = [x for x in names_of(data.language) if x.code(system)]
    known = [Term(x.text, (code,)) for x in names if (code := hierarchy.listed(x.code(system)))]
    known = as_the_site_codes(known, data) if system is System.PCS else known
    return terms + [x for x in known if x.codes[0] in allowed and fold_phrase(x.text) not in taken]


def free_abbreviations(language: str, own_terms: Iterable[str]) -> dict[str, str]:
    """One that the user's dictionary or labels give a code by itself means what they say."""
    taken = {fold_phrase(text) for text in own_terms if len(text) < 12}
    return {x: words for x, words in abbreviations_of(language).items() if fold(x) not in taken}
