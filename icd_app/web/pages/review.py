"""The worklist, and the review of one document."""

from dataclasses import asdict
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Body, Depends, Query, Request, Response

from icd_app.web.gate import Database, RowId, Who, Words
from icd_app.web.rendering import Page, go_to, render
from icd_service.errors import NotFound
from icd_service.review import worklist
from icd_service.review.acceptance import policies_of
from icd_service.review.decisions import Choice, finish_review
from icd_service.review.search import Match, search_of
from icd_service.review.sheet import open_sheet
from icd_service.review.worklist import Listing, View

router = APIRouter(prefix="/review")

OptionalId = Annotated[int | None, Query(ge=1, lt=2**63)]


async def _listing(view: View = View.OPEN, job: OptionalId = None, document: Words = "") -> Listing:
    return Listing(view, job, document)


Chosen = Annotated[Listing, Depends(_listing)]


@router.get("")
def show_worklist(request: Request, session: Database, listing: Chosen, paging: Page) -> Response:
    entries = worklist.entries(session, listing, *paging.window)
    counts = worklist.counts(session, listing.job, listing.document)
    return render(
        request,
        "worklist",
        entries=entries,
        counts=counts,
        listing=listing,
        query=_query(listing),
        paging=paging,
    )


@router.get("/next")
def go_on(
    session: Database,
    who: Who,
    listing: Chosen,
    from_job: OptionalId = None,
    from_document: OptionalId = None,
) -> Response:
    after = (from_job, from_document) if from_job and from_document else None
    item = worklist.next_item(session, listing, who, after)
    place = f"/{item.job_id}/{item.document_id}" if item else ""
    return go_to(f"/review{place}?{_query(listing)}")


@router.get("/{job_id}/{document_id}")
def show(
    request: Request,
    session: Database,
    who: Who,
    job_id: RowId,
    document_id: RowId,
    listing: Chosen,
    reveal: bool = False,
) -> Response:
    sheet, others = open_sheet(session, job_id, document_id, who)
    blind = sheet.starts_blind and not reveal
    shown = sheet.without_answers() if blind else sheet
    return render(request, "review", sheet=shown, blind=blind, others=others, query=_query(listing))


@router.post("/{job_id}/{document_id}")
def finish(
    session: Database,
    who: Who,
    job_id: RowId,
    document_id: RowId,
    revision: Annotated[int, Body()],
    choices: Annotated[list[Choice], Body()],
    blind: Annotated[bool, Body()] = False,
) -> dict[str, int]:
    return {"revision": finish_review(session, job_id, document_id, who, revision, choices, blind)}


# A POST, because the words are often a patient's, and addresses end up in logs.
@router.post("/{job_id}/codes/search")
def search(
    session: Database,
    job_id: RowId,
    coder: Annotated[str, Body()],
    words: Annotated[str, Body(max_length=200)],
) -> list[Match]:
    policy = next((policy for policy in policies_of(session, job_id) if policy.coder == coder), None)
    if policy is None:
        raise NotFound(f"Job {job_id} has no such coder.")
    return search_of(policy.prefix).find(words)


def _query(listing: Listing) -> str:
    return urlencode({name: value for name, value in asdict(listing).items() if value})
