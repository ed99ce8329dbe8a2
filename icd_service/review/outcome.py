"""Results with reviewers' decisions in place of the model's."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace
from sqlmodel import Session, col, select

from icd_model.causes.chain import Condition
from icd_model.causes.selection import line_of
from icd_model.records.documents import Document
from icd_model.records.results import (
    NOT_THE_PATIENTS,
    RankedCode,
    Result,
    Status,
    UnderlyingCause,
    number_within_lines,
)
from icd_service.coders.reviewed import in_line_order, is_cause
from infra.tables.review import Decision, ItemState, Review, WorkItem

_STATUSES: dict[str, Status] = {
    ItemState.OPEN: "needs-review",
    ItemState.SKIPPED: "accepted",
    ItemState.REVIEWED: "reviewed",
}


def latest_decisions(session: Session, documents: Sequence[int]) -> dict[tuple[int, int], Sequence[Decision]]:
    """By the document's row and the coder's id, in whichever job they were made."""
    query = select(Review.document_id, Review.coder_id, Review.decisions).where(
        col(Review.document_id).in_(documents)
    )
    return {(row, coder): made for row, coder, made in session.exec(query.order_by(col(Review.revision)))}


def states_of(session: Session, job_id: int, documents: Sequence[int]) -> dict[int, Status]:
    query = select(WorkItem.document_id, WorkItem.state).where(
        WorkItem.job_id == job_id, col(WorkItem.document_id).in_(documents)
    )
    return defaultdict(lambda: "needs-review", {row: _STATUSES[state] for row, state in session.exec(query)})


def apply_decisions(document: Document, result: Result, decisions: Sequence[Decision]) -> Result:
    """Accepted codes rank first, after the principal one. The model's other codes stay, unassigned."""
    assigned = _lined(result.codes)
    codes = {
        (code.code, code.line): replace(code, assigned=False, position=None, warnings=(), principal=False)
        for code in result.codes
    }
    for decision in decisions:
        if decision.accepted and not is_cause(document, decision.line):
            key = decision.code, decision.line
            code = codes.setdefault(key, added_code(decision))
            code.assigned, code.principal = True, decision.principal
            code.reason = code.reason if key in assigned else None
            code.evidence, code.warnings = decision.evidence, decision.warnings
            if not code.finding and (replaced := codes.get((decision.replaces or "", decision.line))):
                code.finding = replaced.finding
            if code.context in NOT_THE_PATIENTS:
                code.context, code.cue = "affirmed", None
    order = {(x.code, x.line): n for n, x in enumerate(in_line_order(decisions)) if x.line and x.accepted}
    ranked = sorted(
        codes.values(),
        key=lambda x: (x.line or 0, not x.principal, not x.assigned, order.get((x.code, x.line or 0), 0)),
    )
    number_within_lines(ranked)
    reviewed = replace(result, codes=ranked, reviewed=True)
    if result.uncoded:
        reviewed.uncoded = ()
    if document.lines:
        reviewed.uncoded, reviewed.underlying_cause = (
            (),
            _cause(reviewed, decisions, _lined(ranked) == assigned),
        )
    return reviewed


def _cause(result: Result, decisions: Sequence[Decision], same_lines: bool) -> UnderlyingCause | None:
    """The model's score and reason hold only for the model's codes of the lines."""
    chosen = next((decision for decision in decisions if decision.principal), None)
    if chosen is None:
        return None
    line = line_of(chosen.code, [Condition(x.code, x.line or 0) for x in result.codes if x.assigned])
    if same_lines and (own := result.underlying_cause) and own.code == chosen.code:
        return replace(own, line=line, warnings=())
    return UnderlyingCause(
        chosen.code, 1.0, line, chosen.reason or "chosen by a reviewer", chosen.description
    )


def standing_codes(result: Result, decisions: Sequence[Decision]) -> list[RankedCode]:
    """Copies of the lines' codes that are accepted, and so beyond doubt, or that are still to be decided."""
    decided = {(x.code, x.line): x for x in decisions if x.line is not None}
    known = {(x.code, x.line): x for x in result.codes}
    codes = [replace(code) for key, code in known.items() if code.assigned and key not in decided]
    for key, decision in decided.items():
        if decision.accepted:
            code = known.get(key) or added_code(decision)
            codes.append(replace(code, assigned=True, score=1.0, evidence=decision.evidence))
    return codes


def changes_lines(result: Result, decisions: Sequence[Decision]) -> bool:
    return _lined(standing_codes(result, decisions)) != _lined(result.codes)


def _lined(codes: Sequence[RankedCode]) -> set[tuple[str, int | None]]:
    return {(code.code, code.line) for code in codes if code.assigned}


def decidable(result: Result) -> list[RankedCode]:
    """Its codes, after any underlying cause in the form of a code that has no line."""
    return (
        [cause_as_code(result.underlying_cause), *result.codes] if result.underlying_cause else result.codes
    )


def cause_as_code(cause: UnderlyingCause) -> RankedCode:
    return RankedCode(
        cause.code,
        cause.description,
        cause.score,
        True,
        warnings=cause.warnings,
        principal=True,
        reason=cause.reason,
    )


def added_code(decision: Decision) -> RankedCode:
    """A code that the model did not rank."""
    return RankedCode(decision.code, decision.description, 1.0, assigned=False, line=decision.line)
