"""The folders and bucket prefixes whose new files are taken on a schedule."""

from contextlib import suppress
from typing import Annotated

import msgspec
from fastapi import APIRouter, Form, Request, Response

from flows.catalogue import of_watch
from flows.schedules import read_schedule
from icd_app.web.fields import Field
from icd_app.web.gate import SIGNED_IN_ADMIN, Database, Words
from icd_app.web.rendering import go_to, render
from icd_app.web.transfers import Columns, with_columns
from icd_model.formats.options import ReadOptions
from icd_service.coders.registry import language_for, list_coders
from icd_service.datasets.registry import named_datasets
from icd_service.errors import NotFound, about
from icd_service.watches import watching

router = APIRouter(prefix="/watches", dependencies=SIGNED_IN_ADMIN)

_REJECTED_SHOWN = 5


class Watching(Columns):
    location: Words
    dataset: Words
    cron: Words
    timezone: Words = "UTC"
    coders: tuple[Words, ...] = ()
    update: bool = False


@router.get("")
def show_all(request: Request, session: Database, change: int | None = None) -> Response:
    listed = watching.list_watches(session)
    watches = [
        (
            x,
            dataset,
            read_schedule(of_watch(x, dataset)),
            watching.rejected_files(session, x, _REJECTED_SHOWN),
        )
        for x, dataset in listed
    ]
    return render(
        request,
        "watches",
        watches=watches,
        changed=next((pair for pair in listed if pair[0].id == change), None),
        coders=list_coders(session),
        datasets=named_datasets(session),
    )


@router.post("")
def set_watch(session: Database, form: Annotated[Watching, Form()]) -> Response:
    """Reading options that the form does not have stay as they are."""
    with about("location"):
        watching.check_apart(form.location)
    known = {(x.location, dataset): x.reading for x, dataset in watching.list_watches(session)}
    kept = known.get((form.location, form.dataset), {})
    language = kept.get("language") or language_for(session, form.dataset, form.coders)
    reading = msgspec.convert({**kept, "language": language, "update": form.update}, ReadOptions)
    watching.set_watch(
        session,
        form.location,
        form.dataset,
        form.cron,
        form.timezone,
        form.coders,
        with_columns(reading, form),
    )
    return go_to("/watches?saved=true")


@router.post("/end")
def end_watch(session: Database, location: Field, dataset: Field) -> Response:
    with suppress(NotFound):
        watching.end_watch(session, location, dataset)
    return go_to("/watches?saved=true")
