"""The reason for an encounter, where that is no disease, or where no diagnosis is left."""

from collections.abc import Iterator

from msgspec.structs import replace

from icd_model.codes.guidelines import guidelines, is_symptom, rows_for
from icd_model.rules.edits import Add, Edit, Lead, Replace
from icd_model.rules.guidelines.case import Case
from icd_model.text.context.cues import DIAGNOSES, Section

_OPENING = 350
"""How far into a report its story may give the reason, in characters."""
_DISEASES, _FAINTEST = "A00-U99", 0.2


def encounter(case: Case) -> Iterator[Edit]:
    """An examination, a screening or a treatment that the report gives as its reason comes first."""
    for fact in case.stated(guidelines().reasons.codes):
        span = fact.evidence[0]
        section = case.report.section_of(span)
        is_reason = section in {Section.COMPLAINT, Section.PROVISIONAL, Section.PRINCIPAL} or (
            section in {Section.NARRATIVE, Section.PROCEDURES, *DIAGNOSES} and span.start < _OPENING
        )
        if is_reason and fact.context not in {"negated", "family", "historical"}:
            if not case.assigned(fact.code[:6]):
                yield Add(
                    fact.code,
                    replace(fact, context="affirmed", role="listed"),
                    "the reason for the encounter",
                )
            yield from map(Lead, case.assigned(fact.code[:6])[:1])
            break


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
    for finding in (x for x in case.unreported(_DISEASES) if x.score > _FAINTEST and x.context == "affirmed"):
        sections = {x.section for x in case.report.mentions(finding)}
        is_asked = finding.is_built and not sections.isdisjoint({Section.COMPLAINT, Section.PROVISIONAL})
        if is_asked or (doubted and is_symptom(finding.code) and Section.FINDINGS not in sections):
            yield Add(
                finding.code, replace(finding, score=min(finding.score, 0.5)), "the reason for the encounter"
            )
            break
