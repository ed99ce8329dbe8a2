"""The list of jobs with its upload form, and one job."""

from typing import Annotated

from fastapi import APIRouter, File, Request, Response

from icd_app.web.gate import ADMIN_ONLY, Database, RowId, Within
from icd_app.web.pages import deaths
from icd_app.web.rendering import Page, go_to, render
from icd_app.web.transfers import Upload, download, submit_upload, upload_limit
from icd_model.formats.export.options import Format
from icd_service.coders.registry import list_coders
from icd_service.jobs import control
from icd_service.jobs.export import formats_for
from icd_service.jobs.status import failures, job_status, last_coders, list_jobs
from icd_service.jobs.submission import is_reused
from icd_service.review import worklist
from icd_service.review.acceptance import live_coders
from infra.tables.jobs import JobState


def router() -> APIRouter:
    """Made on demand, because the upload limit is a setting."""
    routes = APIRouter()
    routes.get("/")(lambda: go_to("/jobs"))
    routes.get("/jobs")(show_all)
    routes.post("/jobs", max_body_size=upload_limit())(submit)
    routes.get("/jobs/{job_id}")(show)
    routes.get("/jobs/{job_id}/export")(download)
    routes.get("/jobs/{job_id}/deaths")(deaths.show)
    routes.post("/jobs/{job_id}/cancel", dependencies=ADMIN_ONLY)(cancel)
    routes.post("/jobs/{job_id}/retry", dependencies=ADMIN_ONLY)(retry)
    return routes


def show_all(request: Request, session: Database, reach: Within, paging: Page) -> Response:
    return render(
        request,
        "jobs",
        jobs=list_jobs(session, *paging.window, reach),
        coders=[coder for coder, _ in live_coders(session, reach)],
        untrained=list_coders(session, reach),
        chosen=last_coders(session, reach.who),
        paging=paging,
    )


def submit(session: Database, reach: Within, upload: Annotated[Upload, File()]) -> Response:
    job_id = submit_upload(session, upload, reach)
    return go_to(f"/jobs/{job_id}{'?reused=true' * is_reused(session, job_id)}")


def show(request: Request, session: Database, job_id: RowId, paging: Page) -> Response:
    job, formats = job_status(session, job_id), formats_for(session, job_id)
    return render(
        request,
        "job",
        job=job,
        failures=failures(session, job_id, *paging.window),
        paging=paging,
        counts=worklist.counts(session, worklist.Listing(job=job_id)),
        formats=formats,
        deaths=deaths.summary_of(session, job) if Format.DORIS in formats else None,
    )


def cancel(session: Database, job_id: RowId) -> Response:
    if control.find_job(session, job_id, locked=True).state != JobState.CANCELLED:
        control.cancel(session, job_id)
    return go_to(f"/jobs/{job_id}")


def retry(session: Database, job_id: RowId) -> Response:
    if control.find_job(session, job_id, locked=True).state != JobState.RUNNING:
        control.retry(session, job_id)
    return go_to(f"/jobs/{job_id}")
