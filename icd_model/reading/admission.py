"""Describes each possible finding of a report, for the trees that say whether a coder would report it."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log1p

from icd_model.codes.guidelines import code_for, guidelines, is_symptom
from icd_model.languages.vocabulary import commonness
from icd_model.languages.wording import Marker
from icd_model.reading.candidates import FAMILY_COLUMNS, family_of
from icd_model.reading.linking import USERS_OWN, Link
from icd_model.reading.phrase import Phrase, bits_of
from icd_model.reading.reader import Reading
from icd_model.reading.statements import Form
from icd_model.records.findings import Finding
from icd_model.records.results import Setting
from icd_model.text.context.cues import Section

_SECTIONS = (
    Section.PROVISIONAL, Section.COMPLAINT, Section.PAST, Section.COURSE, Section.FINDINGS, Section.NARRATIVE,
    Section.PROCEDURES, Section.STEPS, Section.PLAN, Section.SOCIAL,
)  # fmt: skip
_OF_THE_LINK = """
link margin rank shared explained_share clause_share weight statement_words first_word after_joiner
after_cause has_no_diagnosis form is_final problem place is_refined asserted planned_before planned
is_operated
"""
_OF_THE_CODE = "uncertain historical standing ending has_history_code lacks_side commonness"
_OF_THE_REPORT = """
outpatient is_operation has_course report_words final_best final_count final_disease final_titles
"""
_AMONG_OTHERS = """
position title_best statement_best better_in_category final_in_category repeats model_score model_category
mentions is_admitted_for final_in_chapter better_on_words earlier_sure
"""
COLUMNS = (
    *_OF_THE_LINK.split(), *(f"in_{x.name.lower()}" for x in _SECTIONS), *_OF_THE_CODE.split(),
    *FAMILY_COLUMNS, *_OF_THE_REPORT.split(), *_AMONG_OTHERS.split(),
)  # fmt: skip
SURE = -1.0
"""The log odds of a link that is trusted."""
_NONE, _AFTER_ADMITTED = -9.0, 80


@dataclass(slots=True)
class Possible:
    """A finding that the report may be coded for."""

    finding: Finding
    phrase: Phrase
    link: Link
    rank: int
    """Among the links of its statement."""


def describe(reading: Reading, possible: Sequence[Possible], setting: Setting) -> Iterator[tuple[float, ...]]:
    """A row each, in the order of COLUMNS."""
    whole = _of_the_report(reading, possible, setting)
    for each, others in zip(possible, _among_others(reading, possible), strict=True):
        yield *_of_the_link(each), *_of_the_code(each.finding), *whole, *others


def habits_of(possible: Possible) -> tuple[str, ...]:
    """The kinds that a finding is of, each of which a site may report more or less often than is usual."""
    code, statement = possible.finding.code, possible.phrase.statement
    place = f"{statement.section.name} {statement.form.name}".lower()
    where = "listed" if possible.phrase.is_final else "unlisted"
    if possible.link.log_odds >= USERS_OWN:
        return ()
    return "any", place, code, f"{code[:3]} any", f"{code[:3]} {where}", f"{code[0]} {where}"


def _of_the_link(possible: Possible) -> tuple[float, ...]:
    phrase, link, statement = possible.phrase, possible.link, possible.phrase.statement
    explained, clause, first = link.best.explained, link.best.clause, bits_of(link.best.explained)[0]
    causes = (x.past - phrase.first for x in phrase.report.markers if x.meaning is Marker.CAUSED)
    return (
        link.log_odds, link.log_odds - (link.rivals[0][1] if link.rivals else _NONE), possible.rank,
        link.shared, phrase.weight_of(explained) / (sum(phrase.weights) or 1),
        phrase.weight_of(explained & clause) / (phrase.weight_of(clause) or 1), phrase.weight_of(explained),
        len(phrase.words), first, not phrase.clauses[0] & explained, any(0 < x <= first for x in causes),
        phrase.gives_no_diagnosis, statement.form, phrase.is_final, statement.problem, statement.place,
        link.best.words != explained, *phrase.leads(first),
        phrase.said_by(explained) <= phrase.report.said_in_operation,
        *(statement.section is x for x in _SECTIONS),
    )  # fmt: skip


def _of_the_code(finding: Finding) -> tuple[float, ...]:
    code, known = finding.code, guidelines()
    return (
        finding.context == "uncertain", finding.context == "historical", code in known.standing,
        code in known.ending, bool(code_for(known.history, code)), "side" in finding.missing,
        commonness().get(f"{code[:3]}*", 0), *family_of(code),
    )  # fmt: skip


def _of_the_report(reading: Reading, possible: Sequence[Possible], setting: Setting) -> tuple[float, ...]:
    report, final = reading.report, [x for x in possible if x.phrase.is_final]
    sections, sure = {x.section for x in report.sections}, [x for x in final if x.link.log_odds > SURE]
    return (
        setting == "outpatient", not sections.isdisjoint({Section.PROCEDURES, Section.STEPS}),
        Section.COURSE in sections, log1p(len(report.words[0])),
        max((x.link.log_odds for x in final), default=_NONE), len(sure),
        any(not is_symptom(x.finding.code) and x.finding.context != "uncertain" for x in sure),
        sum(x.phrase.statement.form is Form.TITLE for x in sure),
    )  # fmt: skip


def _among_others(reading: Reading, possible: Sequence[Possible]) -> Iterator[tuple[float, ...]]:
    titles, statements, categories = defaultdict(list), defaultdict(list), defaultdict(list)
    for each in possible:
        statements[each.phrase].append(each.link)
        categories[each.finding.code[:3]].append(each)
        if each.phrase.statement.form is Form.TITLE:
            titles[each.phrase.statement.problem].append(each.link.log_odds)
    scores, mentions = defaultdict[str, float](float), Counter[str]()
    for own in reading.suggested:
        for key in (own.code[:7], f"{own.code[:3]}*"):
            scores[key] = max(scores[key], own.score)
        mentions[own.code[:3]] = max(mentions[own.code[:3]], len(own.evidence) * (own.score > 0.3))
    report, sure = reading.report, [x for x in possible if x.link.log_odds > SURE]
    admitted = [x.span.end for x in report.markers if x.meaning is Marker.ADMITTED]
    chapters = Counter(x.finding.code[0] for x in sure if x.phrase.is_final)
    starts = sorted(x.finding.evidence[0].start for x in sure)
    for each in possible:
        code, link, statement = each.finding.code, each.link, each.phrase.statement
        kin, start = [x for x in categories[code[:3]] if x is not each], each.finding.evidence[0].start
        others = [x for x in kin if x.finding.code != code]
        beside = (x for x in statements[each.phrase] if x is not link and x.best.explained & link.best.words)
        yield (
            each.phrase.first / len(report.words[0]),
            max(titles.get(statement.problem, [_NONE])) if statement.form is not Form.MENTION else _NONE,
            max(x.log_odds for x in statements[each.phrase]),
            max((x.link.log_odds for x in others), default=_NONE) - link.log_odds,
            any(x.phrase.is_final and x.link.log_odds > SURE for x in others), len(kin) - len(others),
            scores[code[:7]], scores[f"{code[:3]}*"], mentions[code[:3]],
            any(0 <= start - x < _AFTER_ADMITTED for x in admitted),
            chapters[code[0]] - (each.phrase.is_final and link.log_odds > SURE),
            max((x.log_odds for x in beside), default=_NONE) - link.log_odds, bisect_left(starts, start),
        )  # fmt: skip
