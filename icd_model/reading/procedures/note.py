"""A report as the reader of procedures consults it: the titles, the steps, and what each says."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from icd_model.reading.procedures.knowledge import knowledge
from icd_model.reading.procedures.lexicon import Lexicon, Term
from icd_model.reading.report_text import ReportText
from icd_model.records.documents import Span
from icd_model.text.context.cues import DIAGNOSES, Section
from icd_model.text.tokeniser import SENTENCE, WORD

_TITLE_WORDS, _BARE_TITLE_WORDS, _LIST_LINE_WORDS, _MOST_WORDS = 60, 25, 20, 80
_GLUED, _HEADING_WORDS = re.compile("[A-Z]{4}[a-z]{2}"), 5
_YEAR = re.compile(r"(19|20)\d\d")
_BEFORE, _AFTER = 10, 6
"""How many words away from a procedure a sign may stand that it was not done now."""
_STORY = {
    Section.NARRATIVE,
    Section.PROCEDURES,
    Section.STEPS,
    Section.FINDINGS,
    Section.COURSE,
    Section.OTHER,
}
_STORY |= {Section.COMPLICATIONS}


class Sentence(NamedTuple):
    places: range
    section: Section


class Note:
    def __init__(self, report: ReportText, lexicon: Lexicon) -> None:
        self.report, self._lexicon, self.text = report, lexicon, report.passage.text
        self.words, self.starts, self.ends, self.pauses = report.words
        self.keys = lexicon.keys(self.words)
        self._terms: dict[range, list[Term]] = {}
        self._everywhere: dict[str, list[range]] = defaultdict(list)
        for group, places in lexicon.groups(self.keys):
            self._everywhere[group].append(places)
        self._sideless = {at for own in self._everywhere["not_a_side"] for at in own}
        self.titles: list[range] = []
        self.sentences: list[Sentence] = []
        """All but the titles."""
        self._divide()

    def span(self, places: range) -> Span:
        return Span(self.starts[places[0]], self.ends[places[-1]])

    def written(self, places: range) -> str:
        return " ".join(self.text[self.starts[places[0]] : self.ends[places[-1]]].split())

    def terms(self, places: range) -> list[Term]:
        if places not in self._terms:
            found = self._lexicon.terms(self.keys, places)
            self._terms[places] = [x for x in found if not (x.side and x.first in self._sideless)]
        return self._terms[places]

    def find(self, group: str, places: range) -> list[range]:
        """The phrases of a group that start among some words."""
        own = self._everywhere.get(group, [])
        return own[slice(*(bisect_left(own, x, key=lambda y: y.start) for x in (places.start, places.stop)))]

    def says(self, group: str, within: Iterable[range]) -> bool:
        """What is denied is not said."""
        return group in self._everywhere and any(
            self.starts[x.start] not in self.report.denied for own in within for x in self.find(group, own)
        )

    def is_joined(self, at: int) -> bool:
        """Whether a word such as `and`, or a plus sign, opens a new clause here."""
        before = self.text[self.ends[at - 1] : self.starts[at]] if at else ""
        return "+" in before or bool(self.find("joiner", range(at, at + 1)))

    def is_done(self, words: range, sentence: range) -> bool:
        """Whether nothing in a sentence makes a procedure past, planned, denied or only discussed."""
        before = range(max(sentence.start, words.start - _BEFORE), words.start)
        after = range(words.stop, min(sentence.stop, words.stop + _AFTER))
        done = self.find("done", before)
        # In `a history of falls, and underwent`, the later verb ends the reach of the earlier words.
        before = range(done[-1].start - 2 if done else before.start, before.stop)
        return (
            self.report.contexts.mention(self.span(words)).context == "affirmed"
            and not self.find("not_done", before)
            and not self.find("not_done_after", after)
            and not any(
                _YEAR.fullmatch("".join(self.words[x.stop : x.stop + 1]))
                for x in self.find("year", range(before.start, after.stop))
            )
        )

    def is_withheld(self, words: range, clause: range) -> bool:
        """Whether a title says that a procedure is past, denied or was given up (B3.3)."""
        context = self.report.contexts.mention(self.span(words)).context
        is_abandoned = self.find("abandoned", range(clause.start, words.start))
        return context not in {"affirmed", "uncertain"} or bool(is_abandoned)

    def before(self, sentence: range, count: int) -> list[range]:
        """The last sentences of the story before one, the nearest first."""
        at = bisect_left(self.steps, sentence.start, key=lambda x: x.start)
        return self.steps[max(at - count, 0) : at][::-1]

    def is_telling(self, term: Term, sentence: range) -> bool:
        """Whether it is a verb, or a compound such as `-ectomy`, that can only be a procedure."""
        group = knowledge().telling.get(term.verb)
        return bool(term.verb and term.anatomy) or group == "" or bool(group and self.says(group, [sentence]))

    def wants_a_code(self, title: range) -> bool:
        spoken = [
            at for at in title if self.words[at].isalpha() and self.starts[at] not in self.report.denied
        ]
        return bool(spoken) and not self.find("none", title[:1])

    @cached_property
    def whole(self) -> list[range]:
        return [range(len(self.words))]

    @cached_property
    def diagnoses(self) -> list[range]:
        """The final ones first."""
        final = [x.places for x in self.sentences if x.section in DIAGNOSES]
        return final + [x.places for x in self.sentences if x.section is Section.PROVISIONAL]

    @cached_property
    def story(self) -> list[Sentence]:
        """What happened in this encounter. What is told before the history, the steps or the course is past."""
        # A treatment that stands before the final diagnoses has been given.
        end = max((x.places.start for x in self.sentences if x.section in DIAGNOSES), default=0)
        told = [
            x
            for x in self.sentences
            if x.section in _STORY or (x.section is Section.PLAN and x.places.start < end)
        ]
        openings = [
            x.places.start for x in told if x.section in {Section.COURSE, Section.STEPS, Section.PROCEDURES}
        ]
        openings += [
            x.places.start
            for x in self.sentences
            if x.section is Section.PAST and 2 * x.places.start < len(self.words)
        ]
        first = min(openings, default=0)
        return [x for x in told if x.places.start >= first or x.section is not Section.NARRATIVE]

    @cached_property
    def steps(self) -> list[range]:
        return [x.places for x in self.story]

    def _divide(self) -> None:
        """Under a heading for procedures, titles go on until a sentence tells a story.

        A short text with no heading is itself a list.
        """
        is_listing = is_bare = not self.report.sections and len(self.words) <= _BARE_TITLE_WORDS
        for sentence, is_headed in self._sentences():
            if after := self._after_a_heading(sentence.places):
                sentence, is_headed = Sentence(after, Section.PROCEDURES), True
            places = sentence.places
            is_listing = is_bare or (sentence.section is Section.PROCEDURES and (is_listing or is_headed))
            is_listing &= len(places) <= _TITLE_WORDS and not self.find("telling", places)
            if is_listing:
                self.titles.append(places)
            else:
                self.sentences.append(sentence)

    def _after_a_heading(self, sentence: range) -> range | None:
        """A heading that the sections lack: one with a date or a slip in it, or glued to its title."""
        if self.find("heading", sentence[:1]):
            for at in sentence[1:_HEADING_WORDS]:
                if ":" in self.text[self.ends[at - 1] : self.starts[at]] or _GLUED.search(
                    self.written(range(at - 1, at))
                ):
                    return range(at, sentence.stop)
        return None

    def _sentences(self) -> Iterator[tuple[Sentence, bool]]:
        """Each without its heading, and whether it had one."""
        report, sections = self.report, [Section.NARRATIVE] * len(self.words)
        tokens = report.analysis.tokens
        own = slice(*tokens.starts[report.number : report.number + 2])
        silent = tokens.silent[own][tokens.symbol[own] >= WORD].tolist()
        for part in report.sections:
            first, past = (bisect_left(self.starts, x) for x in (part.start, part.end))
            sections[first:past] = [part.section] * (past - first)
        has_steps = any(x.section in {Section.STEPS, Section.COURSE} for x in report.sections)
        for line in self._lines():
            # Prose under a line of diagnoses is the story going on.
            is_prose = len(line) > _LIST_LINE_WORDS and not any(silent[line.start : line.start + 2])
            if is_prose and Section.PRINCIPAL <= sections[line.start] <= Section.COMPLAINT and not has_steps:
                own = sections[line.start]
                sections[line.start : line.stop] = [
                    Section.NARRATIVE if x is own else x for x in sections[line.start : line.stop]
                ]
        first, is_headed = 0, False
        for at in range(1, len(self.words) + 1):
            if at == len(self.words) or self._parts(at, sections, at - first):
                start = first
                while start < at and silent[start] and self.words[start].isalpha():
                    start += 1
                is_headed |= start > first
                if start < at:
                    yield Sentence(range(start, at), sections[start]), is_headed
                    is_headed = False
                first = at

    def _lines(self) -> Iterator[range]:
        edges = [
            0,
            *(bisect_left(self.starts, x.start()) for x in re.finditer("\n", self.text)),
            len(self.words),
        ]
        return (range(*pair) for pair in pairwise(edges))

    def _parts(self, at: int, sections: list[Section], length: int) -> bool:
        """Whether a sentence ends before a word. One does where a heading is glued to it."""
        if self.pauses[at] == SENTENCE or sections[at] != sections[at - 1] or length >= _MOST_WORDS:
            return True
        return self.ends[at - 1] == self.starts[at] and self.words[at].isalpha() and len(self.words[at]) > 2
