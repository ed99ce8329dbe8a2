"""Codes that others call for, and those that a drug's name or a figure gives."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise

from icd_model.documents import Span
from icd_model.results import RankedCode
from icd_model.rules.checks.ranges import covers
from icd_model.rules.context import Mention
from icd_model.rules.guidelines.case import Case, are_near
from icd_model.rules.guidelines.tables import Words, pairs, phrases, tables
from icd_model.text.context.cues import Section
from icd_model.text.folding import fold_phrase

_FIGURE = re.compile(r"\D{1,12}(\d\d)(?!\d)")
_SCORE = 0.8
_ADULT = 20
_BESIDE = 30
_WEEKS = frozenset(map(str, range(10, 43)))


def instructions(case: Case, words: Words) -> None:
    """Follows the notes "code first" and "use additional code"."""
    for ranges, listed in pairs(tables().code_first):
        first, _, default = listed.partition(" > ")
        if (codes := case.assigned(ranges)) and not case.assigned(first):
            named = next((x for x in case.passed_over if covers(first, x.code)), None)
            case.give(named.code if named else default, named or codes[0], f"required with {codes[0].code}")
    for code in case.assigned() if case.setting == "inpatient" else ():
        wanted = case.called_for(code.code)
        for other in case.passed_over:
            if covers(wanted, other.code) and not case.assigned(other.code[:3]):
                case.give(other.code, other, f"a note on {code.code} asks for it")


def body_mass(case: Case, words: Words) -> None:
    if not (diagnoses := case.assigned(tables().weight)) or (case.passage.age or _ADULT) < _ADULT:
        return
    for start, end, word in case.words_beginning(words.body_mass):
        if word in phrases(words.body_mass) and (figure := _FIGURE.match(case.passage.text, end)):
            index = int(figure[1])
            band = (
                "1" if index < 20 else index if index < 40 else 41 + sum(index >= x for x in (45, 50, 60, 70))
            )
            case.give(f"Z68.{band}", _source(Span(start, figure.end())), f"reported with {diagnoses[0].code}")
            return


def allergies(case: Case, words: Words) -> None:
    if any(part.section is Section.ALLERGIES for part in case.sections):
        for code, mention in _drugs(case, tables().allergens):
            if mention.section is Section.ALLERGIES:
                case.give(code, _source(mention.span), "listed among the allergies")


def long_term_drugs(case: Case, words: Words) -> None:
    for code, mention in _drugs(case, tables().long_term):
        is_taken = mention.section is Section.MEDICATIONS or _follows(case, mention, words.taking)
        is_relevant = case.setting == "inpatient" or (code == "Z79.4" and case.assigned("E08-E09 E11-E13"))
        if is_taken and is_relevant and mention.section is not Section.ALLERGIES:
            case.give(code, _source(mention.span), "a long-term drug")


def adverse_effects(case: Case, words: Words) -> None:
    """A drug that the report blames for a finding."""
    for code, mention in _drugs(case, tables().adverse) if words.caused else ():
        after = fold_phrase(case.passage.text[mention.span.end : mention.span.end + _BESIDE])
        is_blamed = _follows(case, mention, words.caused) or after.partition(" ")[0] in phrases(words.causing)
        is_present = mention.context == "affirmed" and mention.section is not Section.ALLERGIES
        if is_blamed and is_present and not case.assigned(code[:5]) and code in case.hierarchy.code_set:
            case.give(code, _source(mention.span), "a drug's adverse effect")


def poisoning(case: Case, words: Words) -> None:
    """An overdose takes its drug's code, with the intent that the report gives."""
    for overdose in case.assigned("T50.901-T50.902"):
        intent = "2" if case.assigned("T14.91 T50.902") else "1"
        for adverse, mention in _drugs(case, tables().adverse):
            drug, _, ending = adverse.rpartition("5")
            if any(are_near(span, mention.span) for span in overdose.evidence):
                case.exchange(overdose, drug + intent + ending, f"the drug of {overdose.code}")


def gestation(case: Case, words: Words) -> None:
    if not case.assigned("O09-O9A Z33-Z34") or case.assigned("Z3A"):
        return
    written, starts, ends, _ = case.words
    for at, (figure, unit) in enumerate(pairwise(written)):
        if figure in _WEEKS and unit in phrases(words.weeks):
            case.give(f"Z3A.{figure}", _source(Span(starts[at], ends[at + 1])), "the weeks of gestation")
            return


def _drugs(case: Case, listed: str) -> Iterator[tuple[str, Mention]]:
    """Each one that is the patient's, with its code."""
    for start, end, word in case.words_beginning(_names(listed)):
        span = Span(start, end)
        mention = case.contexts.mention(span, _source(span))
        if mention.context in {"affirmed", "historical"}:
            yield _code_of(listed, word), mention


def _follows(case: Case, mention: Mention, listed: str) -> bool:
    before = fold_phrase(case.passage.text[max(mention.span.start - _BESIDE, 0) : mention.span.start])
    return f" {before}".endswith(_endings(listed))


@cache
def _endings(listed: str) -> tuple[str, ...]:
    return tuple(f" {phrase}" for phrase in phrases(listed))


@lru_cache(maxsize=10_000)
def _code_of(listed: str, drug: str) -> str:
    return next(code for beginning, code in _by_beginning(listed).items() if drug.startswith(beginning))


@cache
def _names(listed: str) -> str:
    return ", ".join(_by_beginning(listed))


@cache
def _by_beginning(listed: str) -> dict[str, str]:
    return {name: code for code, names in pairs(listed) for name in names.split()}


def _source(span: Span) -> RankedCode:
    return RankedCode("", "", _SCORE, True, evidence=(span,))
