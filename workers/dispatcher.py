"""The one loop that turns rows in Postgres into messages. It outlives every server's absence."""

import logging
import time

from redis import Redis
from sqlmodel import col, select, text

from icd_service.jobs import dispatching, leases, quick, workforce
from infra.database import transaction
from infra.faults import describe
from infra.settings import settings
from infra.tables.coders import ModelVersion
from infra.tables.jobs import Worker
from workers.app import send_batch, send_warming
from workers.metrics import serve_metrics

log = logging.getLogger(__name__)

_BUSY_SECONDS = 0.15
_IDLE_SECONDS = 0.5
_CHORE_SECONDS = 1


class Dispatcher:
    def __init__(self) -> None:
        self._broker = Redis.from_url(settings().required("redis_url"), socket_timeout=5)
        self._warmed: set[tuple[str, int]] = set()
        self._chores_due = 0.0

    def run(self) -> None:
        serve_metrics()
        reported = None
        while True:
            try:
                pause, trouble = _BUSY_SECONDS if self._turn() else _IDLE_SECONDS, None
            except Exception as error:
                pause, trouble = 1, describe(error)
            if trouble != reported:
                log.warning("%s", f"Waiting: {trouble}" if trouble else "Dispatching again.")
                reported = trouble
            time.sleep(pause)

    def _turn(self) -> bool:
        """Whether any job is running."""
        if time.monotonic() > self._chores_due:
            self._do_chores()
            self._chores_due = time.monotonic() + _CHORE_SECONDS
        with transaction() as session:
            if not dispatching.any_running(session):
                return False
            for job_id in dispatching.close_finished(session):
                log.info("Job %d has ended.", job_id)
        with transaction() as session:
            # Sent before the commit, so that a batch is never marked when Redis refused its message.
            for queue, jobs in dispatching.jobs_by_queue(session).items():
                for batch_id in dispatching.take_due(session, queue, jobs, self._broker.llen(queue)):
                    send_batch(batch_id, queue)
        return True

    def _do_chores(self) -> None:
        self._broker.ping()
        with transaction() as session:
            workforce.beat(session, workforce.DISPATCHER, workforce.DISPATCHER, 1)
            leases.cut_off_frozen(session)
            if silent := leases.reclaim_expired(session):
                log.warning("%d batches were taken back from workers that fell silent.", silent)
            quick.sweep(session)
            workers = session.exec(select(Worker.name).where(Worker.queue == workforce.INTERACTIVE)).all()
            # A version with a reader is served by the reader's workers.
            plain = text("manifest ->> 'reader' IS NULL")
            live = (
                select(ModelVersion.id).where(ModelVersion.live, plain).order_by(col(ModelVersion.id).desc())
            )
            versions = session.exec(live.limit(settings().worker_models)).all()
        wanted = {(worker, version) for worker in workers for version in versions}
        for _, version in wanted - self._warmed:
            send_warming(version)
        self._warmed = wanted
