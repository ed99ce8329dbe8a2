"""Running a Celery prefork worker."""

import gc
import logging
import os
import shutil
import socket
from contextlib import suppress
from importlib import import_module
from typing import Any
from uuid import uuid4

from billiard.process import current_process
from celery import bootsteps, signals

from icd_model.errors import UserError
from icd_model.models.devices import limit_threads
from icd_model.models.kinds import DEFAULT_KIND, KINDS
from icd_model.text.tokeniser import tokenise
from icd_service.coders.answers import job_server
from icd_service.jobs import workforce
from infra.database import transaction
from infra.faults import ServerDown
from infra.settings import settings
from workers.app import celery_app
from workers.model_cache import shared_folder
from workers.processors import Layout, bulk_layout, usable_gpus
from workers.shared_files import SharedFiles

log = logging.getLogger(__name__)

_READING_PROCESSES = 3
"""One sends requests while another codes, and the third takes single texts."""


def run_worker(processes: int | None, queue: str) -> None:
    if queue == workforce.READER:
        job_server()  # A missing or unsafe address is refused here, and not batch by batch.
        layout = Layout(processes or _READING_PROCESSES, 1, ())
    elif queue == workforce.INTERACTIVE:
        # A few texts gain nothing from a GPU, which stays whole for the bulk worker.
        layout = Layout(processes or 1, 1, ())
    else:
        # People who wait for a page or a single text come first.
        os.nice(5)
        gpus = () if settings().device == "cpu" else usable_gpus()
        if settings().device == "cuda" and not gpus:
            raise UserError(
                "torch can compute on no GPU here. Mend the driver, or set ICDFLOW_DEVICE to auto."
            )
        layout = bulk_layout(processes or settings().worker_processes, gpus)
    name = f"{queue}-{uuid4().hex[:8]}@{socket.gethostname()}"
    os.environ["PGAPPNAME"] = workforce.WORKER_APPLICATION
    with transaction() as session:
        workforce.leave(session, name)

    def prepare_child(**_: object) -> None:
        os.environ["CUDA_VISIBLE_DEVICES"] = layout.gpu_of(getattr(current_process(), "index", 0))
        limit_threads(layout.threads)

    # With a receiver of this signal, Celery leaves our logging as it is.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_process_init.connect(prepare_child, weak=False)
    for shared in ("workers.tasks", KINDS[DEFAULT_KIND].partition(":")[0]):
        import_module(shared)
    # The first compiled loop loads much of numba, which the children then share.
    tokenise(["Warming up."])
    app = celery_app()
    app.steps["consumer"].add(_heartbeat(name, queue, layout, SharedFiles(shared_folder())))
    log.info("%s starts with %d processes, on %s.", name, layout.processes, layout.device)
    worker = app.Worker(
        hostname=name,
        queues=[workforce.GPU, queue] if layout.gpus else [queue],
        pool="prefork",
        concurrency=layout.processes,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    # A collection in a child would write to every page that it shares with its parent.
    gc.freeze()
    try:
        worker.start()
    finally:
        shutil.rmtree(shared_folder(), ignore_errors=True)


def _heartbeat(name: str, queue: str, layout: Layout, files: SharedFiles) -> type[bootsteps.StartStopStep]:
    def beat() -> None:
        files.sweep()
        with suppress(ServerDown), transaction() as session:
            workforce.beat(session, name, queue, layout.processes, layout.device)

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
