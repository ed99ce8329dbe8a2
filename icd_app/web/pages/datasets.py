"""The datasets: filling one from a file, and having one coded."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, File, Request, Response

from icd_app.web.fields import Key, Names
from icd_app.web.gate import SIGNED_IN_ADMIN, Database, Who, Words
from icd_app.web.rendering import go_to, render
from icd_app.web.transfers import Corpus, check_chosen, ingest_upload, upload_limit
from icd_model.formats.options import language_code
from icd_service.coders.registry import coders_using
from icd_service.datasets.registry import find_dataset
from icd_service.datasets.sources import latest_sources
from icd_service.deletion.periods import days_for
from icd_service.errors import about
from icd_service.jobs.submission import Order, submit_dataset
from icd_service.names import check_name
from icd_service.overview import dataset_sizes
from icd_service.review.acceptance import live_coders

_SOURCES_SHOWN = 20


class Filling(Corpus):
    dataset: Words = ""
    language: Words = ""


def router() -> APIRouter:
    """Made on demand, because the upload limit is a setting."""
    routes = APIRouter(prefix="/datasets", dependencies=SIGNED_IN_ADMIN)
    routes.get("")(show_all)
    routes.post("", max_body_size=upload_limit())(fill)
    routes.get("/{dataset_name}")(show)
    routes.post("/{dataset_name}/code")(code)
    return routes


def show_all(request: Request, session: Database) -> Response:
    return render(request, "datasets", datasets=dataset_sizes(session))


def fill(session: Database, form: Annotated[Filling, File()]) -> Response:
    with about("dataset"):
        check_name("dataset", form.dataset)
    with about("language"):
        language = language_code(form.language) if form.language else None
    read = ingest_upload(session, form, form.dataset, language)
    counts = f"added={read.added}&changed={read.changed}&relabelled={read.relabelled}"
    return go_to(f"/datasets/{quote(form.dataset)}?{counts}")


def show(
    request: Request,
    session: Database,
    dataset_name: Words,
    added: int | None = None,
    changed: int = 0,
    relabelled: int = 0,
) -> Response:
    dataset = find_dataset(session, dataset_name)
    return render(
        request,
        "dataset",
        dataset=dataset,
        size=next((row for row in dataset_sizes(session) if row["dataset"] == dataset.name), None),
        read=None if added is None else (added, changed, relabelled),
        sources=latest_sources(session, dataset, _SOURCES_SHOWN),
        users=coders_using(session, dataset),
        days=days_for(session, dataset),
        coders=[coder for coder, _ in live_coders(session)],
    )


def code(session: Database, who: Who, dataset_name: Words, coders: Names, key: Key = None) -> Response:
    check_chosen(coders)
    job = submit_dataset(session, dataset_name, Order(coders, who, key=key and f"{who} {key}"))
    return go_to(f"/jobs/{job.id}")
