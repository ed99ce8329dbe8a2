"""Which codes can be accepted unseen, and whether a document needs a reviewer."""

from collections.abc import Sequence
from dataclasses import dataclass

from icd_model.documents import Document
from icd_model.models.report import Report
from icd_model.passages import PassageKind, kind_of
from icd_model.results import RankedCode, Result
from icd_model.rules.line_codes import CAME_WITH_LINE


@dataclass(frozen=True, kw_only=True)
class AcceptancePolicy:
    report: Report
    target_precision: float

    def threshold(self, kind: PassageKind) -> float | None:
        """None if the model has not shown the target precision on this kind: nothing is pre-accepted."""
        level = self.report.of(kind).reaching(self.target_precision)
        return level.threshold if level else None

    def preaccepts(self, code: RankedCode) -> bool:
        threshold = self.threshold(kind_of(code.line))
        sure = (threshold is not None and code.score >= threshold) or code.reason == CAME_WITH_LINE
        return sure and code.assigned and code.context in {"affirmed", "historical"}


def weigh(
    document: Document, results: Sequence[Result], policies: Sequence[AcceptancePolicy]
) -> tuple[int, float]:
    """How many things in a document need a person, and the confidence in its weakest."""
    doubts, certainty = 0, 1.0
    coded_lines = set()
    for result, policy in zip(results, policies, strict=True):
        for code in result.codes:
            if code.assigned:
                coded_lines.add(code.line)
                doubts += bool(code.warnings) or not policy.preaccepts(code)
                # A finding that the text itself leaves open is at best as likely as not.
                certainty = min(certainty, code.score, 0.5 if code.context == "uncertain" else 1)
    written: set[int | None] = {line.number for line in document.lines if line.text.strip()}
    uncoded = len((written or {None}) - coded_lines)
    return doubts + uncoded, 0.0 if uncoded else certainty
