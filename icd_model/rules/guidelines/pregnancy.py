"""A mother's record: the weeks, the delivery, and the obstetric code of each condition."""

from bisect import bisect_right
from collections.abc import Iterator

from msgspec.structs import replace

from icd_model.codes.guidelines import guidelines, rows_for
from icd_model.languages.folders import folded_phrases
from icd_model.languages.folding import fold_phrase
from icd_model.languages.wording import Marker
from icd_model.reading.facts import gestation_in
from icd_model.records.findings import Finding
from icd_model.rules.edits import Add, Drop, Edit, Replace
from icd_model.rules.guidelines.case import Case
from icd_model.rules.guidelines.newborns import is_newborn
from icd_model.text.context.cues import DIAGNOSES, Section

_PREGNANT, _ENDED_EARLY, _AFTER_BIRTH = "O09-O9A Z33.1 Z34 Z37 Z3A", "O00-O08 Z33.2", "O85-O92 Z39"
_COMPLICATIONS, _EARLIER_CESAREAN = "O10-O77 O85-O9A", "O34.21"
_LATER_TRIMESTERS, _FEWEST_WEEKS, _MOST_WEEKS = ("Z3A.14", "Z3A.28"), 8, 42
_ONE_OF_ITS_KIND = {"O32", "O48", "O69", "O70", "O72"}
_OF_THIS_STAY = {Section.PROCEDURES, Section.STEPS, Section.COURSE, *DIAGNOSES}
_WITH_FETUS = len("O32.1XX0")


def delivery(case: Case) -> Iterator[Edit]:
    """The outcome, and what the story of the labour names."""
    if case.setting == "outpatient" or not (born := _birth(case)):
        return
    for fact in case.stated("O00-O9A"):
        is_own = fact.context == "affirmed" or (
            fact.context == "historical" and fact.code[:6] == _EARLIER_CESAREAN
        )
        if is_own and not case.assigned(
            fact.code[:3] if fact.code[:3] in _ONE_OF_ITS_KIND else fact.code[:5]
        ):
            yield Add(fact.code, replace(fact, context="affirmed"), "named in the story of the delivery")
    if not case.assigned("Z37"):
        is_twins = case.assigned("O30.0") or case.report.affirmed(Marker.TWINS)
        is_dead = case.assigned("O36.4") or case.report.affirmed(Marker.STILLBORN)
        yield Add(f"Z37.{2 * bool(is_twins) + bool(is_dead)}", born, "the outcome of the delivery")
    for finding in case.assigned("O09 Z33.1 Z34 Z39"):
        yield Drop(finding, "not reported with a delivery")


def uncomplicated(case: Case) -> Iterator[Edit]:
    """The codes for a normal pregnancy or delivery stand only with no complication."""
    if complications := case.assigned(_COMPLICATIONS):
        for finding in case.assigned("O80-O82 Z34"):
            yield Drop(finding, f"not reported with {complications[0].code}", complications[0])
    elif (outcome := case.assigned("Z37.0")) and not case.assigned("O80-O82"):
        is_cesarean = case.report.affirmed(Marker.CESAREAN)
        yield Add("O82" if is_cesarean else "O80", outcome[0], "a delivery with no complication")
    elif case.setting == "outpatient" and (weeks := case.assigned("Z3A")) and not case.assigned("A00-Z34"):
        yield Add("Z34.90", weeks[0], "a pregnancy with no complication")


def gestation(case: Case) -> Iterator[Edit]:
    given = case.assigned("Z3A")
    if ended := case.assigned(_ENDED_EARLY):
        yield from (Drop(x, f"not reported with {ended[0].code}") for x in given)
    elif (_is_pregnant(case) or _is_called_pregnant(case)) and (weeks := gestation_in(case.report)):
        figure = int(weeks.details.figure or 0)
        code = f"Z3A.{1 if figure < _FEWEST_WEEKS else 49 if figure > _MOST_WEEKS else figure:02}"
        yield Add(code, weeks, "the weeks of gestation")
        yield from (Drop(x, f"the gestation is {code}") for x in given if x.code != code)


def conditions(case: Case) -> Iterator[Edit]:
    """A condition is taken to complicate the pregnancy, and has an obstetric code too, or instead."""
    for finding in case.assigned() if case.is_cm and _is_pregnant(case) else ():
        for row in rows_for(guidelines().obstetric, finding.code)[:1]:
            if own := case.assigned(row.others or row.code[:5]):
                yield from [Drop(finding, f"part of {own[0].code}", own[0])] * (not row.stays)
            elif not row.stays:
                yield Replace(finding, row.code, f"{finding.code} in a pregnancy")
            elif finding.role == "listed":
                yield Add(row.code, finding, f"{finding.code} in a pregnancy")


def trimester(case: Case) -> Iterator[Edit]:
    """The character for childbirth if there was one and the code has it, or else that of the trimester."""
    if not (findings := case.assigned("O09-O9A Z34")) or not (stages := _stages(case)):
        return
    is_single = not case.assigned("O30-O31")
    for finding in findings:
        code = finding.code
        if len(code) == _WITH_FETUS and is_single and f"{code[:-1]}0" in case.hierarchy.code_set:
            code = f"{code[:-1]}0"
        code = next(filter(None, (_at_stage(case, code, x) for x in stages)), code)
        yield Replace(finding, code, "at this stage of the pregnancy")


def _is_pregnant(case: Case) -> bool:
    """Or was, when the stay began."""
    found = case.assigned(_PREGNANT)
    return bool(found) and bool(case.assigned("Z37") or not case.assigned(f"{_AFTER_BIRTH} {_ENDED_EARLY}"))


def _is_called_pregnant(case: Case) -> bool:
    return bool(case.report.affirmed(Marker.PREGNANT)) and not (
        is_newborn(case) or case.assigned(_AFTER_BIRTH)
    )


def _birth(case: Case) -> Finding | None:
    """What shows that the patient gave birth during this stay."""
    report = case.report
    if (Marker.PREGNANCY not in report.marked and not case.assigned("O60-O82")) or is_newborn(case):
        return None
    if given := [x for x in case.assigned("Z37 O80-O82") if x.context == "affirmed"]:
        return None if case.assigned(_AFTER_BIRTH) and not report.affirmed(Marker.DELIVERED) else given[0]
    titled = [x for x in report.affirmed(Marker.CESAREAN) if report.section_of(x) is Section.PROCEDURES]
    told = [x for x in report.affirmed(Marker.VAGINAL) if report.section_of(x) in _OF_THIS_STAY]
    spans = report.affirmed(Marker.DELIVERED) or titled or told
    is_mothers = spans and (titled or Marker.MOTHER in report.marked or case.assigned("O09-O9A Z3A"))
    return Finding("", "", 0.8, (spans[0],), role="status") if is_mothers else None


def _stages(case: Case) -> list[str]:
    """The words that a title should have, the best first."""
    wording, weeks = case.naming.wording, case.assigned("Z3A.01-Z3A.49")
    if not (trimesters := folded_phrases(wording.trimesters)):
        return []
    is_delivery = case.assigned("Z37")
    if weeks:
        own = [trimesters[bisect_right(_LATER_TRIMESTERS, weeks[0].code)]]
    elif is_delivery or case.report.affirmed(Marker.TERM):
        own = trimesters[-1:]
    else:
        text = " ".join(case.report.words[0])
        own = [x for x in trimesters if x in text][-1:]
    return (folded_phrases(wording.childbirth) if is_delivery else []) + own


def _at_stage(case: Case, code: str, stage: str) -> str | None:
    """It differs in one character, as O14.14 from O14.10, or is a level up, as O99.02 from O99.019."""
    code_set, trimesters = case.hierarchy.code_set, folded_phrases(case.naming.wording.trimesters)

    def says(other: str, words: str) -> bool:
        return other in code_set and words in fold_phrase(code_set.describe(other))

    if says(code, stage):
        return code
    for at in reversed(range(len("O00."), min(len(code), _WITH_FETUS - 1))):
        others = [f"{code[:at]}{x}{code[at + 1 :]}" for x in "1234"]
        if any(says(x, trimesters[-1]) or says(x, trimesters[0]) for x in others):
            others += [f"{code[: at - 1]}2"] * (code[at - 1] == "1" and stage not in trimesters)
            return next((x for x in others if says(x, stage) and x not in case.hierarchy.children), None)
    return other if code[5:6] == "1" and says(other := f"{code[:5]}2{code[6:]}", stage) else None
