"""The log of who read which document."""

from fastapi import APIRouter, Request, Response

from icd_app.web.gate import ADMIN_ONLY, Database, Words
from icd_app.web.rendering import Page, render
from icd_service.accounts import access_log

router = APIRouter(dependencies=ADMIN_ONLY)


@router.get("/access")
def log(request: Request, session: Database, paging: Page, who: Words = "", document: Words = "") -> Response:
    entries = access_log.entries(session, who, document, *paging.window)
    return render(request, "access", entries=entries, paging=paging, who=who, document=document)
