"""Proposes the principal diagnosis."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from math import log, sumprod
from operator import attrgetter, itemgetter
from typing import NamedTuple

from icd_model.codes.guidelines import guidelines, is_symptom, others_for
from icd_model.codes.ranges import covers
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
_NOT_POISONING = re.compile(r"T(3[6-9]|4\d|50)\..(.[56]|[56]X)")
"""An adverse effect follows its nature, and an underdosing its relapse."""
_LONGEST_REASON, _LONGEST_SEQUENCE = 200, 2


class _Traits(NamedTuple):
    """What speaks for a diagnosis, or against it."""

    place: float
    """The log of its place in the doctor's list, or else in the text."""
    doubt: float
    is_called_principal: float
    is_listed: float
    is_listed_first: float
    is_a_reason: float
    is_symptom: float
    is_past: float
    is_acute: float
    is_background: float
    is_provisional: float
    is_operated_on: float


_WEIGHTS = _Traits(
    place=-0.4, doubt=-1.3, is_called_principal=9.0, is_listed=-0.5, is_listed_first=1.7, is_a_reason=2.3,
    is_symptom=-0.9, is_past=-0.9, is_acute=0.5, is_background=-1.8, is_provisional=0.3, is_operated_on=1.3,
)  # fmt: skip
"""In log odds. All but the doctor's own word are from a softmax fit to `benchmarks/labels`."""


def principal_of(case: Case, odds: Mapping[str, float]) -> Iterator[Edit]:
    """Unless a rule has chosen it already. `odds` are those of the site's labels."""
    if case.hierarchy.code_set.system is System.PCS:
        yield from principal_procedure(case)
        return
    found = [x for x in case.assigned() if _may_be_principal(x.code)]
    if any(x.principal for x in found):
        return
    final = [x for x in found if any(map(case.report.is_in_summary, x.evidence))] or found
    rivals = _best_readings([x for x in final if x.code[0] == "O" and x.context != "historical"] or final)
    if not rivals:
        yield Lead(None)
        return
    chosen = max(_weighed(case, rivals, odds), key=itemgetter(0))[1] if rivals[1:] else rivals[0]
    for _ in range(_LONGEST_SEQUENCE):
        ranges = others_for(guidelines().sequenced_first, chosen.code)
        chosen = next((x for x in found if covers(ranges, x.code) and not _is_over(x)), chosen)
    yield Lead(chosen)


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
    return code not in guidelines().never_principal and not _NOT_POISONING.match(code)


def _best_readings(findings: list[Finding]) -> list[Finding]:
    """A model of mentions may give the same words several codes, of which only the likeliest can lead."""
    best = {x.evidence[:1]: x.score for x in sorted(findings, key=attrgetter("score"))}
    return [x for x in findings if x.is_built or x.score == best[x.evidence[:1]]]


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
    """Of a stay's lists of diagnoses, only the discharge summary's counts."""
    report = case.report
    listed = (x for x in report.mentions(code) if x.section in DIAGNOSES)
    return [x for x in listed if not report.summary or report.is_in_summary(x.span)]


def _is_over(finding: Finding) -> bool:
    return finding.context == "historical" and finding.code in guidelines().ending


def _weighed(case: Case, rivals: list[Finding], odds: Mapping[str, float]) -> Iterator[tuple[float, Finding]]:
    report, reasons, places = case.report, _reasons(case), dict[str, int]()
    sections, categories = defaultdict[str, set[Section]](set), {x.code[:3] for x in rivals}
    for finding in (x for x in case.findings.all if x.code[:3] in categories):
        sections[finding.code[:3]].update(x.section for x in report.mentions(finding))
    for finding in sorted(rivals, key=lambda x: _place(case, x, reasons)):
        code, own = finding.code, sections[finding.code[:3]]
        place, listed = places.setdefault(code, len(places) + 1), _listed(case, finding)
        traits = _Traits(
            place=log(place),
            doubt=1 - finding.score if finding.is_built else 0,
            is_called_principal=any(x.section is Section.PRINCIPAL for x in listed),
            is_listed=bool(listed),
            is_listed_first=(bool(listed) or case.is_bare) and place == 1,
            is_a_reason=code in guidelines().reasons,
            is_symptom=is_symptom(code),
            is_past=finding.context == "historical" or Section.PAST in own,
            is_acute=code in guidelines().ending and not is_symptom(code) and not _is_over(finding),
            is_background=code in guidelines().background,
            is_provisional=Section.PROVISIONAL in own,
            is_operated_on=not report.said_in_operation.isdisjoint(case.naming.named(code)),
        )
        yield sumprod(traits, _WEIGHTS) + odds.get(code[:3], 0), finding


def _place(case: Case, code: Finding, reasons: list[tuple[int, int]]) -> tuple[bool, int, int]:
    """Of two names that start alike, the longer says more."""
    if case.report.lists_diagnoses and (listed := _listed(case, code)):
        return min([(False, x.span.start, -x.span.end) for x in listed])
    places = [(True, span.start, -span.end) for span in code.evidence]
    for start, end in reasons:
        places += [(False, x.start, -x.end) for x in code.evidence if start <= x.start < end]
    return min(places) if places else (True, len(case.report.passage.text), 0)
