"""Which codes can be accepted unseen, and whether a document needs a reviewer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

from icd_model.causes.selection import cause_threshold
from icd_model.records.calibration import Calibration
from icd_model.records.documents import Document
from icd_model.records.passages import PASSAGE_KINDS, PassageKind, kind_of
from icd_model.records.results import CAME_WITH_LINE, UNMEASURED, RankedCode, Result, UnderlyingCause


@dataclass(frozen=True, kw_only=True)
class AcceptancePolicy:
    report: Calibration
    target_precision: float

    def threshold(self, kind: PassageKind) -> float | None:
        """None if the model has not shown the target precision on this kind: nothing is pre-accepted."""
        return self._thresholds[kind]

    @cached_property
    def _thresholds(self) -> dict[PassageKind, float | None]:
        levels = {kind: self.report.of(kind).reaching(self.target_precision) for kind in PASSAGE_KINDS}
        return {kind: level.threshold if level else None for kind, level in levels.items()}

    def preaccepts(self, code: RankedCode) -> bool:
        threshold = self.threshold(kind_of(code.line))
        sure = (threshold is not None and code.score >= threshold) or code.reason == CAME_WITH_LINE
        sure &= all(x.kind != UNMEASURED for x in code.warnings)
        return sure and code.assigned and code.context in {"affirmed", "historical"}

    def preaccepts_cause(self, cause: UnderlyingCause, codes: Sequence[RankedCode]) -> bool:
        """With no history, only a cause that had no rival."""
        if cause.warnings:
            return False
        if self.report.causes is None:
            return {code.code for code in codes if code.assigned} == {cause.code}
        level = self.report.causes.reaching(self.target_precision)
        return level is not None and cause.score >= cause_threshold(level, codes)


def weigh(
    document: Document, results: Sequence[Result], policies: Sequence[AcceptancePolicy]
) -> tuple[int, float]:
    """How many things in a document need a person, and the confidence in its weakest.

    With no doubtful code, the chance that one is missing can still be a doubt. A scan always is.
    """
    doubts, certainty = 0, 1.0
    coded_lines: set[int | None] = set()
    for result, policy in zip(results, policies, strict=True):
        assigned = [code for code in result.codes if code.assigned]
        coded_lines |= {code.line for code in assigned}
        doubts += len([code for code in assigned if code.warnings or not policy.preaccepts(code)])
        # A finding that the text itself leaves open is at best as likely as not.
        scores = [min(x.score, 0.5) if x.context == "uncertain" else x.score for x in assigned]
        certainty = min([certainty, *scores])
        if cause := result.underlying_cause:
            doubts += not policy.preaccepts_cause(cause, result.codes)
            certainty = min(certainty, cause.score)
        doubts += result.underlying_cause is None and bool(assigned)
    written: set[int | None] = {line.number for line in document.lines if line.text.strip()}
    is_given = not written and bool(coded_lines) and bool(document.lines)
    lost = {span.line for result in results for span in result.uncoded or ()}
    uncoded = 0 if is_given else len(((written or {None}) - coded_lines) | lost)
    is_unsure = document.scanned or not _is_sure(results, policies)
    return max(doubts + uncoded, int(is_unsure)), 0.0 if uncoded else certainty


def needs_person(document: Document, results: Sequence[Result], policies: Sequence[AcceptancePolicy]) -> bool:
    return not _is_sure(results, policies) or weigh(document, results, policies)[0] > 0


def _is_sure(results: Sequence[Result], policies: Sequence[AcceptancePolicy]) -> bool:
    return prod(x.chance or 0 for x in results) >= max(policy.target_precision for policy in policies)
