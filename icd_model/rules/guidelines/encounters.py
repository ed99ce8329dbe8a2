"""The reason for an encounter, where that is no disease, or where no diagnosis is left."""

from collections.abc import Iterator

from msgspec.structs import replace

from icd_model.codes.guidelines import code_for, guidelines, is_symptom, rows_for
from icd_model.codes.ranges import covers
from icd_model.languages.wording import Marker
from icd_model.reading.facts import age_in
from icd_model.records.documents import Span
from icd_model.records.findings import Finding
from icd_model.rules.edits import Add, Drop, Edit, Lead, Replace
from icd_model.rules.guidelines.case import STATEMENTS, Case
from icd_model.text.context.cues import Section

_OPENING = 350
"""How far into a report its story may give the reason, in characters."""
_TITLE = 100
"""Likewise for the test of a screening, which a story may name as what found a disease."""
_REASONS = {Section.COMPLAINT, Section.PROVISIONAL, Section.PRINCIPAL}
_NEVER_REASONS = {Section.PLAN, Section.PAST, Section.FAMILY, Section.SOCIAL, Section.MEDICATIONS}
_ANY_CARE, _ADULT = "Z08-Z09 Z47-Z48 Z51.89 Z74", 18
_DISEASES, _FAINTEST = "A00-U99", 0.3


def encounter(case: Case) -> Iterator[Edit]:
    """An examination, a screening or a treatment that the report gives as its reason comes first."""
    for fact in (*case.stated(guidelines().reasons.codes), *_screenings(case)):
        if fact.context not in {"negated", "family", "historical"} and _is_reason(case, fact.evidence[0]):
            if not case.assigned(fact.code[:6]):
                source = replace(fact, context="affirmed", role="listed")
                yield Add(fact.code, source, "the reason for the encounter")
            yield from map(Lead, case.assigned(fact.code[:6])[:1] if not case.assigned("O00-O9A Z37") else ())
            break
    for adults in case.assigned("Z00.0"):
        if childs := case.assigned("Z00.1"):
            yield Drop(adults, f"read as {childs[0].code}", childs[0])
        elif (age := age_in(case.report)) is not None and age < _ADULT:
            yield Replace(adults, "Z00.129", "the patient is a child")


def aftercare(case: Case) -> Iterator[Edit]:
    """A visit or a stay whose first diagnosis is only a status or a history is for aftercare or follow-up."""
    listed = [
        x for x in case.assigned() if x.role == "listed" and not covers(_ANY_CARE, x.code) and x.evidence
    ]
    if not (listed and case.is_cm and Marker.AFTERCARE in case.report.marked):
        return
    first = min(listed, key=lambda x: x.evidence[0].start)
    if code := code_for(guidelines().aftercare, first.code):
        yield Add(code, replace(first, context="affirmed", cue=None), f"the care of {first.code}")
        for own in case.assigned(code)[:1]:
            yield from (
                Drop(x, f"less specific than {code}") for x in case.assigned(_ANY_CARE) if x is not own
            )
            yield Lead(own)


def abnormal_findings(case: Case) -> Iterator[Edit]:
    """A routine examination has another code if it found anything."""
    for finding in case.assigned("Z00"):
        for row in rows_for(guidelines().abnormal, finding.code):
            if found := [x for x in case.assigned(row.others) if x.context == "affirmed"]:
                yield Replace(finding, row.code, f"the examination found {found[0].code}")


def indication(case: Case) -> Iterator[Edit]:
    """A report that establishes nothing is coded for its indication, or for the symptom behind a doubt."""
    if any(x.code not in guidelines().never_principal for x in case.assigned()):
        return
    doubted = [x for x in case.as_read if x.is_built and x.context == "uncertain" and x.reason]
    likely = [x for x in case.unreported(_DISEASES) if x.score > _FAINTEST and x.context == "affirmed"]
    for finding in likely:
        sections = {x.section for x in case.report.mentions(finding)}
        is_asked = finding.is_built and not sections.isdisjoint({Section.COMPLAINT, Section.PROVISIONAL})
        if (is_asked and not finding.missing) or (
            doubted and is_symptom(finding.code) and sections & set(STATEMENTS)
        ):
            yield Add(
                finding.code, replace(finding, score=min(finding.score, 0.5)), "the reason for the encounter"
            )
            return
    for finding in (x for x in likely if x.is_built and not case.is_bare):
        if case.report.section_of(finding.evidence[0]) not in {Section.STEPS, Section.PROCEDURES}:
            yield Add(finding.code, finding, "the likeliest reason for the encounter")
            return


def _screenings(case: Case) -> Iterator[Finding]:
    report = case.report
    for word in report.found(Marker.SCREENING) if case.is_cm else ():
        for row in guidelines().screenings.rows:
            tests = (x.span for x in report.found(Marker(row.marker)))
            if any(
                x.start < _TITLE or report.section_of(x) in {*_REASONS, Section.PROCEDURES} for x in tests
            ):
                yield Finding(row.code, "", 0.8, (word.span,), report.contexts.mention(word.span).context)


def _is_reason(case: Case, span: Span) -> bool:
    section = case.report.section_of(span)
    return section in _REASONS or (span.start < _OPENING and section not in _NEVER_REASONS)
