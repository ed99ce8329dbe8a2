"""`submit`, `jobs`, `cancel`, `retry` and `export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from icd_app.cli import options as opt
from icd_app.cli.progress import printable, progress_bars, say, say_account
from icd_app.cli.service.display import MoreCoders, Wait, local_time, print_json, print_table, who
from icd_app.cli.service.waiting import await_job, pace
from icd_model.formats.export.options import ExportOptions, format_for
from icd_model.formats.options import ReadOptions
from icd_model.records.results import DEFAULT_TOP

if TYPE_CHECKING:
    from icd_service.jobs.status import JobStatus

app = typer.Typer()

_PANEL = "Jobs"

JobId = Annotated[int, typer.Argument(metavar="ID", help="The job's id.")]


@app.command(rich_help_panel=_PANEL)
@opt.reading_options(without=("codes_column", "primary_cause_column", "labels"))
def submit(
    source: Annotated[str, typer.Argument(metavar="DATASET_OR_PATH", help="A dataset, a file or a folder.")],
    more_coders: MoreCoders = None,
    *,
    coders: Annotated[list[str], typer.Option("--coder", metavar="NAME...", help="One or more coders.")],
    wait: Wait = False,
    top: opt.Top = DEFAULT_TOP,
    recode: opt.Recode = False,
    key: Annotated[
        str | None, typer.Option(help="Submitting again with this key makes no second job.")
    ] = None,
    reading: opt.Group,
) -> None:
    """Queue documents for coding, and print the job's id."""
    from icd_model.errors import UserError
    from icd_service.datasets.registry import dataset_named
    from icd_service.jobs.status import job_status
    from icd_service.jobs.submission import Order, submit_dataset, submit_path
    from infra.database import transaction

    path, order = Path(source), Order([*coders, *(more_coders or ())], who(), top, key)
    with progress_bars() as progress, transaction() as session:
        if dataset_named(session, source) or not (path.exists() or path.suffix or "/" in source):
            if reading or recode:
                raise UserError(
                    f"The options for reading files do not apply to a dataset. For a file, write ./{source}."
                )
            job = submit_dataset(session, source, order)
        else:
            job = submit_path(
                session,
                path,
                order,
                ReadOptions(recode=recode, **reading),
                lambda count: progress("Reading", count, 0),
            )
        status = job_status(session, job.id)
    print(job.id, flush=True)
    if status.account:
        say_account(status.account)
    say(f"Job {job.id} has {status.total:,} documents, of the dataset {status.dataset}.")
    if wait:
        await_job(job.id)
    elif status.held_up:
        say(status.held_up)


@app.command(rich_help_panel=_PANEL)
def jobs(
    job_id: Annotated[int | None, typer.Argument(metavar="[ID]", help="One job, with its failures.")] = None,
    as_json: opt.Json = False,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="How many of the latest to list.")] = 50,
) -> None:
    """Show jobs with their progress, rate and time left."""
    from flows.launch import run_url
    from icd_service.jobs.status import failures, job_status, list_jobs
    from infra.database import transaction

    with transaction() as session:
        listed = list_jobs(session, limit) if job_id is None else [job_status(session, job_id)]
        failed = [] if job_id is None else failures(session, job_id, limit=None)
    if as_json:
        print_json(listed if job_id is None else {**msgspec.structs.asdict(listed[0]), "failures": failed})
        return
    if not listed:
        say("There are no jobs yet. Start one with `icdflow submit`.")
    print_table(map(_row, listed))
    for trouble in dict.fromkeys(status.held_up for status in listed if status.held_up):
        print(f"\n{trouble}")
    if job_id is not None and listed[0].expiry:
        print(f"\n{listed[0].expiry}")
    if job_id is not None and listed[0].flow_run_id:
        print(f"\nPrefect run: {run_url(listed[0].flow_run_id)}")
    if job_id is not None and listed[0].account:
        print("", *(f"{heading}: {printable(text)}" for heading, text in listed[0].account.rows()), sep="\n")
    if failed:
        print()
        print_table({"Document": failure.document, "Reason": failure.reason} for failure in failed)


@app.command(rich_help_panel=_PANEL)
def cancel(job_id: JobId) -> None:
    """Stop a job. Its results so far can be exported."""
    from icd_service.jobs import control
    from infra.database import transaction

    with transaction() as session:
        control.cancel(session, job_id)
    say(f"Cancelled job {job_id}.")


@app.command(rich_help_panel=_PANEL)
def retry(job_id: JobId, wait: Wait = False) -> None:
    """Queue a job's failed and cancelled documents again."""
    from icd_service.jobs import control
    from infra.database import transaction

    with transaction() as session:
        count = control.retry(session, job_id)
    say(f"Queued {count:,} documents of job {job_id} again.")
    if wait:
        await_job(job_id)


@app.command(rich_help_panel=_PANEL)
@opt.writing_options
def export(
    job_id: JobId,
    out: opt.OutFile,
    *,
    writing: opt.Group,
) -> None:
    """Write a job's results in input order, with reviewers' decisions where there are any."""
    from icd_service.jobs.export import export_job
    from icd_service.jobs.status import job_status
    from infra.database import transaction

    options = ExportOptions(**writing)
    format_for(out, options.format)
    with transaction() as session:
        status = job_status(session, job_id)
    with progress_bars() as progress:
        count = export_job(job_id, out, who(), options, lambda done: progress("Writing", done, status.total))
    say(f"Wrote {count:,} documents to {out}.")
    if status.expiry:
        say(status.expiry)
    if uncoded := status.total - status.done - status.expired.get("uncoded", 0):
        say(f"{uncoded:,} of them have the status not-coded. `icdflow jobs {job_id}` says why.")


def _row(status: "JobStatus") -> dict[str, object]:
    return {
        "Job": status.id,
        "Submitted": local_time(status.created_at),
        "Dataset": status.dataset if status.title == status.dataset else f"{status.dataset} ({status.title})",
        "Coders": ", ".join(f"{coder.name} v{coder.version}" for coder in status.coders),
        "State": "no worker" if status.no_worker else status.state,
        "Coded": f"{status.done:,} of {status.total:,}",
        "Failed": f"{status.failed:,}",
        "Pace": pace(status),
    }
