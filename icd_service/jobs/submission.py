"""Making a job: pinning the models, and cutting the documents into batches."""

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace
from sqlmodel import Session, col, func, select, update

from icd_model.errors import UserError
from icd_model.formats.input_account import InputAccount
from icd_model.formats.options import DEFAULT_READING, ReadOptions
from icd_model.formats.problems import storable
from icd_model.records.documents import Document
from icd_model.records.results import DEFAULT_TOP
from icd_model.storage.provenance import made_with
from icd_service.coders.registry import find_coder
from icd_service.coders.rules import latest_change
from icd_service.coders.versions import live_versions
from icd_service.datasets.ingestion import Counter, Ingested, ingest_documents, ingest_path
from icd_service.datasets.registry import find_dataset, lock_dataset
from icd_service.errors import Conflict
from infra.database import lock, run_sql
from infra.settings import settings
from infra.tables.coders import ModelVersion
from infra.tables.datasets import Dataset, Source
from infra.tables.jobs import Job, JobCoder, JobState
from infra.tables.readers import JobReading

_SAME_REQUEST = "same request "
_ACCOUNTS = 1000
"""The most inputs whose accounts are joined into a job's."""
_OF_DATASET = "SELECT id, weight, place FROM document WHERE dataset_id = :dataset AND current"
_OF_SOURCES = """
    SELECT id, weight, first AS place FROM document JOIN (
        SELECT document_id AS id, min((source_id << 32) + position) AS first FROM source_document
        WHERE source_id = ANY(:sources) GROUP BY document_id
    ) AS listed USING (id)
    WHERE current AND NOT (:only_news AND EXISTS (SELECT FROM stay WHERE document_id = id AND NOT awaits_job))
"""


@dataclasses.dataclass(frozen=True)
class Order:
    """What someone asks of a job, apart from its documents."""

    coders: Sequence[str]
    who: str
    top: int = DEFAULT_TOP
    key: str | None = None
    """A repeat with this key gets the first job."""
    reuse: bool = False
    """With no key, whether the same request gets its earlier job, unless that or its reader failed.

    It is not the same after a change of version, of rules or of release, since each can change the answers.
    """
    only_news: bool = False
    """Whether to leave out the stays that a watch or a post has had coded as they now are."""


def submit_dataset(session: Session, name: str, order: Order) -> Job:
    dataset = find_dataset(session, name)
    latest = (
        select(Source.id)
        .where(Source.dataset_id == dataset.id)
        .order_by(col(Source.id).desc())
        .limit(_ACCOUNTS)
    )
    account = _account_of(session, session.exec(latest).all())
    return _submit(session, dataset, None, name, order, account)


def submit_path(
    session: Session,
    path: Path,
    order: Order,
    reading: ReadOptions = DEFAULT_READING,
    counter: Counter | None = None,
) -> Job:
    """As with `predict`, the file is read in the first coder's language, and codes in it are ignored."""
    language = live_versions(session, order.coders)[0].manifest.language
    reading = replace(reading, language=reading.language or language, ignore_labels=True)
    return submit_ingested(session, ingest_path(session, path, None, reading, counter), order)


def submit_documents(session: Session, documents: Iterable[Document], title: str, order: Order) -> Job:
    live_versions(session, order.coders)
    return submit_ingested(session, ingest_documents(session, documents, None, title), order, title)


def submit_ingested(session: Session, ingested: Ingested, order: Order, title: str | None = None) -> Job:
    if ingested.has_new_text and not ingested.is_new_source:
        # The input is known, but its earlier jobs did not code the text that is stored now.
        alike = col(Job.idempotency_key).startswith(_SAME_REQUEST) & (
            col(Job.dataset_id) == ingested.dataset.id
        )
        session.exec(update(Job).where(alike).values(idempotency_key=None))
    source = ingested.source
    return submit_sources(
        session, ingested.dataset, [source.id], title or ingested.name, order, ingested.account
    )


def submit_sources(
    session: Session,
    dataset: Dataset,
    sources: Sequence[int],
    title: str,
    order: Order,
    account: InputAccount | None = None,
) -> Job:
    if order.reuse and order.key is None:
        lock_dataset(session, dataset.name)
        live = live_versions(session, order.coders)
        pins = [(version.id, latest_change(session, version.coder_id)) for version in live]
        key = f"{_SAME_REQUEST}{(order.who, order.top, list(sources), pins, made_with())}"
        unread = select(JobReading.job_id).where(JobReading.failures > 0)
        is_partly_read = (col(Job.state) == JobState.DONE) & col(Job.id).in_(unread)
        given_up = col(Job.state).in_([JobState.FAILED, JobState.CANCELLED]) | is_partly_read
        session.exec(
            update(Job).where(col(Job.idempotency_key) == key, given_up).values(idempotency_key=None)
        )
        order = dataclasses.replace(order, key=key)
    return _submit(session, dataset, sources, title, order, account or _account_of(session, sources))


def is_reused(session: Session, job_id: int) -> bool:
    """Whether a job that was just submitted is one from before this transaction."""
    return session.exec(select(col(Job.created_at) < func.now()).where(Job.id == job_id)).one()


def pinned_versions(session: Session, job_id: int) -> list[ModelVersion]:
    query = select(ModelVersion).join(JobCoder).where(JobCoder.job_id == job_id)
    return list(session.exec(query.order_by(col(JobCoder.position))))


def pins_of(session: Session, job_id: int) -> list[tuple[int, int]]:
    """For each of a job's coders, the id of its version and the number of its rules."""
    query = select(JobCoder.version_id, JobCoder.rules).where(JobCoder.job_id == job_id)
    return [(version, rules) for version, rules in session.exec(query.order_by(col(JobCoder.position)))]


def _submit(
    session: Session,
    dataset: Dataset,
    sources: Sequence[int] | None,
    title: str,
    order: Order,
    account: InputAccount,
) -> Job:
    job = Job(
        title=storable(title),
        dataset_id=dataset.id,
        submitted_by=order.who,
        idempotency_key=order.key,
        top=order.top,
    )
    lock_dataset(session, dataset.name)
    if earlier := _submitted_before(session, job, order.coders):
        # The same documents may have come with more beside them, which was passed over.
        earlier.account = earlier.account and earlier.account.with_warnings_of(account)
        return earlier
    versions = live_versions(session, order.coders)
    session.add(job)
    session.flush()
    for position, version in enumerate(versions):
        rules = latest_change(session, version.coder_id)
        session.add(
            JobCoder(
                job_id=job.id,
                position=position,
                coder_id=version.coder_id,
                version_id=version.id,
                rules=rules,
            )
        )
    batches = run_sql(
        session,
        f"""
        INSERT INTO batch (job_id, start, document_ids, size, state, attempt, crashes)
        SELECT :job, min(position), array_agg(id ORDER BY position), count(*), 'queued', 0, 0
        FROM (
            SELECT id, row_number() OVER w - 1 AS position, (sum(weight) OVER w - weight) / :weight AS number
            FROM ({_OF_DATASET if sources is None else _OF_SOURCES}) AS members WINDOW w AS (ORDER BY place)
        ) AS numbered GROUP BY number ORDER BY number
        """,
        job=job.id,
        dataset=dataset.id,
        sources=list(sources or ()),
        only_news=order.only_news,
        weight=max(1, settings().batch_characters // len(versions)),
    ).rowcount
    if not batches and sources is None:
        raise UserError(f"The dataset {dataset.name} has no documents. Ingest some first.")
    if not batches:
        raise UserError("The input leaves no note to code, so there is no job.")
    # Sources can overlap, and coding uses no label.
    total = run_sql(session, "SELECT sum(size) FROM batch WHERE job_id = :job", job=job.id).scalar()
    job.account = replace(account, documents=total or 0, labels=0)
    session.flush()
    return job


def _account_of(session: Session, sources: Sequence[int]) -> InputAccount:
    together = InputAccount()
    query = (
        select(col(Source.account)).where(col(Source.id).in_(sources[:_ACCOUNTS])).order_by(col(Source.id))
    )
    for account in filter(None, session.exec(query)):
        together.include(account)
    return together


def _submitted_before(session: Session, job: Job, coders: Sequence[str]) -> Job | None:
    if job.idempotency_key is None:
        return None
    lock(session, f"key {job.idempotency_key}")
    earlier = session.exec(select(Job).where(Job.idempotency_key == job.idempotency_key)).first()
    if earlier is not None:
        had = [version.coder_id for version in pinned_versions(session, earlier.id)]
        wanted = [find_coder(session, name).id for name in dict.fromkeys(coders)]
        if (earlier.dataset_id, earlier.top, had) != (job.dataset_id, job.top, wanted):
            raise Conflict("That idempotency key was used for other documents or coders. Give a new one.")
    return earlier
