"""The lists of coded documents that reviewers work from."""

from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import ColumnElement, func, literal, true, tuple_
from sqlmodel import Session, col, select
from sqlmodel.sql.expression import SelectOfScalar

from icd_service.accounts.access_log import opened_lately_by_others
from infra.tables.accounts import Access
from infra.tables.datasets import StoredDocument
from infra.tables.jobs import Job, JobState
from infra.tables.review import ItemState, WorkItem


class View(StrEnum):
    OPEN = "open"
    AUDIT = "audit"
    """The open documents of the audit sample, in an order that owes nothing to the model."""
    REVIEWED = "reviewed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Listing:
    view: View = View.OPEN
    job: int | None = None
    document: str = ""
    """A user's own id."""


@dataclass(frozen=True)
class Entry:
    item: WorkItem
    document: str
    job_title: str


def entries(session: Session, listing: Listing, limit: int, offset: int) -> list[Entry]:
    # The keys come first, from the index alone: passing over whole rows is ten times as slow.
    key = col(WorkItem.job_id), col(WorkItem.document_id)
    page = _ordered(listing).with_only_columns(*key).limit(limit).offset(offset)
    keys = [tuple(row) for row in session.connection().execute(page)]
    items = session.exec(_ordered(listing).where(tuple_(*key).in_(keys))).all()
    documents = col(StoredDocument.id).in_({item.document_id for item in items})
    names = dict(session.exec(select(StoredDocument.id, StoredDocument.name).where(documents)).all())
    jobs = col(Job.id).in_({item.job_id for item in items})
    titles = dict(session.exec(select(Job.id, Job.title).where(jobs)).all())
    return [Entry(item, names[item.document_id], titles[item.job_id]) for item in items]


def counts(session: Session, job: int | None, document: str = "") -> dict[View, int]:
    queries = (select(func.count()).where(*_conditions(Listing(view, job, document))) for view in View)
    return {view: session.exec(query).one() for view, query in zip(View, queries, strict=True)}


def next_item(session: Session, listing: Listing, who: str, after: tuple[int, int] | None) -> WorkItem | None:
    """The first unfinished document that nobody else has just opened.

    `after` is a job and a document row: the search starts behind it, and comes round to the top at the end.
    """
    if listing.view is View.REVIEWED:
        return None
    taken = select(Access.document_id).where(opened_lately_by_others(who))
    free = _ordered(listing).where(col(WorkItem.document_id).not_in(taken)).limit(1)
    last = session.get(WorkItem, {"job_id": after[0], "document_id": after[1]}) if after else None
    if last is None:
        return session.exec(free).first()
    names = _order(listing.view)
    place = tuple_(*(getattr(WorkItem, name) for name in names))
    passed = tuple(getattr(last, name) for name in names)
    return (
        session.exec(free.where(place > passed)).first() or session.exec(free.where(place < passed)).first()
    )


def _order(view: View) -> tuple[str, ...]:
    return ("job_id", "document_id") if view is View.AUDIT else ("certainty", "job_id", "document_id")


def _ordered(listing: Listing) -> SelectOfScalar[WorkItem]:
    query = select(WorkItem).where(*_conditions(listing))
    if listing.view is View.REVIEWED:
        query = query.order_by(col(WorkItem.reviewed_at).desc())
    return query.order_by(*(getattr(WorkItem, name) for name in _order(listing.view)))


def _conditions(listing: Listing) -> list[ColumnElement[bool]]:
    state = ItemState.OPEN if listing.view is View.AUDIT else ItemState(listing.view)
    # In the statement itself, not a parameter, so that a prepared plan can use the partial index.
    conditions = [col(WorkItem.state) == literal(state.value, literal_execute=True)]
    if listing.view is View.AUDIT:
        conditions.append(col(WorkItem.audit) == true())
    if listing.job is not None:
        conditions.append(col(WorkItem.job_id) == listing.job)
    elif state is ItemState.OPEN:
        conditions.append(col(WorkItem.job_id).not_in(select(Job.id).where(Job.state == JobState.CANCELLED)))
    if listing.document:
        rows = select(StoredDocument.id).where(StoredDocument.name == listing.document)
        conditions.append(col(WorkItem.document_id).in_(rows))
    return conditions
