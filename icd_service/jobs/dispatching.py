"""Choosing the batches to send, and closing the jobs that have none left."""

from sqlmodel import Session

from icd_service.jobs.leases import lease
from icd_service.jobs.submission import pinned_versions
from icd_service.jobs.workforce import BULK, GPU, READER, processes_on
from infra.database import run_sql

_WAITING_PER_PROCESS = 2
_FINISHED = """
    state = 'running'
    AND NOT EXISTS (SELECT FROM batch WHERE job_id = job.id AND state IN ('queued', 'sent', 'running'))
"""


def jobs_by_queue(session: Session) -> dict[str, list[int]]:
    """The running jobs. One goes to the workers with a GPU if its model gains from that, and one lives."""
    running = run_sql(session, "SELECT id FROM job WHERE state = 'running'").scalars().all()
    has_gpu = bool(running) and processes_on(session, GPU) > 0
    found: dict[str, list[int]] = {}
    for job in running:
        manifests = [version.manifest for version in pinned_versions(session, job)]
        gains = has_gpu and any(x.gains_from_gpu for x in manifests)
        found.setdefault(READER if any(x.reader for x in manifests) else GPU if gains else BULK, []).append(
            job
        )
    return found


def take_due(session: Session, queue: str, jobs: list[int], in_broker: int) -> list[int]:
    """Marks the next batches as sent. Few wait at a time, and the job with fewest under way is first."""
    processes = processes_on(session, queue)
    waiting = "SELECT count(*) FROM batch WHERE state = 'sent' AND job_id = ANY(:jobs)"
    sent: int = run_sql(session, waiting, jobs=jobs).scalar_one()
    room = _WAITING_PER_PROCESS * (processes + 1) - max(sent, in_broker)
    if queue == READER:
        # A batch holds its process for minutes, so one is kept free for single texts.
        held = "SELECT count(*) FROM batch WHERE state IN ('sent', 'running') AND job_id = ANY(:jobs)"
        room = min(room, max(processes - 1, 1) - run_sql(session, held, jobs=jobs).scalar_one())
    if not processes or room <= 0:
        return []
    rows = run_sql(
        session,
        """
        WITH chosen AS (
            SELECT next.id, busy.count + row_number() OVER (PARTITION BY job.id ORDER BY next.start) AS turn
            FROM job,
            LATERAL (SELECT count(*) FROM batch WHERE job_id = job.id AND state IN ('sent', 'running')) busy,
            LATERAL (
                SELECT id, start FROM batch WHERE job_id = job.id AND state = 'queued' AND due <= now()
                ORDER BY start LIMIT :room FOR UPDATE SKIP LOCKED
            ) AS next
            WHERE job.state = 'running' AND job.id = ANY(:jobs) ORDER BY turn, random() LIMIT :room
        )
        UPDATE batch SET state = 'sent', due = now() + :lease FROM chosen WHERE batch.id = chosen.id
        RETURNING chosen.turn, batch.id
        """,
        jobs=jobs,
        room=room,
        lease=lease(),
    )
    return [batch_id for _, batch_id in sorted(rows)]


def close_finished(session: Session) -> list[int]:
    # The second statement looks again once the jobs are locked, in case one was being retried.
    locked = (
        run_sql(session, f"SELECT id FROM job WHERE {_FINISHED} FOR NO KEY UPDATE SKIP LOCKED")
        .scalars()
        .all()
    )
    if not locked:
        return []
    closing = f"""
        UPDATE job SET finished_at = now(), state = (
            SELECT CASE WHEN bool_and(state = 'failed') THEN 'failed' ELSE 'done' END
            FROM batch WHERE job_id = job.id AND size > 0
        )
        WHERE id = ANY(:ids) AND {_FINISHED} RETURNING id
    """
    return list(run_sql(session, closing, ids=list(locked)).scalars())


def any_running(session: Session) -> bool:
    return run_sql(session, "SELECT 1 FROM job WHERE state = 'running' LIMIT 1").first() is not None
