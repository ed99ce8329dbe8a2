"""The list of jobs with its upload form, and one job."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, File, Request, Response

from icd_app.web.errors import status_of
from icd_app.web.gate import ADMIN_ONLY, Database, RowId, Who
from icd_app.web.rendering import Page, Paging, go_to, render
from icd_app.web.transfers import Upload, download, submit_upload, upload_limit
from icd_model.errors import UserError, as_flag
from icd_service.jobs import control
from icd_service.jobs.status import failures, job_status, list_jobs
from icd_service.review import worklist
from icd_service.review.acceptance import live_coders
from infra.database import transaction


def router() -> APIRouter:
    """Made on demand, because the upload limit is a setting."""
    routes = APIRouter()
    routes.get("/")(lambda: go_to("/jobs"))
    routes.get("/jobs")(show_all)
    routes.post("/jobs", max_body_size=upload_limit())(submit)
    routes.get("/jobs/{job_id}")(show)
    routes.get("/jobs/{job_id}/export")(download)
    routes.post("/jobs/{job_id}/cancel", dependencies=ADMIN_ONLY)(cancel)
    routes.post("/jobs/{job_id}/retry", dependencies=ADMIN_ONLY)(retry)
    return routes


def show_all(request: Request, paging: Page) -> Response:
    return _listing(request, paging)


def submit(request: Request, who: Who, upload: Annotated[Upload, File()]) -> Response:
    try:
        with transaction() as session:
            return go_to(f"/jobs/{submit_upload(session, upload, who)}")
    except UserError as error:
        return _listing(request, Paging(), status_of(error), error.worded(_as_field), upload.coders)


def show(request: Request, session: Database, job_id: RowId, paging: Page) -> Response:
    job, failed = job_status(session, job_id), failures(session, job_id, *paging.window)
    return render(
        request, "job", job=job, failures=failed, paging=paging, counts=worklist.counts(session, job_id)
    )


def cancel(session: Database, job_id: RowId) -> Response:
    control.cancel(session, job_id)
    return go_to(f"/jobs/{job_id}")


def retry(session: Database, job_id: RowId) -> Response:
    control.retry(session, job_id)
    return go_to(f"/jobs/{job_id}")


def _as_field(option: str) -> str:
    """An option as the form labels it."""
    return f"“{option.replace('_', ' ').capitalize()}”" if option in Upload.model_fields else as_flag(option)


def _listing(
    request: Request, paging: Paging, status: int = 200, problem: str = "", chosen: Sequence[str] = ()
) -> Response:
    with transaction() as session:
        jobs, coders = list_jobs(session, *paging.window), [coder for coder, _ in live_coders(session)]
    return render(
        request, "jobs", status, jobs=jobs, coders=coders, paging=paging, problem=problem, chosen=chosen
    )
