"""Proposes the principal diagnosis."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from math import log
from operator import itemgetter

from icd_model.codes.guidelines import guidelines, is_symptom, others_for
from icd_model.codes.spelling import System, parse_code
from icd_model.labels import codes_of
from icd_model.languages.wording import Marker
from icd_model.reading.context import Mention
from icd_model.reading.report_text import BEST_MENTIONS
from icd_model.records.documents import Document
from icd_model.records.findings import Finding
from icd_model.rules.edits import Edit, Lead
from icd_model.rules.guidelines.case import Case
from icd_model.rules.procedures.principal import principal_procedure
from icd_model.text.context.cues import DIAGNOSES, Section

_SENTENCE_END = re.compile(r"[.;]\s|$")
_LONGEST_REASON = 200


def principal_of(case: Case, odds: Mapping[str, float]) -> Iterator[Edit]:
    """The first diagnosis that the report lists or admits for, unless the site's labels favour another."""
    if case.hierarchy.code_set.system is System.PCS:
        yield from principal_procedure(case)
        return
    ranked = [(_rank(case, code), code) for code in case.assigned() if _may_be_principal(code.code)]
    if not ranked:
        return
    depth, best, reasons = 2 if odds else None, min(rank for rank, _ in ranked), _reasons(case)
    rivals = [
        (rank, _place(case, code, reasons), code) for rank, code in ranked if rank[:depth] == best[:depth]
    ]
    rivals.sort(key=itemgetter(0, 1))
    weighed = (
        [odds.get(code.code[:3], 0) - log(n) for n, (*_, code) in enumerate(rivals, 1)] if odds else [0.0]
    )
    chosen = rivals[weighed.index(max(weighed))][2]
    ranges = others_for(guidelines().sequenced_first, chosen.code)
    before = [x for x in case.assigned(ranges) if x.context != "historical"] if ranges else []
    yield Lead((before or [chosen])[0])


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


@cache
def _may_be_principal(code: str) -> bool:
    return code not in guidelines().never_principal


def _reasons(case: Case) -> list[tuple[int, int]]:
    """What follows each word for an admission, to the end of its sentence."""
    text, cues = (
        case.report.passage.text,
        [x.span.end for x in case.report.markers if x.meaning is Marker.ADMITTED],
    )
    return [
        (end, found.start())
        for end in cues[:BEST_MENTIONS]
        if (found := _SENTENCE_END.search(text, end, end + _LONGEST_REASON))
    ]


def _listed(case: Case, code: Finding) -> list[Mention]:
    return [x for x in case.report.mentions(code) if x.section in DIAGNOSES]


def _rank(case: Case, code: Finding) -> tuple[bool, ...]:
    places = [x.section for x in _listed(case, code)] if case.report.lists_diagnoses else ()
    return Section.PRINCIPAL not in places, is_symptom(code.code), not places, code.context == "historical"


def _place(case: Case, code: Finding, reasons: list[tuple[int, int]]) -> tuple[bool, int, int]:
    """Of two names that start alike, the longer says more."""
    if case.report.lists_diagnoses and (listed := _listed(case, code)):
        return min([(False, x.span.start, -x.span.end) for x in listed])
    places = [(True, span.start, -span.end) for span in code.evidence]
    for start, end in reasons:
        places += [(False, x.start, -x.end) for x in code.evidence if start <= x.start < end]
    return min(places) if places else (True, len(case.report.passage.text), 0)
