"""What a worker does with a message. No error leaves a task, as Celery would log its text."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any
from uuid import UUID

from celery import Task, shared_task
from celery.exceptions import TimeLimitExceeded
from celery.signals import task_failure
from sqlmodel import Session

from icd_model.errors import UserError
from icd_model.reading.llm.asking import Asker
from icd_model.records.documents import Document
from icd_service.coders.answers import hasty_server
from icd_service.jobs import leases, quick
from icd_service.jobs.submission import pinned_versions, pins_of
from infra.database import transaction
from infra.faults import ServerDown, describe
from infra.settings import settings
from infra.tables.jobs import Job, QuickRequest
from workers.app import CODE_BATCH, CODE_NOW, WARM
from workers.model_cache import code_with, loaded
from workers.reading import BatchReading

log = logging.getLogger(__name__)

type _Report = Callable[[Session], None]


@shared_task(name=CODE_BATCH, bind=True)
def code_batch(task: "Task[Any, Any]", batch_id: int) -> None:
    with _logged(f"Batch {batch_id}"):
        task_id = str(task.request.id)
        with transaction() as session:
            if (held := leases.claim(session, batch_id, task_id)) is None:
                return
        try:
            with _renewing(held) as reports:
                _code(held, reports)
        except Exception as error:
            with transaction() as session:
                if isinstance(error, ServerDown):
                    leases.hand_back(session, held, str(error))
                elif isinstance(error, UserError):
                    leases.fail(session, held, str(error))
                else:
                    leases.report_crash(session, batch_id, task_id, describe(error))
            raise


@shared_task(name=CODE_NOW)
def code_now(request_id: str) -> None:
    with _logged("An interactive request"):
        with transaction() as session:
            if (request := session.get(QuickRequest, UUID(request_id))) is None:
                return
            pins = quick.pins_of(session, request)
        try:
            outcomes = code_with(pins, request.documents, request.top, Asker(hasty_server))
        except Exception as error:
            outcomes = [describe(error)]
        with transaction() as session:
            quick.answer(session, request, outcomes)


@shared_task(name=WARM)
def warm(version_id: int) -> None:
    """Spares the first person who asks the wait for a model to load and compile."""
    with _logged(f"Loading version {version_id}"):
        loaded(version_id).code([Document("warming", "Warming up.")], 1)


@task_failure.connect
def _report_dead_child(
    sender: "Task[Any, Any]", task_id: str, args: Sequence[Any], **details: object
) -> None:
    """Runs in the parent, which knows of a child's death at once, and need not wait out the lease."""
    if sender.name == CODE_BATCH:
        timed_out = isinstance(details.get("exception"), TimeLimitExceeded)
        reason = "It took longer than ICDFLOW_BATCH_SECONDS" if timed_out else "It crashed its worker"
        with _logged(f"Batch {args[0]}"), transaction() as session:
            leases.report_crash(session, args[0], task_id, reason)


def _code(held: leases.Claim, reports: list[_Report]) -> None:
    pins, top, has_reader = _orders(held.job_id)
    with transaction() as session:
        documents = leases.documents_of(session, held)
    if has_reader:
        reading = BatchReading(held, documents)
        reports.append(reading.report)
        outcomes = code_with(pins, list(documents.values()), top, reading.asker)
        with suppress(ServerDown), transaction() as session:
            reading.report(session)
    else:
        outcomes = code_with(pins, list(documents.values()), top)
    # The claim makes storing safe to repeat, so a short absence of Postgres costs no work.
    deadline = time.monotonic() + settings().lease_seconds
    while True:
        try:
            with transaction() as session:
                if not leases.finish(session, held, documents, outcomes):
                    log.info("Batch %d is no longer this worker's, and its results are discarded.", held.id)
            return
        except ServerDown:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)


@lru_cache(maxsize=64)
def _orders(job_id: int) -> tuple[list[tuple[int, int]], int, bool]:
    with transaction() as session:
        has_reader = any(x.manifest.reader for x in pinned_versions(session, job_id))
        return pins_of(session, job_id), session.get_one(Job, job_id).top, has_reader


@contextmanager
def _renewing(held: leases.Claim) -> Iterator[list[_Report]]:
    """Whatever is added to the list is called with each renewal."""
    finished, reports = threading.Event(), list[_Report]()

    def renew() -> None:
        while not finished.wait(settings().lease_seconds / 4):
            with suppress(ServerDown), transaction() as session:
                leases.renew(session, held)
            for report in reports:
                with suppress(ServerDown), transaction() as session:
                    report(session)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield reports
    finally:
        finished.set()


@contextmanager
def _logged(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.error("%s: %s", what, describe(error))
