"""One report's words, as a reader consults them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from icd_model.languages.wording import Marker
from icd_model.reading.context import Mention, contexts_of
from icd_model.reading.naming import NOTHING, Naming, Stems
from icd_model.records.documents import Span
from icd_model.records.findings import Finding
from icd_model.text.analysis import Analysis
from icd_model.text.context.cues import DIAGNOSES, FAMILY, HYPOTHETICAL, NEGATED, UNCERTAIN, Section
from icd_model.text.phrases import Found
from icd_model.text.tokeniser import SENTENCE, WORD

BEST_MENTIONS = 20
PRESENT = ("affirmed", "uncertain", "historical")
_DENYING = 1 << NEGATED | 1 << FAMILY | 1 << HYPOTHETICAL
_REACHES = {
    Marker.TREATED: 12, Marker.CURED: 12, Marker.PLANNED: 3, Marker.TYPE_2: 1, Marker.SPREAD: 8,
    Marker.TOWARD: 0, Marker.SEQUELA: 25, Marker.NONUNION: 25, Marker.MALUNION: 25,
    Marker.DELAYED_HEALING: 25, Marker.OPEN_FRACTURE: 25, Marker.FOLLOW_UP: 25,
    Marker.GRAVE_OPEN_FRACTURE: 25, Marker.RESOLVED: 2,
}  # fmt: skip
"""How many words away from a finding each may stand. The others are not about a finding's own words."""
_LONGEST_TITLE = _LONGEST_SENTENCE = 60
_LONGEST_OPERATION = 200
"""In characters."""
_FURTHEST = max(_REACHES.values())


class ReportText:
    def __init__(
        self, analysis: Analysis, number: int, markers: Sequence[Found[Marker]], naming: Naming
    ) -> None:
        self._naming, self.marked = naming, {x.meaning for x in markers}
        self._around: dict[tuple[int, int], Stems] = {}
        self.analysis, self.number, self.markers = analysis, number, markers
        self.passage, self.sections = analysis.passages[number], analysis.sections_of(number)
        self.contexts = contexts_of(analysis, number)
        self.lists_diagnoses = any(part.section in DIAGNOSES for part in self.sections)
        self.summary = self.passage.stay.summary if self.passage.stay else ()
        """The discharge summary, where the report is a stay with other notes too."""
        self._reaching = [x for x in markers if x.meaning in _REACHES]
        self._marked = [x.first for x in self._reaching]

    @cached_property
    def words(self) -> tuple[list[str], list[int], list[int], list[int]]:
        """Each word folded, its start, its end, and the `pause` before it."""
        tokens = self.analysis.tokens
        own = slice(*tokens.starts[self.number : self.number + 2])
        spoken = tokens.symbol[own] >= WORD
        form, start, end, pause = (
            x[own][spoken].tolist() for x in (tokens.form, tokens.start, tokens.end, tokens.pause)
        )
        return [tokens.forms[x] for x in form], start, end, pause

    @cached_property
    def places(self) -> Mapping[str, list[int]]:
        """Where each folded word stands among `words`."""
        found = defaultdict(list)
        for at, word in enumerate(self.words[0]):
            found[word].append(at)
        return found

    @cached_property
    def denied(self) -> set[int]:
        """Where each word starts that is negated, a relative's or hypothetical."""
        return self._governed(_DENYING)

    @cached_property
    def relatives(self) -> set[int]:
        return self._governed(1 << FAMILY) - self._governed(1 << NEGATED)

    @cached_property
    def doubted(self) -> set[int]:
        return self._governed(1 << UNCERTAIN)

    @cached_property
    def said(self) -> Stems:
        return NOTHING.union(*map(self._naming.meanings, self.places))

    def _governed(self, contexts: int) -> set[int]:
        tokens = self.analysis.tokens
        own = slice(*tokens.starts[self.number : self.number + 2])
        return set(tokens.start[own][self.analysis.scopes.tokens.contexts[own] & contexts > 0].tolist())

    def mentions(self, finding: Finding, contexts: Iterable[str] = PRESENT) -> list[Mention]:
        return [mention for mention in self.contexts.mentions(finding) if mention.context in contexts]

    def found(self, *markers: Marker) -> list[Found[Marker]]:
        return [] if self.marked.isdisjoint(markers) else [x for x in self.markers if x.meaning in markers]

    def affirmed(self, *markers: Marker) -> list[Span]:
        """Where any of them stands and is neither denied, doubted nor past."""
        return [x.span for x in self.found(*markers) if self.contexts.mention(x.span).context == "affirmed"]

    def is_in_summary(self, span: Span) -> bool:
        return any(x.start <= span.start < x.end for x in self.summary)

    def section_of(self, span: Span) -> Section:
        return self.contexts.mention(span).section

    def sentence_of(self, span: Span) -> Span:
        _, starts, ends, _ = self.words
        places = self.extent(span, SENTENCE, _LONGEST_SENTENCE)
        return Span(starts[places[0]], ends[places[-1]]) if places else span

    def extent(self, span: Span, pause: int, reach: int, others: Iterable[Span] = ()) -> range:
        """The places of a span's words and of those beside it, up to a pause that strong.

        They stop short of the `others`, and of the word that leads each.
        """
        _, starts, _, pauses = self.words
        first, last = bisect_left(starts, span.start), bisect_left(starts, span.end)
        floor, ceiling = max(first - reach, 0), min(last + reach, len(starts))
        for other in others:
            if other.start >= span.end:
                ceiling = min(ceiling, bisect_left(starts, other.start) - 1)
            elif other.end <= span.start:
                floor = max(floor, bisect_left(starts, other.end))
        while floor < first < len(starts) and pauses[first] < pause:
            first -= 1
        while last < ceiling and pauses[last] < pause:
            last += 1
        return range(first, last)

    def around(self, span: Span, pause: int, reach: int, others: Iterable[Span] = ()) -> list[str]:
        """The words of that extent, less the denied ones."""
        words, starts, *_ = self.words
        return [words[at] for at in self.extent(span, pause, reach, others) if starts[at] not in self.denied]

    def markers_beside(self, spans: Iterable[Span]) -> frozenset[Marker]:
        found = set()
        for span in spans if self._reaching else ():
            first, past = (bisect_left(self.words[1], x) for x in (span.start, span.end))
            bounds = (bisect_left(self._marked, x) for x in (first - _FURTHEST, past + _FURTHEST))
            for marker in self._reaching[slice(*bounds)]:
                reach = _REACHES[marker.meaning]
                is_near = first - reach <= marker.first and marker.past <= past + reach
                if is_near and marker.span.start not in self.denied:
                    own = self.extent(span, SENTENCE, reach)
                    if own.start <= marker.first and marker.past <= own.stop:
                        found.add(marker.meaning)
        return frozenset(found)

    @cached_property
    def said_in_titles(self) -> Stems:
        """In the name of an operation, and in the diagnoses that came before it."""
        titles = (x for x in self.sections if x.section in {Section.PROCEDURES, Section.PROVISIONAL})
        words = (self.around(Span(x.start, x.end), SENTENCE, 0) for x in titles)
        return NOTHING.union(*(self._naming.said(own) for own in words if len(own) < _LONGEST_TITLE))

    @cached_property
    def said_in_operation(self) -> Stems:
        """In its name alone."""
        titles = (x for x in self.sections if x.section is Section.PROCEDURES)
        spans = (Span(x.start, min(x.end, x.start + _LONGEST_OPERATION)) for x in titles)
        return self._naming.said([x for span in spans for x in self.around(span, SENTENCE, 0)])

    def said_around(self, place: int, reach: int) -> Stems:
        if (place, reach) not in self._around:
            _, starts, ends, _ = self.words
            is_denied = starts[place] in self.denied
            self._around[place, reach] = self._naming.said(
                [] if is_denied else self.around(Span(starts[place], ends[place]), SENTENCE, reach)
            )
        return self._around[place, reach]
