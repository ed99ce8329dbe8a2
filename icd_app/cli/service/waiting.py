"""Waiting for a job, a run or a schedule, with progress on standard error."""

from datetime import timedelta
from typing import TYPE_CHECKING

from rich import progress
from rich.console import Console

from icd_app.cli.progress import printable, progress_bars, say
from icd_model.errors import UserError

if TYPE_CHECKING:
    from icd_service.jobs.status import JobStatus

_FAILURES_SHOWN = 10


def await_job(job_id: int) -> "JobStatus":
    """An error if the job was cancelled or coded nothing."""
    from icd_service.jobs.status import failures, follow
    from infra.database import transaction

    console, trouble = Console(stderr=True), None
    columns = f"Job {job_id}", progress.BarColumn(), progress.MofNCompleteColumn(), "{task.description}"
    with progress.Progress(
        *columns, console=console, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("")
        for status in follow(job_id, every=0.4):
            bar.update(
                task, completed=status.done + status.failed, total=status.total, description=pace(status)
            )
            if status.held_up and status.held_up != trouble:
                say(status.held_up)
            trouble = status.held_up
    with transaction() as session:
        failed = failures(session, job_id, _FAILURES_SHOWN)
    if status.state == "cancelled":
        raise UserError(f"Job {job_id} was cancelled. `icdflow retry {job_id}` takes it up again.")
    if status.state == "failed":
        raise UserError(f"Job {job_id} coded nothing. {failed[0].reason} Then run `icdflow retry {job_id}`.")
    say(f"Job {job_id} coded {status.done:,} of {status.total:,} documents.")
    if status.reader:
        say(f"The reader: {status.reader}")
    for failure in failed:
        say(f"  {printable(failure.document)}: {failure.reason}")
    if status.failed > len(failed):
        say(f"`icdflow jobs {job_id}` lists all {status.failed:,} that failed.")
    return status


def pace(status: "JobStatus") -> str:
    rate = f"{status.rate:,.1f} a second" if status.rate else ""
    return (
        rate
        if status.seconds_left is None
        else f"{rate}, {timedelta(seconds=round(status.seconds_left))} left"
    )


def await_run(run_id: str) -> str:
    """The run's last message, which is an error unless it completed."""
    from flows.launch import follow_run

    with progress_bars() as show:
        for run in follow_run(run_id):
            for name, percent in run.steps:
                show(name, round(percent), 100)
    if run.state != "COMPLETED":
        raise UserError(run.message or f"The run was {run.state.lower()}.")
    return run.message


def await_schedules() -> None:
    from flows import launch

    if not launch.await_schedules(15):
        say("Prefect does not have the schedule yet. It will when it and the flow server are running.")
