"""How far a job is, and which documents it could not code."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from time import sleep

import msgspec
from sqlmodel import Session, col, select

from icd_model.formats.input_account import InputAccount
from icd_model.records.readers import ReaderUsage
from icd_service.accounts.reach import EVERYTHING, Reach
from icd_service.jobs.control import find_job
from icd_service.jobs.reading import usage_of
from icd_service.jobs.workforce import BULK, DISPATCHER, READER, processes_on
from infra.database import run_sql, transaction
from infra.faults import ServerDown
from infra.tables.coders import Coder, ModelVersion
from infra.tables.datasets import Dataset
from infra.tables.jobs import Job, JobCoder, JobState

NO_WORKER = "No worker is running. Start one with `icdflow up` or `icdflow worker`."
NO_READER_WORKER = "No worker serves a reader. Set ICDFLOW_READER_URL, and run `icdflow worker --reader`."
NO_DISPATCHER = "The dispatcher is not running, or Redis is down. `icdflow status` tells which."

_RECENT = timedelta(minutes=1)
_PATIENCE_SECONDS = 600


class PinnedCoder(msgspec.Struct, frozen=True):
    name: str
    version: int
    model: str


class JobStatus(msgspec.Struct, frozen=True, kw_only=True):
    id: int
    title: str
    dataset: str
    state: str
    total: int
    done: int
    failed: int
    rate: float | None
    """Documents a second: over the last minute while it runs, and from submission once it has ended."""
    seconds_left: float | None
    no_worker: bool
    held_up: str | None
    """Why a running job is not moving, if that is known."""
    coders: list[PinnedCoder]
    submitted_by: str
    created_at: datetime
    finished_at: datetime | None
    flow_run_id: str | None
    account: InputAccount | None
    """Of its input. None for a job from before accounts were kept, or one that has lost a document."""
    expired: dict[str, int]
    """How many documents retention has removed: `open`, `skipped`, `reviewed` and `uncoded` ones."""
    reader: ReaderUsage | None
    """None unless a language model reads for one of its coders."""

    @property
    def expiry(self) -> str | None:
        words = {
            "reviewed": "reviewed",
            "skipped": "accepted without review",
            "open": "not reviewed",
            "uncoded": "not coded",
        }
        parts = [f"{self.expired[state]:,} {words[state]}" for state in words if state in self.expired]
        count = sum(self.expired.values())
        return f"Retention has removed {count:,} of its documents: {', '.join(parts)}." if count else None


class Failure(msgspec.Struct, frozen=True):
    document: str
    reason: str


def job_status(session: Session, job_id: int) -> JobStatus:
    return _status(session, find_job(session, job_id))


def list_jobs(
    session: Session, limit: int = 50, offset: int = 0, reach: Reach = EVERYTHING
) -> list[JobStatus]:
    """Newest first."""
    jobs = session.exec(
        select(Job).where(reach.jobs()).order_by(col(Job.id).desc()).limit(limit).offset(offset)
    ).all()
    return [_status(session, job) for job in jobs]


def last_coders(session: Session, who: str) -> list[str]:
    """Those of the latest job that this account submitted."""
    job = select(Job.id).where(Job.submitted_by == who).order_by(col(Job.id).desc()).limit(1)
    return list(session.exec(select(Coder.name).join(JobCoder).where(col(JobCoder.job_id).in_(job))))


def failures(session: Session, job_id: int, limit: int | None = 100, offset: int = 0) -> list[Failure]:
    rows = run_sql(
        session,
        """
        SELECT document.name, batch.reason
        FROM batch, unnest(document_ids) WITH ORDINALITY AS member (id, number) JOIN document USING (id)
        WHERE job_id = :job AND state = 'failed' ORDER BY start + number LIMIT :limit OFFSET :offset
        """,
        job=job_id,
        limit=limit,
        offset=offset,
    )
    return [Failure(*row) for row in rows]


def follow(job_id: int, every: float) -> Iterator[JobStatus]:
    """The job's status until it ends. Once it has been seen, a restart of Postgres is waited out."""
    silent_for = float(_PATIENCE_SECONDS)
    while True:
        try:
            with transaction() as session:
                status = job_status(session, job_id)
        except ServerDown:
            silent_for += every
            if silent_for > _PATIENCE_SECONDS:
                raise
        else:
            silent_for = 0
            yield status
            if status.state != JobState.RUNNING:
                return
        sleep(every)


def _status(session: Session, job: Job) -> JobStatus:
    total, done, failed, recent, recent_time, trouble = run_sql(
        session,
        """
        SELECT coalesce(sum(size), 0),
            coalesce(sum(size) FILTER (WHERE state = 'done'), 0),
            coalesce(sum(size) FILTER (WHERE state = 'failed'), 0),
            sum(size) FILTER (WHERE state = 'done' AND finished_at > now() - :recent),
            clock_timestamp()
                - min(started_at) FILTER (WHERE state = 'done' AND finished_at > now() - :recent),
            max(reason) FILTER (WHERE state IN ('queued', 'sent', 'running'))
        FROM batch WHERE job_id = :job
        """,
        job=job.id,
        recent=_RECENT,
    ).one()
    running = job.state == JobState.RUNNING
    if job.finished_at:
        rate = done / max((job.finished_at - job.created_at).total_seconds(), 0.001)
    else:
        rate = recent / recent_time.total_seconds() if recent else None
    if running and not processes_on(session, DISPATCHER):
        trouble = NO_DISPATCHER
    coders = session.exec(
        select(Coder.name, ModelVersion.number, col(ModelVersion.manifest))
        .join(JobCoder, col(JobCoder.coder_id) == Coder.id)
        .join(ModelVersion, col(ModelVersion.id) == JobCoder.version_id)
        .where(JobCoder.job_id == job.id)
        .order_by(col(JobCoder.position))
    ).all()
    has_reader = any(manifest.reader for _, _, manifest in coders)
    no_worker = running and not processes_on(session, READER if has_reader else BULK)
    missing = NO_READER_WORKER if has_reader else NO_WORKER
    return JobStatus(
        id=job.id,
        title=job.title,
        dataset=session.get_one(Dataset, job.dataset_id).name,
        state=job.state,
        total=total,
        done=done,
        failed=failed,
        rate=rate,
        seconds_left=(total - done - failed) / rate if running and rate and not no_worker else None,
        no_worker=no_worker,
        held_up=" ".join(filter(None, [missing if no_worker else None, trouble])) or None,
        coders=[PinnedCoder(name, number, manifest.name) for name, number, manifest in coders],
        submitted_by=job.submitted_by,
        created_at=job.created_at,
        finished_at=job.finished_at,
        flow_run_id=job.flow_run_id,
        account=job.account,
        expired=job.expired,
        reader=usage_of(session, job.id) if has_reader else None,
    )
