"""Whether a finding is the patient's present condition, a past one, a relative's, or only suspected."""

from bisect import bisect_left

from msgspec.structs import replace

from icd_model.results import RankedCode
from icd_model.rules.checks.ranges import covers
from icd_model.rules.context import Mention
from icd_model.rules.guidelines.case import Case
from icd_model.rules.guidelines.tables import Words, is_symptom, looked_up, phrases, tables
from icd_model.text.context.cues import Section
from icd_model.text.tokeniser import SENTENCE

_NEVER_CODED = (Section.ALLERGIES, Section.MEDICATIONS)
_ONLY_SUPPORTING = (Section.FINDINGS, Section.PLAN, Section.PROCEDURES)
_TREATABLE, _SOLID_CANCERS, _COURSE_WITHIN = "A15-A19 C00-C96", "C00-C76", 12
_AFTER_SURGERY, _PLAN_WITHIN = "Z89-Z90 Z93-Z98", 3
_SHORT = 7
_OUTSIDE = "not among the diagnoses"


def special_chapters(case: Case, words: Words) -> None:
    """Obstetric and newborn codes need a reason."""
    age, sex = case.passage.age, case.passage.sex
    for ranges, listed, given, barred in (
        ("O00-O9A", words.pregnancy, False, sex == "male"),
        ("P00-P96", words.newborn, age is not None and age < 1, False),
    ):
        for code in case.assigned(ranges) if listed and not given else ():
            if barred or not case.words_beginning(listed):
                case.drop(code, f"nothing shows a {'pregnancy' if ranges[0] == 'O' else 'newborn'}")


def history(case: Case, words: Words) -> None:
    for code in case.assigned():
        if _is_to_come(case, code, words):
            case.drop(code, "an operation of this stay, and no status yet")
        if not _is_over(case, code, words):
            continue
        mentions, headings = case.mentions(code), {part.start for part in case.sections}
        # A heading of past history also lists the habits and the tumours that are still there.
        is_listed = all(x.section is Section.PAST and x.cue and x.cue.start in headings for x in mentions)
        past = None if is_listed and code.code.startswith("F") else looked_up(tables().history, code.code)
        if past and case.exchange(code, past, f"history of {code.code}", "in the past, so coded as"):
            continue
        if covers(tables().ending, code.code) or case.hierarchy.code_set.system == "pcs":
            case.drop(code, "in the past")


def _is_to_come(case: Case, code: RankedCode, words: Words) -> bool:
    return (
        covers(_AFTER_SURGERY, code.code)
        and all(mention.context == "affirmed" for mention in case.mentions(code))
        and case.is_beside(code, phrases(words.planned), _PLAN_WITHIN)
    )


def _is_over(case: Case, code: RankedCode, words: Words) -> bool:
    if not covers(_TREATABLE, code.code):
        return code.context == "historical"
    if covers(_SOLID_CANCERS, code.code) and case.is_beside(code, phrases(words.cured), _COURSE_WITHIN):
        return True
    return code.context == "historical" and not case.is_beside(code, phrases(words.treated), _COURSE_WITHIN)


def family_history(case: Case, words: Words) -> None:
    for code in case.found:
        if (own := case.mentions(code, ("family",))) and (wanted := looked_up(tables().family, code.code)):
            source = replace(code, evidence=tuple(x.span for x in own), context="affirmed", cue=None)
            case.give(wanted, source, f"a relative's {code.code}")


def doubt(case: Case, words: Words) -> None:
    for code in case.assigned() if case.setting == "outpatient" else ():
        if code.context == "uncertain":
            case.drop(code, "not established, in an outpatient")


def sections(case: Case, words: Words) -> None:
    """The diagnoses carry the codes. A report that lists none is one assessment."""
    if not case.sections or case.hierarchy.code_set.system == "pcs":
        return
    codes, carried = case.assigned(), {code.code for code in _carried(case)}
    for code in codes:
        places = {mention.section for mention in case.mentions(code)} or {Section.NARRATIVE}
        if code.code in carried:
            continue
        if places <= {*_NEVER_CODED} and not covers(tables().standing, code.code):
            case.drop(code, "named only among the allergies or the medications")
        elif carried and not (case.setting == "inpatient" and _is_background(code, places)):
            case.drop(code, _OUTSIDE)
            case.passed_over.append(code)
        elif places <= {*_ONLY_SUPPORTING, *_NEVER_CODED} and is_symptom(code.code) and len(codes) > 1:
            case.drop(code, "named only in the examination, the results or the plan")


def _is_background(code: RankedCode, places: set[Section]) -> bool:
    return covers(tables().standing, code.code) or (Section.PAST in places and not is_symptom(code.code))


def _carried(case: Case) -> list[RankedCode]:
    """The codes of the problems' titles and of assessments in prose, or else of the complaint."""
    placed = [(mention, code) for code in case.assigned() for mention in case.mentions(code)]
    placed.sort(key=lambda pair: pair[0].span.start)
    starts, (parts, problems) = [mention.span.start for mention, _ in placed], case.outline
    openings = [problem.start for problem in problems]

    def between(start: int, end: int) -> list[RankedCode]:
        return [code for _, code in placed[bisect_left(starts, start) : bisect_left(starts, end)]]

    carried = []
    for problem in problems:
        within = between(problem.start, problem.end)
        diseases = [code for code in within if not is_symptom(code.code)]
        carried += between(problem.start, problem.title_end) or (diseases or within)[:1]
    for part in parts:
        is_listed = bisect_left(openings, part.start) < bisect_left(openings, part.end)
        if not (is_listed and carried) or part.section is Section.PRINCIPAL:
            prose = _less_detail(
                case, placed[bisect_left(starts, part.start) : bisect_left(starts, part.end)]
            )
            carried += [x for x in prose if x.context != "historical" or case.setting == "inpatient"] or prose
    if parts and not carried:
        return [code for mention, code in placed if mention.section is Section.COMPLAINT]
    return carried


def _less_detail(case: Case, placed: list[tuple[Mention, RankedCode]]) -> list[RankedCode]:
    """Once an assessment has named a disease, a symptom in a long sentence only describes it."""
    first = next((at for at, (_, code) in enumerate(placed) if not is_symptom(code.code)), len(placed))
    return [
        code
        for at, (mention, code) in enumerate(placed)
        if at < first
        or not is_symptom(code.code)
        or len(case.around(mention.span, SENTENCE, _SHORT)) <= _SHORT
    ]
