"""Codes that others call for, and those that a drug's name or a figure gives."""

from collections.abc import Iterator

from msgspec.structs import replace

from icd_model.codes.guidelines import guidelines
from icd_model.codes.ranges import covers
from icd_model.languages.wording import Marker
from icd_model.records.findings import Finding
from icd_model.rules.edits import Add, Edit, Replace
from icd_model.rules.guidelines.case import Case, are_near
from icd_model.rules.guidelines.drugs import ACCIDENTAL, ADVERSE, INTENTIONAL, DrugClass, drug_classes

_ADULT = 20


def instructions(case: Case) -> Iterator[Edit]:
    """Follows the notes "code first" and "use additional code"."""
    passed_over = case.passed_over()
    for row in guidelines().code_first.rows:
        if (found := case.assigned(row.codes)) and not case.assigned(row.others):
            named = next((x for x in passed_over if covers(row.others, x.code)), None)
            yield Add(named.code if named else row.code, named or found[0], f"required with {found[0].code}")
    for finding in case.assigned() if case.setting == "inpatient" and passed_over else ():
        wanted = case.called_for(finding.code)
        for other in passed_over:
            if covers(wanted, other.code) and not case.assigned(other.code[:3]):
                yield Add(other.code, other, f"a note on {finding.code} asks for it")


def body_mass(case: Case) -> Iterator[Edit]:
    diagnoses, is_adult = (
        case.assigned(guidelines().weight.codes),
        (case.report.passage.age or _ADULT) >= _ADULT,
    )
    for fact in case.facts_with(Marker.BODY_MASS)[:1] if diagnoses and is_adult else ():
        index = int(fact.details.figure or 0)
        band = "1" if index < 20 else index if index < 40 else 41 + sum(index >= x for x in (45, 50, 60, 70))
        yield Add(f"Z68.{band}", fact, f"reported with {diagnoses[0].code}")


def allergies(case: Case) -> Iterator[Edit]:
    for drug, fact in _drugs(case, Marker.ALLERGIC):
        yield Add(drug.allergy, fact, "listed among the allergies")


def long_term_drugs(case: Case) -> Iterator[Edit]:
    for drug, fact in _drugs(case, Marker.TAKING):
        if case.setting == "inpatient" or (drug.long_term == "Z79.4" and case.assigned("E08-E09 E11-E13")):
            yield Add(drug.long_term, fact, "a long-term drug")


def adverse_effects(case: Case) -> Iterator[Edit]:
    """A drug that the report blames for a finding."""
    for drug, fact in _drugs(case, Marker.CAUSED, Marker.CAUSING):
        code = drug.code_of(ADVERSE)
        if fact.context == "affirmed" and code in case.hierarchy.code_set and not case.assigned(code[:5]):
            yield Add(code, fact, "a drug's adverse effect")


def poisoning(case: Case) -> Iterator[Edit]:
    """An overdose takes its drug's code, with the intent that the report gives."""
    for overdose in case.assigned("T50.901-T50.902"):
        intent = INTENTIONAL if case.assigned("T14.91 T50.902") else ACCIDENTAL
        for drug, fact in _drugs(case):
            if any(are_near(span, fact.evidence[0]) for span in overdose.evidence):
                yield Replace(overdose, drug.code_of(intent), f"the drug of {overdose.code}")


def gestation(case: Case) -> Iterator[Edit]:
    if case.assigned("O09-O9A Z33-Z34") and not case.assigned("Z3A"):
        for fact in case.facts_with(Marker.WEEKS)[:1]:
            yield Add(f"Z3A.{fact.details.figure:02.0f}", fact, "the weeks of gestation")


def _drugs(case: Case, *markers: Marker) -> Iterator[tuple[DrugClass, Finding]]:
    """Those with any of the markers. One that the patient is allergic to is not also taken."""
    for fact in case.facts_with(*markers) if markers else case.facts:
        if fact.role == "drug" and (Marker.ALLERGIC in fact.details.markers) == (Marker.ALLERGIC in markers):
            yield drug_classes()[fact.details.drug_class], replace(fact, context="affirmed")
