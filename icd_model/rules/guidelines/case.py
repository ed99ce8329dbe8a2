"""What a rule is given: one report's findings, and what it may consult."""

from collections.abc import Callable, Iterable
from itertools import product
from typing import NamedTuple

from icd_model.languages.wording import Marker
from icd_model.reading.axes import Axes
from icd_model.reading.reader import Reading
from icd_model.reading.report_text import BEST_MENTIONS
from icd_model.records.documents import Span
from icd_model.records.findings import Finding
from icd_model.records.results import Setting
from icd_model.rules.edits import Edit, Findings

_NEAR_CHARACTERS = 60


class Case:
    def __init__(self, reading: Reading, axes: Axes, setting: Setting) -> None:
        self.report, self.as_read, self.facts, *_ = reading
        self.findings = Findings(reading.findings, axes)
        self.assigned, self.setting = self.findings.assigned, setting
        self.axes, self.naming, self.hierarchy = axes, axes.naming, axes.naming.hierarchy

    def passed_over(self) -> list[Finding]:
        """The patient's, but named only where the report gives no diagnoses."""
        return [x for x in self.findings.all if x.is_passed_over]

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


def are_near(first: Span, second: Span) -> bool:
    return max(first.start - second.end, second.start - first.end) < _NEAR_CHARACTERS
