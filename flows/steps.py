"""What the flows share. Prefect stores parameters, logs and errors, so it is given no document."""

import functools
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import cast
from uuid import UUID

import httpx
from prefect import Task, get_run_logger
from prefect.artifacts import create_progress_artifact, create_table_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.runtime import flow_run
from prefect.states import Completed, Failed

from icd_model.errors import UserError
from icd_service.evaluation.tables import Rows
from infra.faults import describe

_UPDATE_SECONDS = 2


def with_clean_errors[**P](flow: Callable[P, State]) -> Callable[P, State]:
    """Ends the run as failed, with one line that quotes no document."""

    @functools.wraps(flow)
    def run(*args: P.args, **kwargs: P.kwargs) -> State:
        try:
            return flow(*args, **kwargs)
        except Exception as error:
            return Failed(message=describe(error))

    return run


def step[**P, R](name: str, work: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Runs the work as a task. Prefect sees neither its arguments, nor its result, nor its error's text."""
    results: list[R] = []

    def run() -> None:
        try:
            results.append(work(*args, **kwargs))
            return
        except Exception as error:
            reason = describe(error)
        # Raised out here, it has no earlier error chained to it.
        raise UserError(reason)

    Task(run, name=name, task_run_name=name, cache_policy=NO_CACHE)()
    return results[0]


def skipped(reason: str) -> State:
    return Completed(name="Skipped", message=reason)


def tell(message: str) -> None:
    get_run_logger().info("%s", message)


def run_id() -> str:
    return str(flow_run.id)


def show_tables(subject: str, tables: Mapping[str, Rows]) -> None:
    """Tables with the same subject and title form one history in the UI."""
    for title, rows in tables.items():
        if rows:
            key = re.sub(r"[^a-z0-9]+", "-", f"{subject} {title}".lower()).strip("-")
            with suppress(httpx.HTTPError):
                create_table_artifact(rows, key, title)


class ProgressBars:
    """A progress artifact for each step. The work goes on if Prefect cannot be told."""

    def __init__(self) -> None:
        self._bars: dict[str, UUID] = {}
        self._due = 0.0

    def __call__(self, name: str, done: int, total: int) -> None:
        if name in self._bars and done != total and time.monotonic() < self._due:
            return
        percent = 100 * done / total if total else 0.0
        with suppress(httpx.HTTPError):
            if name in self._bars:
                update_progress_artifact(self._bars[name], percent, name)
            else:
                self._bars[name] = cast(UUID, create_progress_artifact(percent, description=name))
        self._due = time.monotonic() + _UPDATE_SECONDS
