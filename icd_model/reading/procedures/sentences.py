"""Cuts a report into sentences, each with its section and without its heading."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from icd_model.reading.report_text import ReportText
from icd_model.text.context.cues import Section
from icd_model.text.tokeniser import SENTENCE, WORD

_LIST_LINE_WORDS, _MOST_WORDS = 20, 80


class Sentence(NamedTuple):
    places: range
    """Among the report's words."""
    section: Section
    is_headed: bool = False


def sentences_of(report: ReportText) -> Iterator[Sentence]:
    (words, starts, ends, pauses), tokens = report.words, report.analysis.tokens
    own = slice(*tokens.starts[report.number : report.number + 2])
    silent = tokens.silent[own][tokens.symbol[own] >= WORD].tolist()
    sections, first, is_headed = _sections(report, silent), 0, False

    def parts(at: int) -> bool:
        is_glued = ends[at - 1] == starts[at] and words[at].isalpha() and len(words[at]) > 2
        return pauses[at] == SENTENCE or sections[at] != sections[at - 1] or is_glued

    for at in range(1, len(words) + 1):
        if at == len(words) or at - first >= _MOST_WORDS or parts(at):
            start = next((x for x in range(first, at) if not (silent[x] and words[x].isalpha())), at)
            is_headed |= start > first
            if start < at:
                yield Sentence(range(start, at), sections[start], is_headed)
                is_headed = False
            first = at


def _sections(report: ReportText, silent: list[bool]) -> list[Section]:
    """Each word's. Where the story has no heading, prose under a line of diagnoses is the story going on."""
    starts = report.words[1]
    found = [Section.NARRATIVE] * len(starts)
    for part in report.sections:
        first, past = bisect_left(starts, part.start), bisect_left(starts, part.end)
        found[first:past] = [part.section] * (past - first)
    if any(x.section in {Section.STEPS, Section.COURSE} for x in report.sections):
        return found
    breaks = (bisect_left(starts, x.start()) for x in re.finditer("\n", report.passage.text))
    for first, past in pairwise([0, *breaks, len(starts)]):
        is_prose = past - first > _LIST_LINE_WORDS and not any(silent[first : first + 2])
        if is_prose and Section.PRINCIPAL <= (own := found[first]) <= Section.COMPLAINT:
            found[first:past] = [Section.NARRATIVE if x is own else x for x in found[first:past]]
    return found
