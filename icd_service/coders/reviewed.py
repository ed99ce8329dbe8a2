"""Reviewed documents as labelled ones. A document that no person has finished is never among them."""

from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace
from sqlalchemy import exists
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, select

from icd_model.codes.spelling import System
from icd_model.documents import Document, Label
from infra.tables.coders import Coder
from infra.tables.datasets import StoredDocument
from infra.tables.review import Review


def reviewed_documents(
    session: Session, coder_id: int, audit: bool, since: datetime | None = None
) -> Iterator[tuple[int, Document]]:
    """Each document's row id, and the document with its latest review as labels, earliest review first.

    Only the audit sample may judge models: the other reviews began from the live model's answers.
    """
    system = System(session.get_one(Coder, coder_id).system)
    later = aliased(Review)
    revised = exists().where(
        col(later.document_id) == Review.document_id,
        col(later.coder_id) == coder_id,
        col(later.revision) > Review.revision,
    )
    query = (
        select(Review.document_id, Review.decisions, col(StoredDocument.content))
        .join(StoredDocument)
        .where(Review.coder_id == coder_id, Review.audit == audit, ~revised)
        .order_by(col(Review.created_at), col(Review.document_id))
    )
    if since is not None:
        query = query.where(Review.created_at > since)
    for document_id, decisions, document in session.exec(query):
        labels = tuple(
            Label(decision.code, system, tuple((span,) for span in decision.evidence), decision.line)
            for decision in decisions
            if decision.accepted
        )
        principal = next((decision.code for decision in decisions if decision.principal), None)
        lines = tuple(replace(line, pending=False) for line in document.lines)
        yield (
            document_id,
            replace(document, lines=lines, labels=labels, primary_cause=principal or document.primary_cause),
        )
