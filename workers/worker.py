"""Running a Celery prefork worker."""

import logging
import os
import socket
from contextlib import suppress
from importlib import import_module
from typing import Any
from uuid import uuid4

from billiard.process import current_process
from celery import bootsteps, signals

from icd_service.jobs import workforce
from infra.database import transaction
from infra.faults import ServerDown
from infra.settings import settings
from workers.app import celery_app
from workers.processors import Layout, bulk_layout, visible_gpus

log = logging.getLogger(__name__)


def run_worker(processes: int | None, interactive: bool) -> None:
    queue = workforce.INTERACTIVE if interactive else workforce.BULK
    if interactive:
        # A few texts gain nothing from a GPU, which stays whole for the bulk worker.
        settings().device = "cpu"
        layout = Layout(processes or 1, 1, ())
    else:
        # People who wait for a page or a single text come first.
        os.nice(5)
        gpus = () if settings().device == "cpu" else visible_gpus()
        layout = bulk_layout(processes or settings().worker_processes, gpus)
    name = f"{queue}-{uuid4().hex[:8]}@{socket.gethostname()}"
    os.environ["PGAPPNAME"] = workforce.WORKER_APPLICATION
    with transaction() as session:
        workforce.leave(session, name)

    def prepare_child(**_: object) -> None:
        os.environ.update(layout.environment(getattr(current_process(), "index", 0)))

    # With a receiver of this signal, Celery leaves our logging as it is.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_process_init.connect(prepare_child, weak=False)
    import_module("workers.tasks")
    app = celery_app()
    app.steps["consumer"].add(_heartbeat(name, queue, layout.processes))
    log.info("%s starts with %d processes and %d GPUs.", name, layout.processes, len(layout.gpus))
    app.Worker(
        hostname=name,
        queues=[queue],
        pool="prefork",
        concurrency=layout.processes,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


def _heartbeat(name: str, queue: str, processes: int) -> type[bootsteps.StartStopStep]:
    def beat() -> None:
        with suppress(ServerDown), transaction() as session:
            workforce.beat(session, name, queue, processes)

    class Heartbeat(bootsteps.StartStopStep):
        """Beats only while the worker can take messages, so that one cut off from Redis counts as gone."""

        requires = ("celery.worker.consumer.tasks:Tasks",)
        entry: Any = None

        def start(self, parent: Any) -> None:
            beat()
            self.entry = parent.timer.call_repeatedly(workforce.BEAT_SECONDS, beat)

        def stop(self, parent: Any) -> None:
            if self.entry:
                self.entry.cancel()
                self.entry = None
                with suppress(ServerDown), transaction() as session:
                    workforce.leave(session, name)

    return Heartbeat
