"""Results with reviewers' decisions in place of the model's."""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlmodel import Session, col, select

from icd_model.results import RankedCode, Result, number_within_lines
from infra.tables.review import Decision, Review


def with_reviews(session: Session, job_id: int, rows: Sequence[tuple[int, int, Result]]) -> list[Result]:
    """`rows` holds each result with its document's row id and its coder's id."""
    query = (
        select(Review.document_id, Review.coder_id, Review.decisions)
        .where(Review.job_id == job_id, col(Review.document_id).in_({row[0] for row in rows}))
        .order_by(col(Review.revision))
    )
    latest = {(document_id, coder_id): made for document_id, coder_id, made in session.exec(query)}
    return [
        result if (made := latest.get((document_id, coder_id))) is None else apply_decisions(result, made)
        for document_id, coder_id, result in rows
    ]


def apply_decisions(result: Result, decisions: Sequence[Decision]) -> Result:
    """Accepted codes rank first, after the principal one. The model's other codes stay, unassigned."""
    codes = {
        (code.code, code.line): replace(code, assigned=False, position=None, warnings=())
        for code in result.codes
    }
    for decision in decisions:
        if decision.accepted:
            key = decision.code, decision.line
            code = codes.setdefault(key, added_code(decision))
            code.assigned, code.principal = True, decision.principal
            code.evidence, code.warnings = decision.evidence, decision.warnings
            if code.context in {"negated", "family"}:
                code.context, code.cue = "affirmed", None
    ranked = sorted(codes.values(), key=lambda code: (code.line or 0, not code.principal, not code.assigned))
    number_within_lines(ranked)
    return replace(result, codes=ranked, reviewed=True)


def added_code(decision: Decision) -> RankedCode:
    """A code that the model did not rank."""
    return RankedCode(decision.code, decision.description, 1.0, assigned=False, line=decision.line)
