"""A statement's words, as linking reads them. A set of them is a number with a bit for each."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache

from icd_model.languages.wording import Marker
from icd_model.reading.naming import NOTHING, SIDES, Naming, Stems
from icd_model.reading.report_text import ReportText
from icd_model.reading.statements import Form, Statement
from icd_model.records.documents import Span
from icd_model.records.results import RankedCode
from icd_model.text.context.cues import DIAGNOSES, Section

MOST_WORDS = 62
_BESIDE, _MOST_PLACES = 5, 12
_BY_A_SIDE, _AGREEING = 3, 0.7
_MOST_REMEMBERED = 50_000
_TELLING = 3.0
"""The weight from which a word is looked for in the rest of the report."""
_QUALIFYING = re.compile(r"(?<=\s)[-–—](?=\s)|:")


type Body = Mapping[str, Sequence[RankedCode]]
"""By category, the codes that the model gives the whole report, best first."""


@lru_cache(_MOST_REMEMBERED)
def bits_of(words: int) -> tuple[int, ...]:
    return tuple(at for at in range(words.bit_length()) if words >> at & 1)


class Phrase:
    def __init__(self, report: ReportText, statement: Statement, naming: Naming, body: Body) -> None:
        self.body = body
        self.report, self.statement, self._naming = report, statement, naming
        words, starts, ends, pauses = report.words
        self.first = bisect_left(starts, statement.span.start)
        own = slice(self.first, min(bisect_left(starts, statement.span.end), self.first + MOST_WORDS))
        self.words, self.starts, self.ends, self.pauses = words[own], starts[own], ends[own], pauses[own]
        self._text = report.passage.text[self.starts[0] : self.ends[-1]]
        if statement.form is Form.TITLE and (mark := _QUALIFYING.search(self._text)):
            # `Hernia - umbilical` is one name.
            self._text = f"{self._text[: mark.start()]} {self._text[mark.end() :]}"
            self.pauses[bisect_left(self.starts, self.starts[0] + mark.start())] = 0
        for at, word in enumerate(self.words):
            if word in naming.cased:
                typed = report.passage.text[self.starts[at] : self.ends[at]]
                self.words[at] = typed if typed in naming.cased[word] else word
        self.weights = [0.0] * len(self.words)
        """How telling the model finds each word."""
        self.is_final = statement.section in DIAGNOSES
        """Whether it is among the report's last word on the diagnoses."""
        self.side_words, self.ordinary_words, self._negators = (
            _places(self.words, x) for x in (naming.sides, naming.ordinary, naming.negators)
        )
        self.denied_words, self.doubted_words, relatives = (
            _places(self.starts, x) for x in (report.denied, report.doubted, report.relatives)
        )
        if relatives & self.items[0]:
            # A statement about a relative is linked like any other. Its context then tells whose it is.
            self.denied_words &= ~relatives
        self.is_of_an_operation = any(x.section is Section.PROCEDURES for x in report.sections)
        self._paraphrases = list(naming.paraphrases(self.words))

    def texts(self) -> Iterator[tuple[str, dict[int, int]]]:
        """As it was written, and then in the titles' words. Each has the words that stand at each offset."""
        text, start = self.report.passage.text, self.starts[0]
        yield self._text, {x - start: 1 << at for at, x in enumerate(self.starts)}
        if not self._paraphrases:
            return
        pieces = [(1 << at, text[x:y]) for at, (x, y) in enumerate(zip(self.starts, self.ends, strict=True))]
        for places, meant in self._paraphrases:
            pieces[places.start : places.stop] = [(0, "")] * len(places)
            pieces[places.start] = (1 << places.stop) - (1 << places.start), meant
        written, offsets = "", {}
        for (words, piece), pause in zip(pieces, self.pauses, strict=True):
            written += "," * bool(pause and written)
            for word in piece.split():
                offsets[len(written) + 1] = words
                written += f" {word}"
        yield written, offsets

    @cached_property
    def said(self) -> list[Stems]:
        """By each word. One that is denied says nothing."""
        found = self._naming.said_by_each(self.words)
        return [NOTHING if self.denied_words >> at & 1 else own for at, own in enumerate(found)]

    @cached_property
    def all_said(self) -> Stems:
        return NOTHING.union(*self.said)

    @cached_property
    def all_denied(self) -> Stems:
        denied = (self.words[at] for at in bits_of(self.denied_words))
        return NOTHING.union(*map(self._naming.meanings, denied)) - self.all_said

    @cached_property
    def saying(self) -> dict[str, int]:
        """The words that say each stem."""
        found = dict.fromkeys(self.all_said, 0)
        for at, stems in enumerate(self.said):
            for stem in stems:
                found[stem] |= 1 << at
        return found

    @cached_property
    def clauses(self) -> list[int]:
        """The words between each comma or joining word and the next."""
        return self._parted_by(self._naming.joiners)

    def _parted_by(self, joiners: Container[str]) -> list[int]:
        found = [0]
        for at, (word, pause) in enumerate(zip(self.words, self.pauses, strict=True)):
            if found[-1] and (pause or word in joiners):
                found.append(0)
            found[-1] |= 1 << at
        return found

    def clauses_of(self, words: int) -> int:
        return sum(clause for clause in self.clauses if clause & words)

    def weight_of(self, words: int) -> float:
        return sum(self.weights[at] for at in bits_of(words))

    def span_of(self, words: int) -> Span:
        return Span(self.starts[bits_of(words)[0]], self.ends[words.bit_length() - 1])

    def nearest(self, stems: Stems, words: int) -> int:
        """For each stem that is said, the words nearest to `words` that say it.

        An abbreviation counts only if most of it is wanted: `COPD` makes nothing else chronic.
        """
        found, own = 0, self.clauses_of(words)
        unwanted = sum(
            x for x, parts in self._abbreviated if 2 * sum(map(stems.isdisjoint, parts)) >= len(parts)
        )
        for stem in stems & self.all_said:
            if not (saying := self.saying[stem] & ~(unwanted & ~words)):
                continue
            if not (near := saying & words or saying & own):
                near = 1 << min(bits_of(saying), key=lambda at: _distance(at, words))
            found |= near
        return found

    def named_elsewhere(self, category: str) -> dict[str, float]:
        """The codes of a category that the rest of the report names and does not deny, with their scores."""
        own, denied = self.statement.span, self.report.denied
        return {
            x.code: x.score
            for x in self.body.get(category, ())
            if any(not own.overlaps(y) and y.start not in denied for y in x.evidence[:_MOST_PLACES])
        }

    def leads(self, first: int) -> tuple[int, int, int]:
        """How far before a word one asserts, and how many words of planning stand before it and in all."""
        words, naming = self.report.words[0], self._naming
        before = words[max(self.first + first - _BESIDE, 0) : self.first + first][::-1]
        plans = [at for at, x in enumerate(self.words) if x in naming.planning]
        asserted = next((at for at, x in enumerate(before) if x in naming.asserting), _BESIDE)
        return asserted, bisect_left(plans, first), len(plans)

    def said_by(self, words: int) -> Stems:
        return NOTHING.union(*(self.said[at] for at in bits_of(words)))

    @cached_property
    def _abbreviated(self) -> list[tuple[int, list[Stems]]]:
        """Each word that is short for several, with what each of those says."""
        return [(1 << at, x) for at, word in enumerate(self.words) if len(x := self._naming.parts(word)) > 1]

    def takes_a_denial(self, words: int) -> bool:
        """Whether a match runs on into denied words, as `smoker's cough` would in `cough, non-smoker`."""
        denied = words & (self.denied_words | self._negators << 1)
        return bool(denied and not denied & words & -words and not words & self._negators)

    @cached_property
    def items(self) -> list[int]:
        """As `clauses`, but a word such as `with` does not part them."""
        return self._parted_by(self._naming.conjunctions)

    def said_elsewhere(self, words: int) -> Stems:
        """What the rest of the report says beside the same words, and in the title of its operation."""
        report, own = self.report, range(self.first, self.first + len(self.words))
        places = (
            place
            for at in bits_of(words)
            if self.weights[at] > _TELLING
            for place in report.places.get(self.words[at], ())[:_MOST_PLACES]
            if place not in own
        )
        return report.said_in_titles.union(*(report.said_around(x, _BESIDE) for x in places)) - self.all_said

    @cached_property
    def normal_words(self) -> int:
        """Those such as `normal` or `same`."""
        found = (x for x in self.report.found(Marker.NO_DIAGNOSIS) if x.first >= self.first)
        places = {at - self.first for x in found for at in range(x.first, x.past)}
        return _places(range(len(self.words)), places)

    @property
    def gives_no_diagnosis(self) -> bool:
        """Whether it opens with such words, or is two words of which one is."""
        return bool(self.normal_words & (1 if len(self.words) > 2 else 3))

    def side_elsewhere(self, words: int) -> tuple[str | None, str]:
        """The side of the report's operation, or else of the same words elsewhere, and the word for it."""
        report, sides = self.report, self._naming.sides
        own = {x for at in bits_of(words) for x in self.said[at] if self.weights[at]}
        everywhere = sorted((at, word) for word in sides for at in report.places.get(word, ()))
        beside = [
            word for at, word in everywhere[:200] if not own.isdisjoint(report.said_around(at, _BY_A_SIDE))
        ]
        titled = [word for _, word in everywhere if sides[word] in report.said_in_titles]
        for found in (titled, beside, [word for _, word in everywhere] * (len(everywhere) > 2)):
            for side, count in Counter(sides[word] for word in found).most_common(1):
                if count >= _AGREEING * len(found):
                    return side, next(word for word in found if sides[word] == side)
        return None, ""

    def side_of(self, words: int, rivals: int) -> tuple[str | None, int]:
        """The side that the statement gives some words, and the words that give it.

        One in the clause of a rival finding counts only if it is the statement's only one.
        """
        given = {side: self.saying[side] for side in SIDES if side in self.saying}
        own = self.clauses_of(words)
        near = {side: saying & own for side, saying in given.items() if saying & own}
        if near.keys() >= {"right", "left"} or (given.keys() >= {"right", "left"} and not rivals):
            return "both", given["right"] | given["left"]
        if not (near := near or given):
            return None, 0
        side, at = min(
            ((x, at) for x in near for at in bits_of(near[x])), key=lambda x: _distance(x[1], words)
        )
        return side, 1 << at


def _places[T](items: Sequence[T], wanted: Container[T]) -> int:
    return sum(1 << at for at, item in enumerate(items) if item in wanted)


def _distance(at: int, words: int) -> int:
    return min(abs(at - other) for other in bits_of(words))
