"""Where the text is silent, a code is unspecified, and its encounter the initial one."""

from bisect import bisect_right
from collections.abc import Iterator

from icd_model.codes.guidelines import guidelines
from icd_model.languages.folding import fold
from icd_model.rules.edits import Edit, Replace
from icd_model.rules.guidelines.case import Case
from icd_model.rules.guidelines.specificity import NEAR
from icd_model.text.tokeniser import CLAUSE

_LATER_TRIMESTERS = ("Z3A.14", "Z3A.28")


def complete(case: Case) -> Iterator[Edit]:
    hierarchy, naming, report = case.hierarchy, case.naming, case.report
    for finding in case.assigned():
        wanted = hierarchy.without_encounter(finding.code)
        if wanted in hierarchy.children and not hierarchy.has_encounters(wanted):
            said = (x for y in report.mentions(finding) for x in report.around(y.span, CLAUSE, NEAR))
            known = naming.named(wanted) | naming.said(said)
            wanted = min(
                hierarchy.ends(wanted), key=lambda x: (len(naming.named(x) - known), *naming.plainness(x))
            )
        if hierarchy.has_encounters(wanted):
            called = (
                x.character for x in guidelines().encounters.rows if x.marker in finding.details.markers
            )
            wanted += next(x for x in (*called, "A") if wanted + x in hierarchy.code_set)
        if wanted != finding.code:
            yield Replace(finding, wanted, finding.reason or f"completes {finding.code}", "completed as {}")


def trimester(case: Case) -> Iterator[Edit]:
    """An obstetric code takes the trimester of the weeks of gestation."""
    if case.naming.trimesters and (weeks := case.assigned("Z3A.08-Z3A.42")):
        wanted = case.naming.trimesters[bisect_right(_LATER_TRIMESTERS, weeks[0].code)]
        describe = case.hierarchy.code_set.describe
        for finding in case.assigned("O00-O9A"):
            siblings = case.hierarchy.children.get(finding.code[:-1], [])
            if own := next((x for x in siblings if wanted in fold(describe(x))), None):
                yield Replace(finding, own, f"in the trimester of {weeks[0].code}")
