"""Watches: taking each new file of a folder or bucket prefix once."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec
from sqlmodel import Session, col, delete, func, select, update

from icd_model.errors import UserError
from icd_model.formats.io.conversion import DOCUMENT_SUFFIXES
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import storable
from icd_service.coders.registry import find_coder
from icd_service.datasets.inboxes import inbox_at, is_bucket
from icd_service.datasets.ingestion import ingest_path
from icd_service.datasets.registry import find_dataset, open_dataset
from icd_service.errors import NotFound, about
from icd_service.jobs.submission import Order
from icd_service.timetables import check_cron, check_timezone
from icd_service.watches.feeding import submit_news
from infra.database import among, transaction
from infra.faults import ServerDown, blames_input, describe
from infra.settings import home, scratch, settings
from infra.tables.datasets import Dataset, Watch, WatchedFile
from infra.tables.jobs import Job

LEFT = "Left for the next run: "
"""How the outcome starts when a file could not be taken, through no fault of its own."""


class _ChangedWhileRead(Exception):
    pass


def set_watch(
    session: Session,
    location: str,
    dataset: str,
    cron: str,
    timezone: str,
    coders: Sequence[str],
    reading: ReadOptions,
) -> Watch:
    """Creates the watch, or changes the one that the dataset has on that place."""
    with about("cron"):
        check_cron(cron)
    with about("timezone"):
        check_timezone(timezone)
    location = _normal(location)
    with about("location"):
        try:
            inbox_at(location).stamps()
        except OSError as error:
            raise UserError(f"{location} cannot be read: {error.strerror}. Check the place.") from None
    for name in coders:
        find_coder(session, name)
    with about("dataset"):
        dataset_id = open_dataset(session, dataset).id
    new = Watch(dataset_id=dataset_id, location=location, cron=cron, timezone=timezone)
    watch = _watch_on(session, dataset_id, location) or new
    watch.cron, watch.timezone = cron, timezone
    watch.coders, watch.reading = list(coders), msgspec.to_builtins(reading)
    session.add(watch)
    return watch


def check_apart(location: str) -> None:
    """For a place named from another machine: a watch reads and moves files, and never the service's own."""
    if is_bucket(location):
        is_own = location.split("/")[2] == settings().s3_bucket
    elif not Path(location).is_absolute():
        raise UserError("Give the folder's whole path on the server, or s3://BUCKET/PREFIX.")
    else:
        folder, own = Path(location).resolve(), home().resolve()
        is_own = folder.is_relative_to(own) or own.is_relative_to(folder)
    if is_own:
        raise UserError("That place holds the service's own files. Watch another.")


def end_watch(session: Session, location: str, dataset: str) -> None:
    watch = _watch_on(session, find_dataset(session, dataset).id, _normal(location))
    if watch is None:
        raise NotFound(
            f"The dataset {dataset} does not watch {location}. `icdflow status` lists the watches."
        )
    session.delete(watch)


def list_watches(session: Session) -> list[tuple[Watch, str]]:
    """Each with its dataset's name."""
    return list(session.exec(select(Watch, Dataset.name).join(Dataset).order_by(col(Watch.id))))


def rejected_files(session: Session, watch: Watch, limit: int) -> list[tuple[str, str | None]]:
    """The names of the latest that were set aside and are still on record, each with its reason."""
    query = select(WatchedFile).where(WatchedFile.watch_id == watch.id, WatchedFile.state == "rejected")
    files = session.exec(query.order_by(col(WatchedFile.seen_at).desc()).limit(limit))
    return [(unquote(file.name), file.reason) for file in files]


def find_watch(session: Session, watch_id: int) -> Watch:
    if watch := session.get(Watch, watch_id):
        return watch
    raise NotFound(f"There is no watch {watch_id}. Set one with `icdflow ingest PATH --watch CRON`.")


def look(session: Session, watch: Watch) -> tuple[list[WatchedFile], int]:
    """Notes what is there now, and gives the files that are ready and the number still settling."""
    inbox = inbox_at(watch.location)
    stamps = {_stored(name): stamp for name, stamp in inbox.stamps().items()}
    now: datetime = session.exec(select(func.now())).one()
    files = {
        file.name: file for file in session.exec(select(WatchedFile).where(WatchedFile.watch_id == watch.id))
    }
    for name, stamp in stamps.items():
        file = files.setdefault(name, WatchedFile(watch_id=watch.id, name=name, stamp=""))
        if file.stamp != stamp and file.state != "ingested":
            file.stamp, file.seen_at, file.state, file.reason = stamp, now, "settling", None
            session.add(file)
    # A file that has gone needs no record: if it returns, its source is known by its content.
    # One that was set aside keeps it, so that it can still correct its own documents once it is mended.
    gone = [
        name
        for name, file in files.items()
        if name not in stamps
        and file.state != "ingested"
        and not (file.state == "rejected" and file.source_id)
    ]
    session.exec(
        delete(WatchedFile).where(col(WatchedFile.watch_id) == watch.id, among(WatchedFile.name, gone))
    )
    waiting = [files[name] for name in sorted(stamps) if files[name].state == "settling"]
    settled = [file for file in waiting if now - file.seen_at >= timedelta(seconds=settings().settle_seconds)]
    busy = set(map(_stored, inbox.being_written())) if settled else set()
    ready = [file for file in settled if file.name not in busy]
    return ready, len(waiting) - len(ready)


def take(watch: Watch, file: WatchedFile) -> str:
    """Ingests a file, sets it aside or leaves it, and says which."""
    inbox, name = inbox_at(watch.location), unquote(file.name, errors="surrogateescape")
    try:
        with transaction() as session, scratch() as folder:
            dataset = session.get_one(Dataset, watch.dataset_id).name
            reading = msgspec.convert({**watch.reading, "id_prefix": _id_prefix(name)}, ReadOptions)
            ingested = ingest_path(
                session, inbox.fetch(name, folder), dataset, reading, corrects=file.source_id
            )
            if inbox.stamp(name) != file.stamp or ingested.dataset.id != watch.dataset_id:
                raise _ChangedWhileRead
            is_news = ingested.is_new_source or ingested.has_new_text
            state = "ingested" if watch.coders and is_news else "taken"
            _mark(session, file, state=state, source_id=ingested.source.id)
    except ServerDown:
        raise
    except Exception as error:
        if inbox.stamp(name) != file.stamp:
            return "It is still being written, and is left for the next run."
        reason = storable(describe(error))
        if not blames_input(error):
            return LEFT + reason
        with transaction() as session:
            _mark(session, file, state="rejected", reason=reason)
        inbox.set_aside(name, f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{name}", reason)
        return f"Set aside: {reason}"
    return " ".join(
        [ingested.summary(), *(f"{heading}: {text}." for heading, text in ingested.account.rows()[1:])]
    )


def submit_taken(session: Session, watch: Watch) -> Job | None:
    """One job for every file that waits for one, in this run or since a failed run."""
    waiting = select(WatchedFile).where(WatchedFile.watch_id == watch.id, WatchedFile.state == "ingested")
    files = session.exec(waiting.order_by(col(WatchedFile.name))).all()
    for file in files:
        file.state = "taken"
    if not files or not watch.coders:
        return None
    title = unquote(files[0].name) + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    dataset = session.get_one(Dataset, watch.dataset_id)
    sources = [file.source_id for file in files if file.source_id]
    return submit_news(session, dataset, sources, title, Order(watch.coders, "watch"))


def _mark(session: Session, file: WatchedFile, **values: object) -> None:
    row = (col(WatchedFile.watch_id) == file.watch_id) & (col(WatchedFile.name) == file.name)
    session.exec(update(WatchedFile).where(row).values(**values))


def _id_prefix(name: str) -> str:
    """For the files of a folder or a zip, and for numbered rows, whose names come again the next day."""
    return "" if Path(name).suffix.lower() in DOCUMENT_SUFFIXES else f"{storable(name)}/"


def _stored(name: str) -> str:
    """Valid text, from which even a name in another encoding can be recovered."""
    return quote(os.fsencode(name), safe=" ")


def _watch_on(session: Session, dataset_id: int, location: str) -> Watch | None:
    return session.exec(
        select(Watch).where(Watch.dataset_id == dataset_id, Watch.location == location)
    ).first()


def _normal(location: str) -> str:
    return location.rstrip("/") if is_bucket(location) else str(Path(location).resolve())
