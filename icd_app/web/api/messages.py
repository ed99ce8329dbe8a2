"""The operations by which a hospital's systems post their notes. Their docstrings are its documentation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from icd_app.web.errors import status_of
from icd_app.web.gate import Within, Words
from icd_model.errors import UserError
from icd_model.formats.io.recognising import Format, format_of_file
from icd_model.formats.limits import MARKUP_BYTES
from icd_model.formats.reports.hospital.hl7_answers import Verdict, acknowledgements
from icd_service.accounts.reach import Reach
from icd_service.jobs.submission import Order
from icd_service.names import check_name
from icd_service.watches.feeding import check_open, take_post
from infra.database import transaction
from infra.faults import Fault
from infra.settings import scratch
from infra.tables.accounts import Role

_HL7 = "application/hl7-v2"
Coders = Annotated[
    Sequence[Words],
    Query(description="Repeat it for each coder. With any, each stay whose text is new is coded."),
]


class Receipt(BaseModel):
    """What a post did to its dataset."""

    added: int = Field(description="Stays and documents that the dataset did not have.")
    changed: int = Field(description="Those that got a new revision.")
    withdrawn: int = Field(description="Those whose last note was cancelled.")
    relabelled: int
    job: int | None = Field(description="Null if no coder was named, or no text is new.")
    warnings: list[str] = Field(description="Whatever was passed over.")
    summary: str


def messages_router() -> APIRouter:
    routes = APIRouter(prefix="/datasets/{dataset_name}")
    routes.post(
        "/hl7",
        summary="Post HL7 v2 messages",
        max_body_size=MARKUP_BYTES,
        openapi_extra=_body(_HL7),
        response_class=Response,
        responses={200: {"description": "An acknowledgement for each", "content": {_HL7: {}}}},
    )(post_hl7)
    routes.post(
        "/notes",
        summary="Post a CDA document, or FHIR resources",
        max_body_size=MARKUP_BYTES,
        openapi_extra=_body("application/xml", "application/fhir+json", "application/fhir+ndjson"),
    )(post_notes)
    return routes


async def post_hl7(request: Request, reach: Within, dataset_name: Words, coders: Coders = ()) -> Response:
    """Answers `AA` once all of them are stored. With `AE` none was; with `AR`, send them again later."""
    with scratch() as folder:
        path = await _received(request, folder / "posted.hl7")
        verdict: Verdict
        try:
            receipt = await run_in_threadpool(
                _store, request, path, {Format.HL7}, dataset_name, coders, reach
            )
            verdict, status, remark = "AA", 200, " ".join([receipt.summary, *receipt.warnings])
            remark += f" Job {receipt.job}." * bool(receipt.job)
        except Fault as error:
            verdict, status, remark = "AR", 503, str(error)
        except UserError as error:
            verdict, status, remark = "AE", status_of(error), str(error)
        answers = await run_in_threadpool(b"".join, acknowledgements(path, verdict, remark))
    return Response(answers, status, media_type=_HL7)


async def post_notes(request: Request, reach: Within, dataset_name: Words, coders: Coders = ()) -> Receipt:
    """Answers once all of it is stored. FHIR may be one resource, a Bundle, or NDJSON."""
    with scratch() as folder:
        path = await _received(request, folder / "posted.json")
        if format_of_file(path) is Format.CDA:
            path = path.rename(path.with_suffix(".xml"))
        formats = {Format.CDA, Format.FHIR}
        return await run_in_threadpool(_store, request, path, formats, dataset_name, coders, reach)


def _body(*media_types: str) -> dict[str, Any]:
    content = {x: {"schema": {"type": "string", "format": "binary"}} for x in media_types}
    return {"requestBody": {"required": True, "content": content}}


async def _received(request: Request, path: Path) -> Path:
    with path.open("wb") as file:
        async for chunk in request.stream():
            file.write(chunk)
    return path


def _store(
    request: Request, path: Path, formats: set[Format], dataset: str, coders: Sequence[str], reach: Reach
) -> Receipt:
    """It returns only after the commit."""
    check_name("dataset", dataset)
    with transaction() as session:
        check_open(session, dataset, reach, request.state.account.role == Role.ADMIN)
        reach.check_coders(session, coders)
        if not path.stat().st_size or format_of_file(path) not in formats:
            raise UserError(
                "Post HL7 v2 to /hl7, and a CDA document or FHIR's JSON to /notes, as the whole body."
            )
        ingested, job = take_post(session, path, dataset, Order(coders, reach.who))
        return Receipt(
            added=ingested.added,
            changed=ingested.changed,
            withdrawn=ingested.withdrawn,
            relabelled=ingested.relabelled,
            job=job.id if job else None,
            warnings=ingested.account.warnings,
            summary=ingested.summary(),
        )
