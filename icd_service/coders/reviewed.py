"""Reviewed documents as labelled ones. A document that no person has finished is never among them."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from math import inf
from typing import NamedTuple

from msgspec.structs import replace
from sqlalchemy import exists
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from icd_model.codes.spelling import System
from icd_model.records.documents import Document, Label, with_codes
from infra.tables.coders import Coder
from infra.tables.datasets import StoredDocument
from infra.tables.review import Decision, Review


class Reviewed(NamedTuple):
    row: int
    document: Document
    decisions: Sequence[Decision]
    at: datetime


def latest_reviews(
    session: Session, coder_id: int, audit: bool, since: datetime | None = None
) -> Iterator[Reviewed]:
    """Each document's, earliest first."""
    later = aliased(Review)
    revised = exists().where(
        col(later.document_id) == Review.document_id,
        col(later.coder_id) == coder_id,
        col(later.revision) > Review.revision,
    )
    query = (
        select(Review.document_id, col(StoredDocument.content), Review.decisions, Review.created_at)
        .join(StoredDocument)
        .where(Review.coder_id == coder_id, Review.audit == audit, ~revised)
        .order_by(col(Review.created_at), col(Review.document_id))
    )
    if since is not None:
        query = query.where(Review.created_at > since)
    return map(Reviewed._make, session.exec(query))


def reviewed_documents(
    session: Session, coder_id: int, audit: bool, since: datetime | None = None
) -> Iterator[tuple[int, Document]]:
    """Each document's row id, and the document with its latest review as labels, earliest review first.

    Only the audit sample may judge models: the other reviews began from the live model's answers.
    """
    system = System(session.get_one(Coder, coder_id).system)
    for row, document, decisions, _ in latest_reviews(session, coder_id, audit, since):
        labels = tuple(
            Label(decision.code, system, tuple((span,) for span in decision.evidence), decision.line)
            for decision in in_line_order(decisions)
            if decision.accepted and not is_cause(document, decision.line)
        )
        principal = next((x.code for x in decisions if x.principal and system is not System.PCS), None)
        lines = with_codes((replace(x, pending=False, codes=(), terms=()) for x in document.lines), labels)
        yield (
            row,
            replace(document, lines=lines, labels=labels, primary_cause=principal or document.primary_cause),
        )


def is_cause(document: Document, line: int | None) -> bool:
    """Whether a decision is about a certificate's underlying cause, which alone has no line."""
    return bool(document.lines) and line is None


def in_line_order(decisions: Iterable[Decision]) -> list[Decision]:
    """A certificate's by line, and within one as their words are read. A report's stay as they are."""
    return sorted(
        decisions, key=lambda x: (x.line or 0, x.evidence[0].start if x.line and x.evidence else inf)
    )
