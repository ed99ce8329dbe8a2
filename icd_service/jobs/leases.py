"""A batch in a worker's hands. Postgres holds the truth: only the latest claim can store results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

import msgspec
from msgspec.structs import replace
from sqlmodel import Session, col, func, select

from icd_model.records.documents import Document
from icd_model.records.readers import ReaderUsage
from icd_model.records.results import Result
from icd_service.jobs.reading import add_usage
from icd_service.jobs.workforce import WORKER_APPLICATION
from icd_service.review.triage import triage
from infra.database import copy_rows, run_sql
from infra.settings import settings
from infra.tables.jobs import Batch, BatchState

MOST_CRASHES = 5

_HELD = "id = :id AND state = 'running' AND attempt = :attempt"
_PAUSE = timedelta(seconds=3)
_decode_document = msgspec.json.Decoder(Document).decode

type Outcome = list[Result] | str
"""A document's result from each coder, or the reason why it has none."""


@dataclass(frozen=True)
class Claim:
    id: int
    attempt: int
    job_id: int
    start: int
    document_ids: list[int]


def lease() -> timedelta:
    return timedelta(seconds=settings().lease_seconds)


def claim(session: Session, batch_id: int, task_id: str) -> Claim | None:
    """None if the message is a duplicate, or the batch is no longer wanted."""
    row = run_sql(
        session,
        """
        UPDATE batch SET state = 'running', attempt = attempt + 1, task_id = :task, due = now() + :lease,
            started_at = now()
        WHERE id = :id AND state IN ('queued', 'sent') RETURNING id, attempt, job_id, start, document_ids
        """,
        id=batch_id,
        task=task_id,
        lease=lease(),
    ).first()
    return Claim(*row) if row else None


def documents_of(session: Session, held: Claim) -> dict[int, Document]:
    """By row id, in the job's order."""
    query = "SELECT id, content::text FROM document WHERE id = ANY(CAST(:ids AS bigint[]))"
    found = dict(run_sql(session, query, ids=held.document_ids).all())
    return {row: _decode_document(found[row]) for row in held.document_ids if row in found}


def renew(session: Session, held: Claim) -> None:
    _update(session, held, "due = now() + :lease", lease=lease())


def explain(session: Session, held: Claim, reason: str | None) -> None:
    """Says why a batch is not moving, or that it is again."""
    _update(session, held, "reason = :reason", reason=reason)


def hand_back(session: Session, held: Claim, reason: str) -> None:
    """For a server's fault, which does not count against the batch."""
    _update(
        session, held, "state = 'queued', due = now() + :pause, reason = :reason", pause=_PAUSE, reason=reason
    )


def fail(session: Session, held: Claim, reason: str) -> None:
    """For a fault that no document causes and no attempt cures, such as a damaged model."""
    _update(session, held, "state = 'failed', finished_at = now(), reason = :reason", reason=reason)


def finish(
    session: Session, held: Claim, documents: Mapping[int, Document], outcomes: Sequence[Outcome]
) -> bool:
    """Stores the outcomes, unless the claim has been lost. A document that failed gets a batch of its own."""
    by_row = dict(zip(documents, outcomes, strict=True))
    coded = {row: outcome for row, outcome in by_row.items() if not isinstance(outcome, str)}
    done = "state = 'done', finished_at = now(), reason = NULL, size = :size"
    if len(coded) < len(held.document_ids):
        done += ", document_ids = CAST(:ids AS bigint[])"
    if not _update(
        session, held, done, size=len(coded), ids=[row * (row in coded) for row in held.document_ids]
    ):
        return False
    positions = {row: position for position, row in enumerate(held.document_ids, held.start)}
    rows = ((held.job_id, positions[row], row, _packed(results)) for row, results in coded.items())
    copy_rows(
        session, "result (job_id, position, document_id, results)", ["int8", "int4", "int8", "bytea"], rows
    )
    if coded:
        triage(session, held.job_id, [(row, documents[row], results) for row, results in coded.items()])
    if failures := sum(any(x.reader and x.reader.failed for x in results) for results in coded.values()):
        add_usage(session, held.job_id, ReaderUsage(failures=failures))
    for row, reason in by_row.items():
        if isinstance(reason, str):
            alone = Batch(job_id=held.job_id, start=positions[row], document_ids=[row], size=1)
            _give_up(alone, reason)
            session.add(alone)
    return True


def _packed(results: Sequence[Result]) -> bytes:
    """A converted text is stored once, with its document, and so are the circumstances of a death."""
    for code in (x for result in results for x in result.codes if x.finding and "\0" in x.finding):
        # Postgres cannot look into JSON that has a NUL, so one would break every query of `result_code`.
        code.finding = (code.finding or "").replace("\0", " ")
    return msgspec.json.encode([replace(x, text=msgspec.UNSET, circumstances=msgspec.UNSET) for x in results])


def report_crash(session: Session, batch_id: int, task_id: str, reason: str) -> None:
    running = select(Batch).where(
        Batch.id == batch_id, Batch.state == BatchState.RUNNING, Batch.task_id == task_id
    )
    if batch := session.exec(running.with_for_update()).first():
        _after_crash(session, batch, reason)


def cut_off_frozen(session: Session) -> None:
    """Ends the connection of a worker that froze while storing, whose lock would keep its batch for ever."""
    frozen = """
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE datname = current_database() AND usename = current_user AND application_name = :name
            AND xact_start < now() - :limit
    """
    run_sql(session, frozen, name=WORKER_APPLICATION, limit=2 * lease())


def reclaim_expired(session: Session) -> int:
    """Requeues the batches whose message was lost or whose worker fell silent, and counts the latter."""
    expired = select(Batch).where(
        col(Batch.state).in_([BatchState.SENT, BatchState.RUNNING]), col(Batch.due) < func.now()
    )
    silent = 0
    for batch in session.exec(expired.with_for_update(skip_locked=True)).all():
        if batch.state == BatchState.SENT:
            batch.state = BatchState.QUEUED
        else:
            silent += 1
            _after_crash(session, batch, "Its worker stopped answering")
    return silent


def _after_crash(session: Session, batch: Batch, reason: str) -> None:
    """Halves the batch, so that a document which causes crashes ends up alone, and only it fails."""
    batch.state, batch.reason, batch.due = BatchState.QUEUED, None, func.now()  # type: ignore[assignment]
    if batch.size > 1:
        half = len(batch.document_ids) // 2
        batch.document_ids, rest = batch.document_ids[:half], batch.document_ids[half:]
        moved = sum(map(bool, rest))
        batch.size -= moved
        session.add(Batch(job_id=batch.job_id, start=batch.start + half, document_ids=rest, size=moved))
    else:
        batch.crashes += 1
        if batch.crashes >= MOST_CRASHES:
            _give_up(batch, f"{reason}, in each of {MOST_CRASHES} attempts.")


def _give_up(batch: Batch, reason: str) -> None:
    batch.state, batch.reason, batch.finished_at = BatchState.FAILED, reason, func.now()  # type: ignore[assignment]


def _update(session: Session, held: Claim, changes: str, **values: object) -> bool:
    statement = f"UPDATE batch SET {changes} WHERE {_HELD}"
    return run_sql(session, statement, id=held.id, attempt=held.attempt, **values).rowcount == 1
