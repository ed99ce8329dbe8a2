"""Who read which document."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import ColumnElement, func
from sqlmodel import Session, col, or_, select

from infra.tables.accounts import Access
from infra.tables.datasets import StoredDocument
from infra.tables.jobs import StoredResult

type Action = Literal["opened", "fetched", "exported", "deleted"]

PRESENCE = timedelta(minutes=10)
"""For how long someone who opened a document is taken to be working on it."""


@dataclass(frozen=True)
class Entry:
    at: datetime
    who: str
    action: str
    job_id: int
    document: str | None
    """None for an export or a deletion, which are of every document of the job."""


def record(session: Session, who: str, action: Action, job_id: int, documents: Iterable[int | None]) -> None:
    session.add_all(Access(who=who, action=action, job_id=job_id, document_id=row) for row in documents)


def entries(session: Session, who: str, document: str, limit: int, offset: int) -> list[Entry]:
    """Newest first. A document's entries include the exports of the jobs that hold it."""
    query = select(Access, col(StoredDocument.name)).outerjoin(StoredDocument)
    if who:
        query = query.where(Access.who == who.casefold())
    if document:
        rows = select(StoredDocument.id).where(StoredDocument.name == document).correlate(None)
        jobs = select(StoredResult.job_id).where(col(StoredResult.document_id).in_(rows))
        whole = col(Access.document_id).is_(None) & col(Access.document_name).is_(None)
        exported = whole & col(Access.job_id).in_(jobs)
        query = query.where(
            or_(col(Access.document_id).in_(rows), col(Access.document_name) == document, exported)
        )
    found = session.exec(query.order_by(col(Access.id).desc()).limit(limit).offset(offset))
    return [
        Entry(read.created_at, read.who, read.action, read.job_id, name or read.document_name)
        for read, name in found
    ]


def opened_lately_by_others(who: str) -> ColumnElement[bool]:
    lately = col(Access.created_at) > func.now() - PRESENCE
    return (
        col(Access.document_id).is_not(None)
        & lately
        & (col(Access.action) == "opened")
        & (col(Access.who) != who)
    )
