"""The flow server: a Prefect worker, and a loop that keeps Prefect in step with Postgres."""

import asyncio
import logging
import os
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from threading import Thread
from uuid import UUID

import psutil
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter, WorkPoolFilter
from prefect.states import Crashed
from sqlmodel import col, select, update

from flows.catalogue import IN_CALLER, POOL, Deployment, wanted_deployments
from flows.code import code
from flows.deployments import create_pool, deploy
from flows.in_process import execute, reserve_run
from flows.worker import CatchingUpWorker
from infra.database import transaction
from infra.faults import describe
from infra.health import is_healthy, wait_until
from infra.tables.jobs import Job

log = logging.getLogger(__name__)

_JOBS_SHOWN_AT_ONCE = 16
_REVIEW_SECONDS = 30
_GRACE = timedelta(minutes=1)


def serve_flows() -> None:
    os.nice(5)
    # Two trainings share the cores, and threads that spin while they wait would slow both many times over.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    wait_until(lambda: is_healthy("prefect"), float("inf"))
    with get_client(sync_client=True) as client:
        create_pool(client)
        Thread(target=_Keeper(client).run, daemon=True).start()
        asyncio.run(CatchingUpWorker(POOL, prefetch_seconds=0).start())


class _Keeper:
    def __init__(self, client: SyncPrefectClient) -> None:
        self._client = client
        self._started = datetime.now(UTC)
        self._deployed: list[Deployment] = []
        self._following: dict[str, Thread] = {}
        self._review_due = 0.0

    def run(self) -> None:
        reported = None
        while True:
            try:
                self._turn()
                reported = None
            except Exception as error:
                if reported != (reported := describe(error)):
                    log.warning("Waiting: %s", reported)
            time.sleep(1)

    def _turn(self) -> None:
        self._following = {run: thread for run, thread in self._following.items() if thread.is_alive()}
        review = time.monotonic() > self._review_due
        with transaction() as session:
            wanted = wanted_deployments(session)
        if review or wanted != self._deployed:
            deploy(self._client, wanted)
            self._deployed = wanted
        if review:
            self._close_dead_runs()
            self._review_due = time.monotonic() + _REVIEW_SECONDS
        self._show_new_jobs()

    def _show_new_jobs(self) -> None:
        """A job's run only watches, so it gets a thread here instead of a process."""
        unshown = select(Job.id).where(col(Job.flow_run_id).is_(None)).order_by(col(Job.id))
        with transaction() as session:
            jobs = session.exec(unshown.limit(_JOBS_SHOWN_AT_ONCE - len(self._following))).all()
        for job in jobs:
            run = reserve_run("code", {"job": job}, [])
            with transaction() as session:
                session.exec(update(Job).where(col(Job.id) == job).values(flow_run_id=run))
            self._following[run] = Thread(target=_follow, args=(run,), daemon=True)
            self._following[run].start()

    def _close_dead_runs(self) -> None:
        """A run whose process ended while Prefect was away would hold its place in a queue for ever."""
        cutoff = max(self._started, datetime.now(UTC) - _GRACE)
        runs = self._client.read_flow_runs(
            work_pool_filter=WorkPoolFilter.model_validate({"name": {"any_": [POOL]}}),
            flow_run_filter=FlowRunFilter.model_validate(
                {"state": {"type": {"any_": ["PENDING", "RUNNING"]}}}
            ),
        )
        alive = {*self._following, *_runs_of_children()}
        for run in runs:
            is_old = run.state is not None and run.state.timestamp < cutoff
            if is_old and str(run.id) not in alive and IN_CALLER not in run.tags:
                with transaction() as session:
                    session.exec(
                        update(Job).where(col(Job.flow_run_id) == str(run.id)).values(flow_run_id=None)
                    )
                # Not forced, so that a run which has ended since it was listed keeps its state.
                self._client.set_flow_run_state(run.id, Crashed(message="It was cut off by a restart."))


def _follow(run: str) -> None:
    try:
        execute(code, run)
    except Exception as error:
        log.warning("The run %s was cut off: %s", run, describe(error))


def _runs_of_children() -> set[str]:
    runs = set()
    for child in psutil.Process().children():
        with suppress(psutil.Error, KeyError):
            runs.add(str(UUID(child.environ()["PREFECT__FLOW_RUN_ID"])))
    return runs
