"""Finding, cancelling and retrying a job."""

from sqlmodel import Session, col, func, select, update

from icd_service.errors import Conflict, NotFound
from infra.tables.coders import ModelVersion
from infra.tables.jobs import OPEN, Batch, BatchState, Job, JobCoder, JobState


def find_job(session: Session, job_id: int, locked: bool = False) -> Job:
    # The weaker lock lets workers go on adding rows that refer to the job.
    locking = {"key_share": True} if locked else None
    if 0 < job_id < 2**63 and (
        job := session.get(Job, job_id, with_for_update=locking, populate_existing=True)
    ):
        return job
    raise NotFound(f"There is no job {job_id}. `icdflow jobs` lists them.")


def cancel(session: Session, job_id: int) -> None:
    """The results so far stay. Those of batches still being coded are discarded."""
    job = find_job(session, job_id, locked=True)
    if job.state != JobState.RUNNING:
        raise Conflict(f"Job {job_id} is already {job.state}. Only a running job can be cancelled.")
    unfinished = (col(Batch.job_id) == job_id) & col(Batch.state).in_(OPEN)
    # A batch that was being split leaves a half that only the next statement sees.
    while session.exec(
        update(Batch).where(unfinished).values(state=BatchState.CANCELLED, reason=None)
    ).rowcount:
        pass
    job.state, job.finished_at = JobState.CANCELLED, session.scalar(func.now())
    session.flush()


def retry(session: Session, job_id: int) -> int:
    """Queues the failed and cancelled documents again, for the same model versions, and counts them."""
    job = find_job(session, job_id, locked=True)
    if job.expired:
        raise Conflict(f"Retention has removed documents of job {job_id}. Submit the rest as a new job.")
    pinned = select(ModelVersion).join(JobCoder).where(JobCoder.job_id == job_id)
    if any(
        version.deleted_at for version in session.exec(pinned.with_for_update(read=True, of=ModelVersion))
    ):
        raise Conflict(f"A model version of job {job_id} has been deleted. Submit its documents again.")
    again = (
        update(Batch)
        .where(col(Batch.job_id) == job_id, col(Batch.state).in_([BatchState.FAILED, BatchState.CANCELLED]))
        .values(state=BatchState.QUEUED, crashes=0, reason=None, due=func.now(), finished_at=None)
    )
    documents: int = sum(session.exec(again.returning(col(Batch.size))).scalars())
    if not documents:
        raise Conflict(f"Job {job_id} has no failed or cancelled documents. There is nothing to retry.")
    if job.state != JobState.RUNNING:
        job.state, job.finished_at, job.flow_run_id = JobState.RUNNING, None, None
    session.flush()
    return documents
