"""`ingest`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from icd_app.cli import options as opt
from icd_app.cli.progress import progress_bars, say, say_account
from icd_app.cli.service.display import MoreCoders, Timezone, who
from icd_app.cli.service.waiting import await_schedules
from icd_model.errors import UserError
from icd_model.formats.options import ReadOptions

if TYPE_CHECKING:
    from icd_service.datasets.ingestion import Ingested

app = typer.Typer()

_PANEL = "Datasets"

DatasetName = Annotated[str, typer.Option("--dataset", metavar="NAME", help="The dataset's name.")]


@app.command(rich_help_panel=_PANEL)
@opt.reading_options()
def ingest(
    location: Annotated[str, typer.Argument(metavar="PATH", help="A file, a folder or s3://BUCKET/PREFIX.")],
    more_coders: MoreCoders = None,
    *,
    dataset: DatasetName,
    watch: Annotated[
        str | None, typer.Option(metavar="CRON", help="Take its new files on this schedule; off ends that.")
    ] = None,
    coders: Annotated[
        list[str] | None,
        typer.Option("--coder", metavar="NAME", help="Also submit the documents to this coder."),
    ] = None,
    timezone: Timezone = None,
    update: Annotated[
        bool, typer.Option("--update", help="A known id with another text is a correction of that document.")
    ] = False,
    recode: opt.Recode = False,
    language: opt.OptionalLanguage = None,
    reading: opt.Group,
) -> None:
    """Store documents, with their labels, in a dataset. The same input twice changes nothing."""
    from icd_service.coders.registry import language_for
    from icd_service.coders.versions import live_versions
    from icd_service.jobs.submission import Order, submit_ingested
    from infra.database import transaction

    if more_coders and not coders:
        raise UserError(
            "ingest takes one PATH. Give the folder that holds the files, or ingest each in turn."
        )
    coders = [*(coders or ()), *(more_coders or ())]
    with transaction() as session:
        language = language or language_for(session, dataset, coders)
        if coders and watch is None:
            live_versions(session, coders)
    if "labels" in reading:
        reading["labels"] = str(Path(reading["labels"]).absolute())
    options = ReadOptions(language=language, update=update, recode=recode, **reading)
    if watch is not None:
        _watch(location, dataset, watch, timezone or "UTC", coders, options)
        return
    if timezone:
        raise UserError("--timezone belongs to a schedule. Give --watch too.")
    ingested = run_ingestion(location, dataset, options)
    if coders:
        with transaction() as session:
            job = submit_ingested(session, ingested, Order(coders, who(), reuse=True))
        print(job.id)


def run_ingestion(location: str, dataset: str, reading: ReadOptions) -> "Ingested":
    from icd_model.formats.io.tables import check_exists
    from icd_service.datasets.inboxes import is_bucket
    from icd_service.names import check_name
    from infra.prefect_environment import configure_prefect

    check_name("dataset", dataset)
    if not is_bucket(location):
        check_exists(Path(location))
    configure_prefect()
    # The run's log goes to the UI. Here a mistake gets its one line.
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
    from flows.in_process import ingest_here

    with progress_bars() as progress:
        ingested = ingest_here(location, dataset, reading, lambda count: progress("Reading", count, 0))
    say_account(ingested.account)
    say(ingested.summary())
    return ingested


def _watch(
    location: str, dataset: str, cron: str, timezone: str, coders: list[str], reading: ReadOptions
) -> None:
    from icd_service.timetables import OFF, when_next
    from icd_service.watches import watching
    from infra.database import transaction

    with transaction() as session:
        if cron == OFF:
            watching.end_watch(session, location, dataset)
        else:
            watching.set_watch(session, location, dataset, cron, timezone, coders, reading)
    await_schedules()
    if cron == OFF:
        say(f"No longer watching {location}.")
    else:
        say(f"Watching {location} at '{cron}', {timezone}. Next: {when_next(cron, timezone)}.")
