"""A report as the reader of procedures consults it: the titles, the story, and what each says."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from operator import attrgetter

from icd_model.reading.procedures.lexicon import Lexicon, Term
from icd_model.reading.procedures.sentences import Sentence, sentences_of
from icd_model.reading.report_text import ReportText
from icd_model.records.documents import Span
from icd_model.records.results import Context
from icd_model.text.context.cues import DIAGNOSES, Section

_TITLE_WORDS, _BARE_TITLE_WORDS, _HEADING_WORDS = 60, 25, 5
_GLUED = re.compile("[A-Z]{4}[a-z]{2}")
_PRESENT = {Section.COURSE, Section.STEPS, Section.PROCEDURES}
_STORY = {*_PRESENT, Section.NARRATIVE, Section.FINDINGS, Section.OTHER, Section.COMPLICATIONS}
_LATE = {*DIAGNOSES, Section.PROVISIONAL, Section.FINDINGS}
_DAY = re.compile(r"\W{1,3}\d\d?/\d\d?\b")
_START = attrgetter("start")


class Note:
    """A stretch of it is a `range` of places among its words."""

    def __init__(self, report: ReportText, lexicon: Lexicon) -> None:
        self.report, self._lexicon, self.text = report, lexicon, report.passage.text
        self.words, self.starts, self.ends, self.pauses = report.words
        self.keys, self.whole = lexicon.keys(self.words), [range(len(self.words))]
        self._terms: dict[range, list[Term]] = {}
        self._groups: dict[str, list[range]] = defaultdict(list)
        for group, places in lexicon.groups(self.keys):
            self._groups[group].append(places)
        self._unneeded = {x.start for x in self._groups["unneeded"]}
        self._sideless = {at for own in self._groups["not_a_side"] for at in own}
        is_short = len(self.words) <= _BARE_TITLE_WORDS
        self.is_bare = is_short and not (report.sections or self.mentions("story") or ":" in self.text)
        """Whether it is a short text with no heading, which is read as a list."""
        self._reopened = list(self._operations_under_the_past())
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
        own = self._groups.get(group, [])
        return own[bisect_left(own, places.start, key=_START) : bisect_left(own, places.stop, key=_START)]

    def mentions(self, group: str) -> bool:
        return group in self._groups

    def has_at(self, group: str, at: int) -> bool:
        return bool(self.find(group, range(at, at + 1)))

    def says(self, group: str, within: Iterable[range]) -> bool:
        """What is denied is not said."""
        found = (x for own in within for x in self.find(group, own)) if self.mentions(group) else ()
        return any(
            self.starts[x.start] not in self.report.denied and x.stop not in self._unneeded for x in found
        )

    def context_of(self, words: range) -> Context:
        mention = self.report.contexts.mention(self.span(words))
        is_present = mention.context == "historical" and any(words.start in x for x in self._reopened)
        return "negated" if words.stop in self._unneeded else "affirmed" if is_present else mention.context

    def signs_before(self, at: int) -> str:
        return self.text[self.ends[at - 1] : self.starts[at]] if 0 < at < len(self.words) else ""

    def is_joined(self, at: int) -> bool:
        """Whether a word such as `and`, or a plus sign, opens a new clause here."""
        return "+" in self.signs_before(at) or self.has_at("joiner", at)

    def before(self, sentence: range, count: int) -> list[range]:
        """The last sentences of the story before one, the nearest first."""
        at = bisect_left(self.steps, sentence.start, key=_START)
        return self.steps[max(at - count, 0) : at][::-1]

    @cached_property
    def diagnoses(self) -> list[range]:
        """The final ones first."""
        final = [x.places for x in self.sentences if x.section in DIAGNOSES]
        return final + [x.places for x in self.sentences if x.section is Section.PROVISIONAL]

    @cached_property
    def story(self) -> list[Sentence]:
        """What happened in this encounter.

        What is told before the patient's history, the steps or the course is past. A treatment that stands
        before the final diagnoses has been given.
        """
        placed, half = [(x.places.start, x.section) for x in self.sentences], len(self.words) / 2
        first = next((at for at, x in placed if x in _PRESENT or (x is Section.PAST and at < half)), 0)
        last = max((at for at, x in placed if x in DIAGNOSES), default=0)

        def is_told(at: int, section: Section) -> bool:
            if section is Section.NARRATIVE:
                return at >= first
            return section in _STORY or (section is Section.PLAN and at < last)

        return [x for x in self.sentences if is_told(x.places.start, x.section)]

    @cached_property
    def steps(self) -> list[range]:
        return [x.places for x in self.story]

    @cached_property
    def present(self) -> list[range]:
        return [*self.titles, *self.steps]

    def _operations_under_the_past(self) -> Iterator[range]:
        """A heading such as `IQ` is of past operations, unless it has a day or follows the findings."""
        parts = self.report.sections
        for at, part in enumerate(parts):
            own = range(bisect_left(self.starts, part.start), bisect_left(self.starts, part.end))
            is_either = part.section is Section.PAST and self.has_at("heading", own.start)
            is_late = at > 0 and parts[at - 1].section in _LATE
            if is_either and (is_late or _DAY.match(self.text, self.ends[own.start])):
                yield own

    def _divide(self) -> None:
        """Under a heading for procedures, titles go on until a sentence tells a story."""
        is_listing = False
        for sentence in map(self._headed, sentences_of(self.report)):
            places, section, is_headed = sentence
            goes_on = is_listing and not is_headed and "\n" not in self.signs_before(places.start)
            is_listed = section is Section.PROCEDURES and (is_listing or is_headed)
            is_listing = self.is_bare or is_listed or goes_on
            is_listing &= len(places) <= _TITLE_WORDS and not self.find("story", places)
            if is_listing:
                self.titles.append(places)
            else:
                self.sentences.append(sentence)

    def _headed(self, sentence: Sentence) -> Sentence:
        """Finds a heading that the sections lack: one with a date or a slip in it, or glued to its title."""
        places = sentence.places
        if any(places.start in x for x in self._reopened):
            sentence = sentence._replace(section=Section.PROCEDURES)
        for at in places[1:_HEADING_WORDS] if self.has_at("heading", places.start) else ():
            is_colon = ":" in self.signs_before(at) and not self.words[at].isdigit()
            if is_colon or _GLUED.search(self.written(range(at - 1, at))):
                return Sentence(range(at, places.stop), Section.PROCEDURES, True)
        return sentence
