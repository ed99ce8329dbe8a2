"""Proposes the principal diagnosis."""

from collections import Counter
from collections.abc import Iterable, Mapping
from math import log

from icd_model.codes.spelling import System, parse_code
from icd_model.documents import Document
from icd_model.labels import codes_of
from icd_model.results import RankedCode
from icd_model.rules.checks.ranges import covers
from icd_model.rules.guidelines.case import Case
from icd_model.rules.guidelines.tables import is_symptom, tables
from icd_model.text.context.cues import Section
from icd_model.text.problems import DIAGNOSES

_SEQUENCED_FIRST = {"I50": "I11 I13", "N18": "I12-I13 E10.22 E11.22"}


def propose_principal(case: Case, odds: Mapping[str, float]) -> None:
    """The first diagnosis that the report lists, unless the site's labels favour another."""
    codes = [code for code in case.assigned() if not covers(tables().never_principal, code.code)]
    if codes and case.hierarchy.code_set.system is not System.PCS:
        places = {code.code: _place(case, code) for code in codes}
        codes.sort(key=lambda code: places[code.code])
        rivals = [x for x in codes if places[x.code][:2] == places[codes[0].code][:2]]
        best = max(enumerate(rivals), key=lambda x: odds.get(x[1].code[:3], 0) - log(1 + x[0]))[1]
        before = case.assigned(_SEQUENCED_FIRST[best.code[:3]]) if best.code[:3] in _SEQUENCED_FIRST else []
        (before or [best])[0].principal = True


def principal_odds(documents: Iterable[Document], system: System) -> dict[str, float]:
    """For each category, how much likelier than usual it is to be the principal one, in log odds."""
    seen, chosen = Counter[str](), Counter[str]()
    for document in documents:
        if not document.lines and (principal := parse_code(document.primary_cause or "", system)):
            chosen[principal[:3]] += 1
            seen.update({code[:3] for code in (*codes_of(document), principal)})
    usual = (chosen.total() + 1) / (seen.total() + 2)
    return {
        category: round(
            log((chosen[category] / usual + 2) / ((count - chosen[category]) / (1 - usual) + 2)), 2
        )
        for category, count in seen.items()
    }


def _place(case: Case, code: RankedCode) -> tuple[bool, bool, bool, bool, int]:
    listed = [x for x in case.mentions(code) if x.section in DIAGNOSES] if case.sections else []
    is_named = any(x.section is Section.PRINCIPAL for x in listed)
    start = min([x.span.start for x in listed] or [span.start for span in code.evidence] or [0])
    return not is_named, is_symptom(code.code), not listed, code.context == "historical", start
