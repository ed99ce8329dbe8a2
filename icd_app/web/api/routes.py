"""The API's operations. Their docstrings are its documentation."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, File, Header, Query, Response
from fastapi.security import HTTPBearer

from icd_app.web.api import schemas
from icd_app.web.api.messages import messages_router
from icd_app.web.death_tables import TableOptions, table_file, table_of
from icd_app.web.gate import Database, RowId, Who, Within
from icd_app.web.transfers import Upload, download, submit_upload, upload_limit
from icd_model.formats.export.options import status_of
from icd_model.records.documents import Document
from icd_model.records.passages import PASSAGE_KINDS
from icd_model.records.results import Result, assigned_only
from icd_model.tabulation.tables import Tabulation
from icd_service.coders.upgrades import upgrade_notice
from icd_service.jobs import control, status
from icd_service.jobs.export import fetch_results
from icd_service.jobs.submission import Order, submit_documents
from icd_service.review.acceptance import live_coders, policy_for
from infra.database import transaction
from workers.interactive import code_now

_DOCUMENTS_BYTES = 32 * 2**20
_KEY = "Any unique string. A request that repeats it gets the first one's job."

Limit = Annotated[int, Query(ge=1, le=1000, description="The most items to give.")]
Offset = Annotated[int, Query(ge=0, lt=2**31, description="How many items to pass over.")]


def api_router() -> APIRouter:
    """Made on demand, because the upload limit is a setting."""
    problem: dict[str, Any] = {"model": schemas.Problem, "description": "An error"}
    routes = APIRouter(
        prefix="/api",
        # The gate has already checked the token: this only declares it in the OpenAPI description.
        dependencies=[
            Depends(
                HTTPBearer(
                    auto_error=False, description="From Accounts in the console, or `icdflow token create`."
                )
            )
        ],
        responses={"4XX": problem, 503: problem},
        generate_unique_id_function=lambda route: route.name,
    )
    file: dict[str, Any] = {"description": "The file", "content": {"application/octet-stream": {}}}
    routes.get("/coders", summary="List the coders")(list_coders)
    routes.post("/code", summary="Code a few texts now")(code)
    routes.post("/jobs", summary="Submit documents", status_code=202, max_body_size=_DOCUMENTS_BYTES)(submit)
    routes.get("/jobs", summary="List the jobs")(list_jobs)
    routes.post("/jobs/file", summary="Submit a file", status_code=202, max_body_size=upload_limit())(
        submit_file
    )
    routes.get("/jobs/{job_id}", summary="Get a job's status")(get_job)
    routes.get("/jobs/{job_id}/results", summary="Page through the results")(get_results)
    routes.get("/jobs/{job_id}/failures", summary="List the failed documents")(get_failures)
    routes.get(
        "/jobs/{job_id}/export", summary="Export a job", response_class=Response, responses={200: file}
    )(download)
    routes.get("/jobs/{job_id}/deaths", summary="Count a job's deaths", response_model=schemas.DeathTable)(
        get_deaths
    )
    routes.include_router(messages_router())
    return routes


async def _own_key(
    who: Who,
    key: Annotated[str | None, Header(alias="Idempotency-Key", max_length=200, description=_KEY)] = None,
) -> str | None:
    """Two systems that both number their requests from 1 must not get each other's jobs."""
    return f"{who} {key}" if key else None


Key = Annotated[str | None, Depends(_own_key)]


def list_coders(session: Database, reach: Within) -> list[schemas.Coder]:
    """The coders that can take work."""
    return [
        schemas.Coder(
            name=coder.name,
            system=coder.system,
            edition=version.manifest.edition,
            language=version.manifest.language,
            version=version.number,
            target_precision=coder.target_precision,
            thresholds=schemas.Thresholds(
                **{kind: policy_for(coder, version).threshold(kind) for kind in PASSAGE_KINDS}
            ),
            made_with=version.manifest.made_with or None,
            upgrade_notice=upgrade_notice(session, coder, version),
        )
        for coder, version in live_coders(session, reach)
    ]


def code(reach: Within, body: schemas.CodingInput) -> schemas.Coded:
    """Codes up to 100 texts, of 200,000 characters in all, ahead of bulk jobs. Nothing is kept."""
    with transaction() as session:
        reach.check_coders(session, body.coders)
    documents = body.read()
    coded = code_now(body.coders, documents, top=body.top)
    if body.assigned_only:
        coded = [list(map(assigned_only, results)) for results in coded]
    return schemas.Coded.model_validate({"documents": list(map(_coded, documents, coded))})


def submit(session: Database, who: Who, reach: Within, key: Key, body: schemas.JobInput) -> schemas.Job:
    """Queues documents as a job. A retried request gets the same job, with or without a key."""
    reach.check_coders(session, body.coders)
    documents = body.read()
    job = submit_documents(session, documents, body.title, Order(body.coders, who, body.top, key, reuse=True))
    return get_job(session, job.id)


def submit_file(session: Database, reach: Within, key: Key, upload: Annotated[Upload, File()]) -> schemas.Job:
    """Queues a file as a job. Its name tells its kind. A retried request gets the same job."""
    return get_job(session, submit_upload(session, upload, reach, key))


def list_jobs(session: Database, reach: Within, limit: Limit = 50, offset: Offset = 0) -> list[schemas.Job]:
    """Newest first."""
    return [schemas.Job.model_validate(job) for job in status.list_jobs(session, limit, offset, reach)]


def get_job(session: Database, job_id: RowId) -> schemas.Job:
    """Ask again until `state` is no longer `running`."""
    return schemas.Job.model_validate(status.job_status(session, job_id))


def get_results(
    session: Database,
    who: Who,
    job_id: RowId,
    start: Annotated[int, Query(ge=0, lt=2**31, description="The previous page's `next`.")] = 0,
    limit: Limit = 100,
) -> schemas.ResultsPage:
    """The coded documents, with reviewed codes in place of the model's. A job still running answers 409."""
    page, following = fetch_results(session, job_id, who, start, limit)
    documents = [_coded(coded.document, coded.results) for coded in page]
    return schemas.ResultsPage.model_validate({"documents": documents, "next": following})


def get_failures(
    session: Database, job_id: RowId, limit: Limit = 100, offset: Offset = 0
) -> list[schemas.Failure]:
    """The documents that could not be coded, each with its reason. They are not among the results."""
    control.find_job(session, job_id)
    return [schemas.Failure.model_validate(each) for each in status.failures(session, job_id, limit, offset)]


def get_deaths(
    reach: Within, job_id: RowId, options: Annotated[TableOptions, Query()]
) -> Tabulation | Response:
    """A row for each group of causes in each stratum, with reviewers' causes in place of the model's.

    A job that is still running answers 409.
    """
    return table_file(job_id, options, reach) if options.format else table_of(job_id, options, reach)


def _coded(document: Document, results: list[Result]) -> dict[str, object]:
    return {
        "id": document.id,
        "status": status_of(results),
        "text": document.text if document.converted else None,
        "circumstances": document.circumstances,
        "results": results,
    }
