"""The part of the everyday vocabulary that fits a table, and that the user's own wordings leave free."""

from collections.abc import Iterable, Mapping

from icd_model.codes.hierarchy import Hierarchy
from icd_model.models.evidence.terminology.wordings import Source, Wording
from icd_model.text.folding import fold, fold_phrase
from icd_model.text.vocabulary.everyday import load_everyday


def everyday_wordings(
    language: str, hierarchy: Hierarchy, numbers: Mapping[str, int], dictionary: Iterable[str]
) -> list[Wording]:
    system, taken, wordings = hierarchy.code_set.system, set(map(fold_phrase, dictionary)), []
    for name in load_everyday(language).names:
        code = name.code(system) and hierarchy.listed(name.code(system))
        if code in numbers and fold_phrase(name.text) not in taken:
            wordings.append(Wording(numbers[code], Source.EVERYDAY, name.text, name.text))
    return wordings


def free_abbreviations(language: str, own_terms: Iterable[str]) -> dict[str, str]:
    """One that the user's dictionary or labels give a code by itself means what they say."""
    taken = {fold_phrase(text) for text in own_terms if len(text) < 12}
    return {x: words for x, words in load_everyday(language).abbreviations.items() if fold(x) not in taken}
