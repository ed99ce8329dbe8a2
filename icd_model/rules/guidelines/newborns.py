"""A newborn's record, and the chapters that only a mother's or a newborn's may have."""

from bisect import bisect_right
from collections.abc import Iterator

from icd_model.codes.guidelines import guidelines, rows_for
from icd_model.languages.wording import Marker
from icd_model.reading.facts import birth_weight_in, gestation_in
from icd_model.records.findings import Finding
from icd_model.rules.edits import Add, Drop, Edit, Lead, Replace
from icd_model.rules.guidelines.case import Case, share_words

_MOTHERS, _NEWBORNS = "O00-O9A Z33-Z37 Z39 Z3A", "P00-P96 Z38"
_GRAMS = (500, 750, 1000, 1250, 1500, 1750, 2000, 2500)
_BY_GRAMS = ("P07.01", "P07.02", "P07.03", "P07.14", "P07.15", "P07.16", "P07.17", "P07.18", "")
_BY_WEEKS = {x: f"P07.2{max(x - 21, 1)}" for x in range(20, 28)} | {
    x: f"P07.3{x - 27}" for x in range(28, 37)
}
_SURE = 0.7


def is_newborn(case: Case) -> bool:
    """Whether the first person whom the report introduces is one, or its diagnoses are all a newborn's."""
    report = case.report
    if Marker.NEONATE not in report.marked or (report.passage.age or 0) >= 1:
        return False
    first = report.found(Marker.NEONATE, Marker.MOTHER, Marker.OLDER)[0]
    if first.meaning is Marker.NEONATE or report.passage.age is not None:
        return True
    is_relatives = report.contexts.mention(first.span).context == "family"
    return is_relatives or bool(_listed(case, "Z38") and not _listed(case, "O00-O9A"))


def special_chapters(case: Case) -> Iterator[Edit]:
    """Obstetric and newborn codes need a reason. A diagnosis that is listed in so many words is its own."""
    if not case.assigned(f"{_MOTHERS} {_NEWBORNS}") or Marker.PREGNANCY not in case.naming.wording.markers:
        return
    report, newborn = case.report, is_newborn(case)
    age, is_male = report.passage.age, report.passage.sex == "male"
    for finding in case.assigned(_MOTHERS):
        if newborn:
            yield Drop(finding, "the mother's, on a newborn's record")
        elif is_male or not (Marker.PREGNANCY in report.marked or _is_sure(finding)):
            yield Drop(finding, "nothing shows a pregnancy")
    is_older = age >= 1 if age is not None else not report.marked.isdisjoint({Marker.OLDER, Marker.MOTHER})
    for finding in () if newborn or (age is not None and age < 1) else case.assigned(_NEWBORNS):
        if is_older and finding.code not in guidelines().lasting:
            yield Drop(finding, "the patient is no newborn")
        elif not (Marker.NEWBORN in report.marked or _is_sure(finding)):
            yield Drop(finding, "nothing shows a newborn")


def newborn(case: Case) -> Iterator[Edit]:
    if not case.is_cm or not is_newborn(case):
        return
    for finding in case.assigned():
        for row in rows_for(guidelines().perinatal, finding.code)[:1]:
            if own := case.assigned(row.others or row.code[:3]):
                yield Drop(finding, f"part of {own[0].code}", own[0])
            else:
                read = [
                    x.code for x in case.unreported(row.others or row.code[:3]) if share_words(x, finding)
                ]
                yield Replace(finding, (*read, row.code)[0], f"{finding.code} in a newborn")
    yield from _prematurity(case)
    yield from _birth(case)


def _prematurity(case: Case) -> Iterator[Edit]:
    """The figures give the detail, but only the doctor's word gives the diagnosis."""
    if not case.assigned("P07"):
        return
    weeks, weight = gestation_in(case.report), birth_weight_in(case.report)
    for fact, ranges, code in (
        (weeks, "P07.2-P07.3", weeks and _BY_WEEKS.get(int(weeks.details.figure or 0))),
        (weight, "P07.0-P07.1", weight and _BY_GRAMS[bisect_right(_GRAMS, weight.details.figure or 0)]),
    ):
        if fact and code:
            yield from (Replace(x, code, "by the figure in the report") for x in case.assigned(ranges))
            yield Add(code, fact, "by the figure in the report")


def _birth(case: Case) -> Iterator[Edit]:
    report, given = case.report, case.assigned("Z38")
    if case.setting == "outpatient" or (Marker.ARRIVED in report.marked and not given):
        return
    if ways := [
        x for x in report.found(Marker.VAGINAL, Marker.CESAREAN) if x.span.start not in report.denied
    ]:
        is_cesarean = any(x.meaning is Marker.CESAREAN for x in ways)
        code = f"Z38.{3 * bool(report.affirmed(Marker.TWINS))}{int(is_cesarean)}"
        yield from (Replace(x, code, "by the way of the birth") for x in case.assigned("Z38.0 Z38.2"))
        if not given:
            yield Add(code, Finding("", "", 0.7, (ways[0].span,), role="status"), "born during this stay")
    yield from map(Lead, case.assigned("Z38")[:1])


def _listed(case: Case, ranges: str) -> list[Finding]:
    return [x for x in case.assigned(ranges) if _is_sure(x)]


def _is_sure(finding: Finding) -> bool:
    return finding.is_built and finding.role == "listed" and finding.score > _SURE
