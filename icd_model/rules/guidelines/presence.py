"""Whether a finding is the patient's present condition, a past one, a relative's, or only suspected."""

from collections.abc import Iterator

from msgspec.structs import replace

from icd_model.codes.guidelines import code_for, guidelines, is_symptom
from icd_model.codes.ranges import covers
from icd_model.codes.spelling import System
from icd_model.languages.wording import Marker
from icd_model.records.findings import Finding
from icd_model.rules.edits import Add, Drop, Edit, Replace
from icd_model.rules.guidelines.case import Case
from icd_model.text.context.cues import Section

_NEVER_CODED = {Section.ALLERGIES, Section.MEDICATIONS}
_ONLY_SUPPORTING = {Section.FINDINGS, Section.PLAN, Section.PROCEDURES, Section.STEPS, *_NEVER_CODED}
_TREATABLE, _SOLID_CANCERS, _AFTER_SURGERY = "A15-A19 C00-C96", "C00-C76", "Z89-Z90 Z93-Z98"


def special_chapters(case: Case) -> Iterator[Edit]:
    """Obstetric and newborn codes need a reason."""
    age, sex = case.report.passage.age, case.report.passage.sex
    for ranges, marker, given, barred in (
        ("O00-O9A", Marker.PREGNANCY, False, sex == "male"),
        ("P00-P96", Marker.NEWBORN, age is not None and age < 1, False),
    ):
        if (
            marker in case.naming.wording.markers
            and not given
            and (barred or marker not in case.report.marked)
        ):
            yield from (Drop(finding, f"nothing shows a {marker}") for finding in case.assigned(ranges))


def history(case: Case) -> Iterator[Edit]:
    for finding in case.assigned():
        if _is_to_come(case, finding):
            yield Drop(finding, "an operation of this stay, and no status yet")
        elif _is_over(finding):
            past = "" if _is_only_listed(case, finding) else code_for(guidelines().history, finding.code)
            yield Replace(finding, past, f"history of {finding.code}", "in the past, so coded as {}")
            ends = finding.code in guidelines().ending or case.hierarchy.code_set.system is System.PCS
            if finding.assigned and ends:
                yield Drop(finding, "in the past")


def _is_only_listed(case: Case, finding: Finding) -> bool:
    """A heading of past history also lists the habits that are still there."""
    headings = {part.start for part in case.report.sections}
    return finding.code.startswith("F") and all(
        x.section is Section.PAST and x.cue and x.cue.start in headings for x in case.report.mentions(finding)
    )


def _is_to_come(case: Case, finding: Finding) -> bool:
    return (
        Marker.PLANNED in finding.details.markers
        and covers(_AFTER_SURGERY, finding.code)
        and all(mention.context == "affirmed" for mention in case.report.mentions(finding))
    )


def _is_over(finding: Finding) -> bool:
    if not covers(_TREATABLE, finding.code):
        return finding.context == "historical"
    if Marker.CURED in finding.details.markers and covers(_SOLID_CANCERS, finding.code):
        return True
    return finding.context == "historical" and Marker.TREATED not in finding.details.markers


def family_history(case: Case) -> Iterator[Edit]:
    for finding in case.as_read:
        wanted = code_for(guidelines().family, finding.code)
        if wanted and (own := case.report.mentions(finding, ("family",))):
            evidence = tuple(x.span for x in own)
            source = replace(finding, evidence=evidence, context="affirmed", cue=None, role="status")
            yield Add(wanted, source, f"a relative's {finding.code}")


def doubt(case: Case) -> Iterator[Edit]:
    for finding in case.assigned() if case.setting == "outpatient" else ():
        if finding.context == "uncertain":
            yield Drop(finding, "not established, in an outpatient")


def sections(case: Case) -> Iterator[Edit]:
    """The diagnoses carry the codes. A report that lists none is one assessment."""
    if not case.report.sections or case.hierarchy.code_set.system is System.PCS:
        return
    findings = case.assigned()
    lists_any = any(finding.role == "listed" for finding in findings)
    for finding in (x for x in findings if x.role != "listed" and not x.is_built):
        places = {mention.section for mention in case.report.mentions(finding)} or {Section.NARRATIVE}
        is_standing = finding.code in guidelines().standing
        if places <= _NEVER_CODED and not is_standing:
            yield Drop(finding, "named only among the allergies or the medications")
        elif lists_any and not (case.setting == "inpatient" and (is_standing or finding.role == "history")):
            yield Drop(finding, "not among the diagnoses", is_passed_over=True)
        elif places <= _ONLY_SUPPORTING and is_symptom(finding.code) and len(findings) > 1:
            yield Drop(finding, "named only in the examination, the results or the plan")
