"""Codes that others call for, and the one that a body mass index gives."""

from collections.abc import Iterator

from icd_model.codes.guidelines import code_for, guidelines, rows_for
from icd_model.codes.ranges import covers
from icd_model.languages.wording import Marker
from icd_model.records.findings import Finding
from icd_model.rules.edits import Add, Edit
from icd_model.rules.guidelines.case import Case

_ADULT, _LIKELY, _FAINTEST = 20, 0.5, 0.25
_ORGANISMS = "B95-B97"


def instructions(case: Case) -> Iterator[Edit]:
    """Follows the notes "code first" and "use additional code"."""
    for row in guidelines().code_first.rows:
        if (found := case.assigned(row.codes)) and not case.assigned(row.others):
            named = next(filter(_is_likely, case.unreported(row.others)), None)
            own = (x.code for x in found[0].alternatives if covers(row.others, x.code))
            code = named.code if named else next(own, row.code)
            yield Add(code, named or found[0], f"required with {found[0].code}")
    passed_over = case.passed_over() if case.setting == "inpatient" else []
    organisms = [x for x in case.unreported(_ORGANISMS) if x.is_built and x.role == "listed"]
    others = [*filter(_is_likely, passed_over), *(x for x in organisms if x.score > _FAINTEST)]
    for finding in (x for x in case.assigned() if others and x.code[0] != "Z"):
        wanted = case.called_for(finding.code)
        for other in others:
            if covers(wanted, other.code) and not case.assigned(other.code[:3]):
                yield Add(other.code, other, f"a note on {finding.code} asks for it")


def companions(case: Case) -> Iterator[Edit]:
    """What is reported with a diagnosis from wherever the report names it, as a stroke's deficits are."""
    for finding in case.assigned() if case.is_cm else ():
        for row in rows_for(guidelines().companions, finding.code) if finding.context != "historical" else ():
            for other in (*case.unreported(row.others), *case.stated(row.others)):
                if (
                    other.score > _LIKELY
                    and other.context == "affirmed"
                    and not case.assigned(other.code[:3])
                ):
                    yield Add(other.code, other, f"reported with {finding.code}")


def body_mass(case: Case) -> Iterator[Edit]:
    diagnoses, is_adult = (
        case.assigned(guidelines().weight.codes),
        (case.report.passage.age or _ADULT) >= _ADULT,
    )
    for fact in case.facts_with(Marker.BODY_MASS)[:1] if diagnoses and is_adult else ():
        index = int(fact.details.figure or 0)
        band = "1" if index < 20 else index if index < 40 else 41 + sum(index >= x for x in (45, 50, 60, 70))
        yield Add(f"Z68.{band}", fact, f"reported with {diagnoses[0].code}")


def _is_likely(finding: Finding) -> bool:
    """And still there."""
    is_over = finding.context == "historical" and code_for(guidelines().history, finding.code)
    return (finding.is_passed_over or finding.score > _LIKELY) and not is_over
