"""Proposes the principal diagnosis."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from math import log

from icd_model.codes.spelling import System, parse_code
from icd_model.documents import Document
from icd_model.labels import codes_of
from icd_model.results import RankedCode
from icd_model.rules.checks.ranges import covers
from icd_model.rules.guidelines.case import BEST_MENTIONS, Case
from icd_model.rules.guidelines.tables import Words, is_symptom, looked_up, phrases, tables
from icd_model.text.context.cues import Section
from icd_model.text.problems import DIAGNOSES

_SENTENCE_END = re.compile(r"[.;]\s|$")
_LONGEST_REASON = 200


def propose_principal(case: Case, words: Words, odds: Mapping[str, float]) -> None:
    """The first diagnosis that the report lists or admits for, unless the site's labels favour another."""
    codes = [code for code in case.assigned() if not covers(tables().never_principal, code.code)]
    if codes and case.hierarchy.code_set.system is not System.PCS:
        reasons = _reasons_for_admission(case, words)
        placed = sorted((_place(case, code, reasons), at) for at, code in enumerate(codes))
        rivals = [codes[at] for place, at in placed if place[:2] == placed[0][0][:2]] if odds else []
        best = (
            max(enumerate(rivals), key=lambda x: odds.get(x[1].code[:3], 0) - log(1 + x[0]))[1]
            if rivals
            else codes[placed[0][1]]
        )
        ranges = looked_up(tables().sequenced_first, best.code)
        before = [x for x in case.assigned(ranges) if x.context != "historical"] if ranges else []
        (before or [best])[0].principal = True


def principal_odds(documents: Iterable[Document], system: System) -> dict[str, float]:
    """For each category, how much likelier than usual it is to be the principal one, in log odds."""
    seen, chosen = Counter[str](), Counter[str]()
    for document in documents:
        if not document.lines and (principal := parse_code(document.primary_cause or "", system)):
            chosen[principal[:3]] += 1
            seen.update({code[:3] for code in (*codes_of(document), principal)})
    usual = (chosen.total() + 1) / (seen.total() + 2)
    return {
        category: round(
            log((chosen[category] / usual + 2) / ((count - chosen[category]) / (1 - usual) + 2)), 2
        )
        for category, count in seen.items()
    }


def _reasons_for_admission(case: Case, words: Words) -> list[tuple[int, int]]:
    """What follows each word for an admission, to the end of its sentence."""
    text, cues = (
        case.passage.text,
        case.words_beginning(tuple(phrases(words.admitted))) if words.admitted else (),
    )
    return [
        (end, found.start())
        for _, end, _ in cues[:BEST_MENTIONS]
        if (found := _SENTENCE_END.search(text, end, end + _LONGEST_REASON))
    ]


def _place(case: Case, code: RankedCode, reasons: list[tuple[int, int]]) -> tuple[int, ...]:
    """Of two names that start alike, the longer says more."""
    listed = [x for x in case.mentions(code) if x.section in DIAGNOSES] if case.sections else []
    is_named = any(x.section is Section.PRINCIPAL for x in listed)
    spans = [x.span for x in listed] or code.evidence
    given = [] if listed else [x for start, end in reasons for x in spans if start <= x.start < end]
    place = min([(span.start, -span.end) for span in given or spans], default=(0, 0))
    return not is_named, is_symptom(code.code), not listed, code.context == "historical", not given, *place
