"""The worklist, and the review of one document."""

from datetime import date
from typing import Annotated
from urllib.parse import urlencode

import msgspec
from fastapi import APIRouter, Body, Depends, Query, Request, Response
from pydantic import Field

from icd_app.web.fields import IfFilled
from icd_app.web.gate import Database, RowId, Who, Within, Words
from icd_app.web.rendering import Page, go_to, render
from icd_service.review import drafts, worklist
from icd_service.review.decisions import finish_review
from icd_service.review.history import revisions_of
from icd_service.review.sections import sections_of
from icd_service.review.sheet import open_sheet
from icd_service.review.worklist import Listing, View
from infra.tables.review import Choice, Draft

router = APIRouter(prefix="/review")

OptionalId = Annotated[IfFilled[Annotated[int, Field(ge=1, lt=2**63)]], Query()]
OptionalDay = Annotated[IfFilled[date], Query()]
Revision = Annotated[int, Body(ge=0, lt=2**31)]
Choices = Annotated[list[Choice], Body()]
Blind = Annotated[bool, Body()]


async def _listing(
    reach: Within,
    view: View = View.OPEN,
    job: OptionalId = None,
    document: Words = "",
    code: Words = "",
    reviewer: Words = "",
    since: OptionalDay = None,
    until: OptionalDay = None,
) -> Listing:
    return Listing(view, job, document, code, reviewer, since, until, reach)


Chosen = Annotated[Listing, Depends(_listing)]


@router.get("")
def show_worklist(request: Request, session: Database, listing: Chosen, paging: Page) -> Response:
    entries, counts = worklist.entries(session, listing, *paging.window), worklist.counts(session, listing)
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
    saved: bool = False,
) -> Response:
    after = (from_job, from_document) if from_job and from_document else None
    item = worklist.next_item(session, listing, who, after)
    place = f"/{item.job_id}/{item.document_id}" if item else ""
    return go_to(f"/review{place}?{_query(listing)}{'&saved=true' * saved}{'&ended=true' * (not item)}")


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
    return render(
        request,
        "review",
        resumed=drafts.resume(session, sheet, who, reveal),
        revisions=revisions_of(sheet),
        sections=sections_of(sheet.document, sheet.panels[0].policy.language),
        others=others,
        query=_query(listing),
    )


@router.post("/{job_id}/{document_id}")
def finish(
    session: Database,
    who: Who,
    job_id: RowId,
    document_id: RowId,
    revision: Revision,
    choices: Choices,
    blind: Blind = False,
) -> dict[str, int]:
    return {"revision": finish_review(session, job_id, document_id, who, revision, choices, blind)}


@router.post("/{job_id}/{document_id}/draft")
def keep_draft(
    session: Database,
    who: Who,
    job_id: RowId,
    document_id: RowId,
    revision: Revision,
    choices: Choices,
    blind: Blind = False,
) -> list[dict[str, object]]:
    """Gives the warnings of the accepted codes."""
    draft = Draft(
        document_id=document_id, job_id=job_id, who=who, revision=revision, blind=blind, choices=choices
    )
    return [
        {"coder": coder, "code": x.code, "line": x.line, "warnings": [each.message for each in x.warnings]}
        for coder, decisions in drafts.save_draft(session, draft).items()
        for x in decisions
    ]


@router.post("/{job_id}/{document_id}/cause")
def propose_cause(
    session: Database, job_id: RowId, document_id: RowId, choices: Annotated[list[Choice], Body(embed=True)]
) -> dict[str, object]:
    """By coder, the underlying cause for these choices, or null if no line has a code."""
    proposed: dict[str, object] = msgspec.to_builtins(
        drafts.propose_causes(session, job_id, document_id, choices)
    )
    return proposed


@router.post("/{job_id}/{document_id}/discard")
def discard_draft(session: Database, who: Who, job_id: RowId, document_id: RowId) -> None:
    drafts.discard_draft(session, job_id, document_id, who)


def _query(listing: Listing) -> str:
    return urlencode({name: value for name, value in vars(listing).items() if value and name != "reach"})
