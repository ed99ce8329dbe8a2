"""The codes that a drug's name gives: an allergy, long-term use, an adverse effect, a poisoning."""

from collections.abc import Iterator

from msgspec.structs import replace

from icd_model.codes.guidelines import guidelines
from icd_model.languages.wording import Marker
from icd_model.records.findings import Finding
from icd_model.rules.edits import Add, Drop, Edit, Replace
from icd_model.rules.guidelines.case import Case, are_near
from icd_model.rules.guidelines.drugs import (
    ACCIDENTAL,
    ADVERSE,
    INTENTIONAL,
    UNDERDOSING,
    DrugClass,
    drug_classes,
)
from icd_model.text.context.cues import Section

_UNNAMED, _ALCOHOL = "T50.901-T50.904 T65.91-T65.94", "T51"
_GIVEN_ONCE = {Section.STEPS, Section.PROCEDURES, Section.OTHER, Section.FINDINGS, Section.COURSE}
_BEFORE_FROM = 16
"""How far before its drug an effect may end, in characters."""


def allergies(case: Case) -> Iterator[Edit]:
    """An outpatient's counts only where the doctor lists it with the diagnoses."""
    for drug, fact in _drugs(case, Marker.ALLERGIC):
        if case.setting == "inpatient" or case.is_listed(fact.evidence[0]):
            yield Add(drug.allergy, fact, "listed among the allergies")


def long_term_drugs(case: Case) -> Iterator[Edit]:
    """A drug that is mostly given as a course counts only where it is called long-term."""
    for drug, fact in _drugs(case, Marker.TAKING, Marker.LONG_TERM):
        code = drug.long_term
        is_lasting = Marker.LONG_TERM in fact.details.markers or (
            code not in guidelines().courses and case.report.section_of(fact.evidence[0]) not in _GIVEN_ONCE
        )
        is_wanted = case.setting == "inpatient" or (code == "Z79.4" and case.assigned("E08-E09 E11-E13"))
        if is_lasting and is_wanted and not (code in {"Z79.4", "Z79.84"} and case.assigned("O24.4")):
            yield Add(code, fact, "a long-term drug")


def adverse_effects(case: Case) -> Iterator[Edit]:
    """A drug that the report blames for a finding. One that is abused, or a mother's, has its own chapter."""
    for drug, fact in _drugs(case, Marker.CAUSED, Marker.CAUSING, Marker.FROM):
        code, span = drug.code_of(ADVERSE), fact.evidence[0]
        if code not in case.hierarchy.code_set or case.assigned(code[:5]):
            continue
        effects = case.beside(span, case.assigned("A00-R99"))
        if fact.details.markers.isdisjoint({Marker.CAUSED, Marker.CAUSING}):
            effects = [x for x in effects if any(0 < span.start - y.end < _BEFORE_FROM for y in x.evidence)]
        elif not effects and case.is_listed(span):
            effects = [fact]
        if effects and not any(x.code.startswith(("F1", "P")) for x in effects):
            yield Add(code, fact, "a drug's adverse effect")
            for vague in case.assigned("T50.905 T78.8 T88.7"):
                yield Drop(vague, f"less specific than {code}")
    for drug, fact in _drugs(case, Marker.UNDERDOSED):
        if (
            case.is_listed(fact.evidence[0])
            and (code := drug.code_of(UNDERDOSING)) in case.hierarchy.code_set
        ):
            yield Add(code, fact, "less of the drug was taken than was prescribed")


def poisoning(case: Case) -> Iterator[Edit]:
    """An overdose takes the code of each of its drugs, with the intent that the report gives."""
    unnamed = case.assigned(f"{_UNNAMED} T14.91")
    spans = [x for x in case.report.affirmed(Marker.OVERDOSE) if unnamed or case.is_listed(x)]
    if not (spans := spans + [x for own in unnamed for x in own.evidence]):
        return
    is_meant = case.assigned("T14.91 T50.902 T65.92") or case.report.affirmed(Marker.INTENTIONAL)
    intent, other = (INTENTIONAL, ACCIDENTAL) if is_meant else (ACCIDENTAL, INTENTIONAL)
    for drug, fact in _drugs(case):
        code, span = drug.code_of(intent), fact.evidence[0]
        is_taken = any(are_near(x, span) and case.beside(x, [fact]) for x in spans)
        if code and is_taken and not code.startswith(_ALCOHOL) and not case.assigned(code[:6]):
            yield Add(code, replace(fact, role="listed"), "the drug of the poisoning")
            for heir in case.assigned(code[:6])[:1]:
                yield from (
                    Drop(x, f"its drug gives {code}", heir) for x in case.assigned(_UNNAMED) if x is not heir
                )
        for finding in case.assigned(drug.code_of(other)) if code and is_meant else ():
            yield Replace(finding, code, "the report gives the intent")


def _drugs(case: Case, *markers: Marker) -> Iterator[tuple[DrugClass, Finding]]:
    """Those with any of the markers. One that is left off, or causes an allergy, is not also taken."""
    for fact in case.facts_with(*markers) if markers else case.facts:
        own = fact.details.markers
        if fact.role == "drug" and all(
            (x in own) == (x in markers) for x in (Marker.ALLERGIC, Marker.UNDERDOSED)
        ):
            yield drug_classes()[fact.details.drug_class], replace(fact, context="affirmed")
