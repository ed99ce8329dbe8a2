"""What a rule is given: one report's findings, and what it may consult."""

from collections.abc import Callable, Iterable
from itertools import product
from typing import NamedTuple

from icd_model.codes.ranges import covers
from icd_model.codes.spelling import System
from icd_model.languages.wording import Marker
from icd_model.reading.axes import Axes
from icd_model.reading.naming import SIDES
from icd_model.reading.reader import Reading
from icd_model.reading.report_text import BEST_MENTIONS
from icd_model.records.documents import Span
from icd_model.records.findings import Finding
from icd_model.records.results import Setting
from icd_model.rules.edits import Edit, Findings
from icd_model.text.context.cues import DIAGNOSES, Section
from icd_model.text.tokeniser import CLAUSE, SENTENCE

STATEMENTS = (*DIAGNOSES, Section.PROVISIONAL, Section.COMPLAINT, Section.COMPLICATIONS)
"""Where a report says what it is about."""
_NEAR_CHARACTERS, _BESIDE, _BARE_LIST_WORDS = 60, 6, 60


class Case:
    def __init__(self, reading: Reading, axes: Axes, setting: Setting) -> None:
        self.report, self.as_read, self.facts, *_ = reading
        self._unadmitted = {x for x in reading.findings if not x.assigned}
        self.findings = Findings(reading.findings, axes)
        self.assigned, self.setting = self.findings.assigned, setting
        self.axes, self.naming, self.hierarchy = axes, axes.naming, axes.naming.hierarchy
        self.is_cm = self.hierarchy.code_set.system is System.CM

    def passed_over(self) -> list[Finding]:
        """The patient's, but named only where the report gives no diagnoses."""
        return [x for x in self.findings.all if x.is_passed_over]

    def unreported(self, ranges: str) -> list[Finding]:
        """The patient's, and neither admitted by the reader nor dropped by a rule. The best comes first."""
        found = (
            x
            for x in self.findings.all
            if not x.assigned and covers(ranges, x.code) and x.context in {"affirmed", "historical"}
            and (x.is_passed_over or x in self._unadmitted)
        )  # fmt: skip
        return sorted(found, key=lambda x: -x.score)

    def stated(self, ranges: str) -> list[Finding]:
        """The set phrases for those codes, in whatever context."""
        return [x for x in self.facts if x.code and covers(ranges, x.code)] if self.is_cm else []

    @property
    def is_bare(self) -> bool:
        """Whether the text is short and has no heading of diagnoses. It is then itself a list of them."""
        return not self.report.lists_diagnoses and len(self.report.words[0]) <= _BARE_LIST_WORDS

    def is_listed(self, span: Span) -> bool:
        """Whether it lies in a statement of diagnoses."""
        section = self.report.section_of(span)
        return section in STATEMENTS or (self.is_bare and section is Section.NARRATIVE)

    def beside(self, span: Span, findings: Iterable[Finding]) -> list[Finding]:
        """Those that are mentioned in its sentence."""
        own = self.report.sentence_of(span)
        return [
            x for x in findings if any(own.start <= y.start < own.end for y in x.evidence[:BEST_MENTIONS])
        ]

    def side_at(self, span: Span, reach: int = _BESIDE) -> str | None:
        """The one that its own words give, or else its clause, or else so many words of its sentence."""
        for pause, words in ((CLAUSE, 0), (CLAUSE, 2), (SENTENCE, reach)):
            said = self.naming.said(self.report.around(span, pause, words))
            if sides := [x for x in SIDES if x in said]:
                return sides[0] if len(sides) == 1 else "both"
        return None

    def on_side(self, code: str, side: str | None) -> list[str]:
        """With its encounter kept. A code that has no sides stays as it is."""
        variant = self.axes.variant_of(code) if side else None
        if not variant or not any(map(self.naming.side_of, variant.codes)):
            return [code]
        stem = self.hierarchy.without_encounter(code)
        return [x + code[len(stem) :] for x in self.axes.on_side(variant, side, stem)]

    def facts_with(self, *markers: Marker) -> list[Finding]:
        return [x for x in self.facts if not x.details.markers.isdisjoint(markers)]

    def called_for(self, code: str) -> str:
        """The ranges in a code's notes "code first" and "use additional code"."""
        notes = self.hierarchy.code_set.use_additional, self.hierarchy.code_set.code_first
        return " ".join(ranges for own in notes for n in range(3, 9) for ranges in own.get(code[:n], ()))


class Rule(NamedTuple):
    name: str
    """Models keep it, so it never changes."""
    section: str
    """That of the Official Guidelines."""
    edits: Callable[[Case], Iterable[Edit]]


def share_words(first: Finding, second: Finding) -> bool:
    best = product(first.evidence[:BEST_MENTIONS], second.evidence[:BEST_MENTIONS])
    return any(x.start < y.end and y.start < x.end for x, y in best)


def are_near(first: Span, second: Span, characters: int = _NEAR_CHARACTERS) -> bool:
    return max(first.start - second.end, second.start - first.end) < characters
