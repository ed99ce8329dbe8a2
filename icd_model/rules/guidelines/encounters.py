"""The reason for an encounter, where that is no disease, or where no diagnosis is left."""

from collections.abc import Iterator

from msgspec.structs import replace

from icd_model.codes.guidelines import guidelines, is_symptom, rows_for
from icd_model.records.findings import Finding
from icd_model.rules.edits import Add, Edit, Lead, Replace
from icd_model.rules.guidelines.case import STATEMENTS, Case
from icd_model.text.context.cues import DIAGNOSES, Section

_OPENING = 350
"""How far into a report its story may give the reason, in characters."""
_DISEASES, _FAINTEST = "A00-U99", 0.12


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
    """A report that establishes nothing is coded for what it was asked about."""
    if not any(x.is_built for x in case.as_read) or any(
        x.code not in guidelines().never_principal for x in case.assigned()
    ):
        return
    found = [x for x in case.unreported(_DISEASES) if x.score > _FAINTEST]
    if best := max(found, key=lambda x: _fitness(case, x), default=None):
        yield Add(best.code, replace(best, score=min(best.score, 0.5)), "the reason for the encounter")


def _fitness(case: Case, finding: Finding) -> float:
    first = min((x.start for x in finding.evidence), default=_OPENING)
    sections = {x.section for x in case.report.mentions(finding)}
    is_placed = not sections.isdisjoint(STATEMENTS) or first < _OPENING
    return (
        finding.score + is_placed + 0.2 * is_symptom(finding.code) - 0.3 * (finding.context == "historical")
    )
