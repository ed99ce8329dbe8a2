"""Describes each possible finding of a report, for the trees that say whether a coder would report it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log1p

from icd_model.codes.guidelines import code_for, guidelines, is_symptom
from icd_model.languages.wording import Marker
from icd_model.reading.candidates import FAMILY_COLUMNS, family_of
from icd_model.reading.linking import Link
from icd_model.reading.phrase import Phrase
from icd_model.reading.reader import Reading
from icd_model.reading.statements import Form
from icd_model.records.findings import Finding
from icd_model.records.results import Setting
from icd_model.text.context.cues import DIAGNOSES, Section

_NAMES = """
link margin rank shared explained_share clause_share weight statement_words first_word after_joiner has_no_diagnosis
form is_final is_provisional is_complaint is_past is_course is_findings is_narrative problem place position
uncertain historical standing ending has_history_code lacks_side outpatient is_operation has_course report_words
final_best final_count final_disease title_best statement_best better_in_category final_in_category repeats
model_score model_category mentions is_admitted_for is_refined
"""
COLUMNS = (*_NAMES.split(), *FAMILY_COLUMNS)
_NONE = -9.0
_SECTIONS = (
    Section.PROVISIONAL,
    Section.COMPLAINT,
    Section.PAST,
    Section.COURSE,
    Section.FINDINGS,
    Section.NARRATIVE,
)


@dataclass(slots=True)
class Possible:
    """A finding that the report may be coded for."""

    finding: Finding
    phrase: Phrase
    link: Link
    rank: int
    """Among the links of its statement."""

    @property
    def is_final(self) -> bool:
        return self.phrase.statement.section in DIAGNOSES


def describe(reading: Reading, possible: Sequence[Possible], setting: Setting) -> Iterator[tuple[float, ...]]:
    """A row each, in the order of COLUMNS."""
    report, final = reading.report, [x for x in possible if x.is_final]
    sure = [x for x in final if x.link.log_odds > -1]
    titles, statements, categories = defaultdict(list), defaultdict(list), defaultdict(list)
    for each in possible:
        statements[each.phrase].append(each.link.log_odds)
        categories[each.finding.code[:3]].append(each)
        if each.phrase.statement.form is Form.TITLE:
            titles[each.phrase.statement.problem].append(each.link.log_odds)
    scores, mentions = defaultdict[str, float](float), Counter[str]()
    for own in reading.suggested:
        for key in (own.code[:7], f"{own.code[:3]}*"):
            scores[key] = max(scores[key], own.score)
        mentions[own.code[:3]] = max(mentions[own.code[:3]], len(own.evidence) * (own.score > 0.3))
    sections = {part.section for part in report.sections}
    whole = (
        setting == "outpatient", not sections.isdisjoint({Section.PROCEDURES, Section.STEPS}), Section.COURSE in sections,
        log1p(len(report.words[0])), max((x.link.log_odds for x in final), default=_NONE), len(sure),
        any(not is_symptom(x.finding.code) and x.finding.context != "uncertain" for x in sure),
    )  # fmt: skip
    admitted = [x.span.end for x in report.markers if x.meaning is Marker.ADMITTED]
    for each in possible:
        finding, phrase, link, statement = each.finding, each.phrase, each.link, each.phrase.statement
        code, explained, clause = finding.code, link.best.explained, phrase.clauses_of(link.best.words)
        kin = [x for x in categories[code[:3]] if x is not each]
        first = (explained & -explained).bit_length() - 1
        yield (
            link.log_odds, link.log_odds - (link.rivals[0][1] if link.rivals else _NONE), each.rank, link.shared,
            phrase.weight_of(explained) / (sum(phrase.weights) or 1),
            phrase.weight_of(explained & clause) / (phrase.weight_of(clause) or 1), phrase.weight_of(explained),
            len(phrase.words), first, not phrase.clauses[0] & explained, phrase.gives_no_diagnosis, statement.form,
            each.is_final, *(statement.section is x for x in _SECTIONS), statement.problem, statement.place,
            statement.span.start / len(report.passage.text), finding.context == "uncertain",
            finding.context == "historical", code in guidelines().standing, code in guidelines().ending,
            bool(code_for(guidelines().history, code)), "side" in finding.missing, *whole,
            max(titles.get(statement.problem, [_NONE])) if statement.form is not Form.MENTION else _NONE,
            max(statements[phrase]),
            max((x.link.log_odds for x in kin if x.finding.code != code), default=_NONE) - link.log_odds,
            any(x.is_final and x.finding.code != code and x.link.log_odds > -1 for x in kin),
            sum(x.finding.code == code for x in kin), scores[code[:7]], scores[f"{code[:3]}*"], mentions[code[:3]],
            any(0 <= finding.evidence[0].start - x < 80 for x in admitted), link.best.words != explained, *family_of(code),
        )  # fmt: skip
