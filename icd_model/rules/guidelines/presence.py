"""Whether a finding is the patient's present condition, a past one, a relative's, or only suspected."""

from collections.abc import Iterator

from msgspec.structs import replace

from icd_model.codes.guidelines import code_for, guidelines, is_symptom, rows_for
from icd_model.codes.ranges import covers
from icd_model.codes.spelling import System
from icd_model.languages.wording import Marker
from icd_model.records.documents import Span
from icd_model.records.findings import Finding
from icd_model.rules.edits import Add, Drop, Edit, Replace
from icd_model.rules.guidelines.case import Case
from icd_model.rules.guidelines.newborns import is_newborn
from icd_model.text.context.cues import Section
from icd_model.text.tokeniser import SENTENCE

_NEVER_CODED = {Section.ALLERGIES, Section.MEDICATIONS}
_ONLY_SUPPORTING = {Section.FINDINGS, Section.PLAN, Section.PROCEDURES, Section.STEPS, *_NEVER_CODED}
_TREATABLE, _SOLID_CANCERS, _AFTER_SURGERY = "A15-A19 C00-C96", "C00-C76", "Z89-Z90 Z93-Z98"


def history(case: Case) -> Iterator[Edit]:
    for finding in case.assigned():
        if _is_to_come(case, finding):
            yield Drop(finding, "an operation of this stay, and no status yet")
        elif case.setting == "outpatient" and _is_resolved(case, finding):
            yield Drop(finding, "resolved")
        elif _is_over(finding) and not _is_current(case, finding):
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
    """Whether a status comes from an operation that is planned, or is the report's own."""
    report = case.report
    is_cared_for = Marker.AFTERCARE in report.marked and finding.role == "listed"
    if is_cared_for or not covers(_AFTER_SURGERY, finding.code):
        return False
    said = case.naming.said(report.around(finding.evidence[0], SENTENCE, 0) if finding.is_built else [])
    is_planned = Marker.PLANNED in finding.details.markers
    return len(said & report.said_in_operation) * 2 > len(said) or (
        is_planned and all(mention.context == "affirmed" for mention in report.mentions(finding))
    )


def _is_resolved(case: Case, finding: Finding) -> bool:
    """Beside another problem. Alone, it is what the visit was for."""
    return Marker.RESOLVED in finding.details.markers and len(case.assigned()) > 1 and finding.is_built


def _is_current(case: Case, finding: Finding) -> bool:
    """A healing injury is, and so is an earlier caesarean in a pregnancy."""
    if finding.code.startswith("S"):
        return not finding.code.endswith("A") and finding.is_built
    if finding.code not in guidelines().lasting:
        return False
    signs = {Marker.PREGNANT, Marker.DELIVERED, Marker.TERM}
    return (
        finding.code[0] == "P" or not signs.isdisjoint(case.report.marked) or bool(case.assigned("Z37 Z3A"))
    )


def _is_over(finding: Finding) -> bool:
    if not covers(_TREATABLE, finding.code):
        return finding.context == "historical"
    if Marker.CURED in finding.details.markers and covers(_SOLID_CANCERS, finding.code):
        return True
    return finding.context == "historical" and Marker.TREATED not in finding.details.markers


def family_history(case: Case) -> Iterator[Edit]:
    """A partner's diseases are none. The rarer kinds, and an outpatient's, count only if listed."""
    for finding in case.as_read:
        for row in rows_for(guidelines().family, finding.code)[:1]:
            evidence = tuple(
                x.span
                for x in case.report.mentions(finding, ("family",))
                if not x.is_partners
                and ((case.setting == "inpatient" and not row.is_loose) or case.is_listed(x.span))
            )
            if evidence and not is_newborn(case):
                source = replace(finding, evidence=evidence, context="affirmed", cue=None, role="status")
                yield Add(row.code, source, f"a relative's {finding.code}")
        if case.setting == "inpatient" and _is_family_history(case, finding) and not is_newborn(case):
            yield Add(finding.code, replace(finding, role="status"), "a relative's disease")


def _is_family_history(case: Case, finding: Finding) -> bool:
    """Whether the model read the family-history code itself, in words that are about a blood relative."""
    if not finding.is_passed_over or not any(
        x.code == finding.code and not x.is_loose for x in guidelines().family.rows
    ):
        return False
    end = finding.evidence[0].end
    mention = case.report.contexts.mention(Span(end - 1, end))
    return mention.context == "family" and not mention.is_partners


def doubt(case: Case) -> Iterator[Edit]:
    for finding in (x for x in case.assigned() if x.context == "uncertain"):
        if case.setting == "outpatient":
            yield Drop(finding, "not established, in an outpatient")
        elif finding.code in guidelines().confirmed_only:
            yield Drop(finding, "coded only when it is confirmed")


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
