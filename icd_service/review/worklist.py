"""The lists of coded documents that reviewers work from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from enum import StrEnum

from sqlalchemy import ColumnElement, func, literal, not_, true, tuple_
from sqlmodel import Session, col, or_, select
from sqlmodel.sql.expression import SelectOfScalar

from icd_service.accounts.access_log import opened_lately_by_others
from icd_service.accounts.reach import EVERYTHING, Reach
from infra.tables.accounts import Access
from infra.tables.datasets import StoredDocument
from infra.tables.jobs import Job, JobState
from infra.tables.review import ItemState, Review, WorkItem


class View(StrEnum):
    OPEN = "open"
    AUDIT = "audit"
    """The open documents of the audit sample, in an order that owes nothing to the model."""
    REVIEWED = "reviewed"
    SKIPPED = "skipped"
    ALL = "all"


@dataclass(frozen=True)
class Listing:
    view: View = View.OPEN
    job: int | None = None
    document: str = ""
    """Any part of a user's own id, in any case."""
    code: str = ""
    """An assigned code, or its beginning."""
    reviewer: str = ""
    since: date | None = None
    """This and the next bound the day of the review, or else that of the job, in UTC."""
    until: date | None = None
    reach: Reach = EVERYTHING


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
    items = session.exec(_ordered(Listing(listing.view, listing.job)).where(tuple_(*key).in_(keys))).all()
    documents = col(StoredDocument.id).in_({item.document_id for item in items})
    names = dict(session.exec(select(StoredDocument.id, StoredDocument.name).where(documents)).all())
    jobs = col(Job.id).in_({item.job_id for item in items})
    titles = dict(session.exec(select(Job.id, Job.title).where(jobs)).all())
    return [Entry(item, names[item.document_id], titles[item.job_id]) for item in items]


def counts(session: Session, listing: Listing) -> dict[View, int]:
    """How many documents each list has for the same search."""
    query = select(*(func.count().filter(*_in_view(view, listing.job)) for view in View)).select_from(
        WorkItem
    )
    return dict(zip(View, session.connection().execute(query.where(*_sought(listing))).one(), strict=True))


def next_item(session: Session, listing: Listing, who: str, after: tuple[int, int] | None) -> WorkItem | None:
    """The first unfinished document that nobody else has just opened.

    `after` is a job and a document row: the search starts behind it, and comes round to the top at the end.
    With no `after`, a document that someone else has open is better than none.
    """
    if listing.view is View.REVIEWED:
        return None
    taken = select(Access.document_id).where(opened_lately_by_others(who))
    free = _ordered(listing).where(col(WorkItem.document_id).not_in(taken)).limit(1)
    last = session.get(WorkItem, {"job_id": after[0], "document_id": after[1]}) if after else None
    if last is None:
        return session.exec(free).first() or session.exec(_ordered(listing).limit(1)).first()
    names = _order(listing.view)
    place = tuple_(*(getattr(WorkItem, name) for name in names))
    passed = tuple(getattr(last, name) for name in names)
    return (
        session.exec(free.where(place > passed)).first() or session.exec(free.where(place < passed)).first()
    )


def _order(view: View) -> tuple[str, ...]:
    is_by_certainty = view not in {View.AUDIT, View.ALL}
    return ("certainty", "job_id", "document_id") if is_by_certainty else ("job_id", "document_id")


def _ordered(listing: Listing) -> SelectOfScalar[WorkItem]:
    query = select(WorkItem).where(*_in_view(listing.view, listing.job), *_sought(listing))
    if listing.view is View.REVIEWED:
        query = query.order_by(col(WorkItem.reviewed_at).desc())
    return query.order_by(*(getattr(WorkItem, name) for name in _order(listing.view)))


def _in_view(view: View, job: int | None) -> list[ColumnElement[bool]]:
    if view is View.ALL:
        return [true()]
    state = ItemState.OPEN if view is View.AUDIT else ItemState(view)
    # In the statement itself, not a parameter, so that a prepared plan can use the partial index.
    conditions = [col(WorkItem.state) == literal(state.value, literal_execute=True)]
    if view is View.AUDIT:
        conditions.append(col(WorkItem.audit) == true())
    if job is None and state is ItemState.OPEN:
        conditions.append(not_(_of_jobs(col(Job.state) == JobState.CANCELLED)))
        # A later note, a correction or a cancellation has made these out of date.
        replaced = select(StoredDocument.id).where(not_(col(StoredDocument.current)))
        conditions.append(not_(replaced.where(StoredDocument.id == WorkItem.document_id).exists()))
    return conditions


def _sought(listing: Listing) -> Iterator[ColumnElement[bool]]:
    if listing.reach.is_limited:
        yield _of_jobs(listing.reach.jobs())
    if listing.job is not None:
        yield col(WorkItem.job_id) == listing.job
    if listing.document:
        yield col(WorkItem.name_key).contains(listing.document.casefold(), autoescape=True)
    if listing.code:
        bare = re.sub(r"[\s.,]", "", listing.code).upper()
        spellings = {f" {bare}", f" {bare[:3]}.{bare[3:]}".rstrip(".")}
        yield or_(*(col(WorkItem.codes).contains(x, autoescape=True) for x in sorted(spellings)))
        # The search must not give away the model's codes in an audit that is still to be done.
        yield not_(col(WorkItem.audit)) | (col(WorkItem.state) == ItemState.REVIEWED)
    if listing.reviewer:
        theirs = select(Review.document_id).where(Review.who == listing.reviewer.casefold())
        yield col(WorkItem.document_id).in_(theirs) & (col(WorkItem.state) == ItemState.REVIEWED)
    if listing.since or listing.until:
        first = datetime.combine(listing.since or date.min, time.min, UTC)
        last = datetime.combine(listing.until or date.max, time.max, UTC)
        reviewed = col(WorkItem.reviewed_at)
        submitted = _of_jobs(col(Job.created_at).between(first, last))
        yield reviewed.between(first, last) | (reviewed.is_(None) & submitted)


def _of_jobs(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    return col(WorkItem.job_id).in_(select(Job.id).where(condition))
