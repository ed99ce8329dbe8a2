"""Where the text is silent, a code is unspecified, and its encounter the initial one."""

from bisect import bisect_right

from icd_model.results import RankedCode
from icd_model.rules.guidelines.case import Case
from icd_model.rules.guidelines.naming import Naming
from icd_model.rules.guidelines.specificity import NEAR
from icd_model.rules.guidelines.tables import Words, pairs, phrases
from icd_model.text.folding import fold
from icd_model.text.tokeniser import CLAUSE

_FAR = 25
_LATER_TRIMESTERS = ("Z3A.14", "Z3A.28")


def complete(naming: Naming, case: Case, words: Words) -> None:
    hierarchy = case.hierarchy
    for code in case.assigned():
        wanted = hierarchy.without_encounter(code.code)
        if wanted in hierarchy.children and not hierarchy.has_encounters(wanted):
            said = naming.said(x for y in case.mentions(code) for x in case.around(y.span, CLAUSE, NEAR))
            known = naming.named(wanted) | said
            wanted = min(
                hierarchy.ends(wanted), key=lambda x: (len(naming.named(x) - known), *naming.plainness(x))
            )
        if hierarchy.has_encounters(wanted):
            wanted += _encounter(case, code, wanted, words)
        if wanted != code.code:
            case.exchange(code, wanted, code.reason or f"completes {code.code}", "completed as")


def trimester(case: Case, words: Words) -> None:
    """An obstetric code takes the trimester of the weeks of gestation."""
    if words.trimesters and (weeks := case.assigned("Z3A.08-Z3A.42")):
        wanted = phrases(words.trimesters)[bisect_right(_LATER_TRIMESTERS, weeks[0].code)]
        describe = case.hierarchy.code_set.describe
        for code in case.assigned("O00-O9A"):
            siblings = case.hierarchy.children.get(code.code[:-1], [])
            if own := next((x for x in siblings if wanted in fold(describe(x))), None):
                case.exchange(code, own, f"in the trimester of {weeks[0].code}")


def _encounter(case: Case, code: RankedCode, stem: str, words: Words) -> str:
    called = (x for x, listed in pairs(words.seventh) if case.is_beside(code, phrases(listed), _FAR))
    return next(x for x in (*called, "A") if stem + x in case.hierarchy.code_set)
