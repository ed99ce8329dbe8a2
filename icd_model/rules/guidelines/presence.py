"""Whether a finding is the patient's present condition, a past one, a relative's, or only suspected."""

from msgspec.structs import replace

from icd_model.results import RankedCode
from icd_model.rules.checks.ranges import covers
from icd_model.rules.guidelines.case import Case
from icd_model.rules.guidelines.tables import Words, is_symptom, looked_up, phrases, tables
from icd_model.text.context.cues import Section
from icd_model.text.problems import DIAGNOSES

_NEVER_CODED = (Section.ALLERGIES, Section.MEDICATIONS)
_ONLY_SUPPORTING = (Section.FINDINGS, Section.PLAN, Section.PROCEDURES)
_OUTSIDE = "not among the diagnoses"


def special_chapters(case: Case, words: Words) -> None:
    """Obstetric and newborn codes need a reason."""
    age, sex = case.passage.age, case.passage.sex
    for ranges, listed, given, barred in (
        ("O00-O9A", words.pregnancy, False, sex == "male"),
        ("P00-P96", words.newborn, age is not None and age < 1, False),
    ):
        if listed and not given and (codes := case.assigned(ranges)):
            beginnings = tuple(phrases(listed))
            if barred or not any(word.startswith(beginnings) for word in case.words[0]):
                for code in codes:
                    case.drop(code, f"nothing shows a {'pregnancy' if ranges[0] == 'O' else 'newborn'}")


def history(case: Case, words: Words) -> None:
    for code in case.assigned():
        if code.context != "historical":
            continue
        mentions = case.mentions(code)
        # A heading of past history also lists the habits and the tumours that are still there.
        is_listed = all(
            x.section is Section.PAST and x.cue and x.cue.start in {p.start for p in case.sections}
            for x in mentions
        )
        past = None if is_listed and code.code.startswith("F") else looked_up(tables().history, code.code)
        if past and case.exchange(code, past, f"history of {code.code}", "in the past, so coded as"):
            continue
        if covers(tables().ending, code.code) or case.hierarchy.code_set.system == "pcs":
            case.drop(code, "in the past")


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
    codes, carried = case.assigned(), _carried(case)
    for code in codes:
        places = {mention.section for mention in case.mentions(code)} or {Section.NARRATIVE}
        if any(code is x for x in carried):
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
    """The codes of the problems' titles, or else of the assessment's prose, or else of the complaint."""
    placed = [(mention, code) for code in case.assigned() for mention in case.mentions(code)]
    carried = []
    for problem in case.outline.problems:
        within = [(x.span.start, code) for x, code in placed if problem.start <= x.span.start < problem.end]
        titled = [code for start, code in within if start < problem.title_end]
        diseases = [pair for pair in within if not is_symptom(pair[1].code)]
        carried += titled or [code for _, code in sorted(diseases or within, key=lambda pair: pair[0])[:1]]
    if not carried:
        carried = [code for mention, code in placed if mention.section in DIAGNOSES]
        carried = [x for x in carried if x.context != "historical" or case.setting == "inpatient"] or carried
    if case.outline.parts and not carried:
        return [code for mention, code in placed if mention.section is Section.COMPLAINT]
    return carried
