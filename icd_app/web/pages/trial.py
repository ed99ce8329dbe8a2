"""Try it: a pasted text and its codes."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel

from icd_app.web.errors import status_of
from icd_app.web.gate import Within, Words
from icd_app.web.rendering import render
from icd_app.web.transfers import check_chosen
from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.formats.io.markup import with_plain_text
from icd_model.records.documents import Document, Line
from icd_service.accounts.reach import Reach
from icd_service.jobs.quick import MOST_CHARACTERS
from icd_service.review.acceptance import live_coders, policy_for
from icd_service.review.sections import sections_of
from icd_service.review.sheet import panel_for
from infra.database import transaction
from infra.tables.coders import Coder
from workers.interactive import code_now

router = APIRouter()


class Trial(BaseModel):
    text: str = ""
    coders: list[Words] = []
    certificate: bool = False

    def document(self) -> Document:
        if not self.certificate:
            return with_plain_text(Document("text", self.text), "The text")
        written = [line for line in self.text.splitlines() if line.strip()]
        return Document("text", "\n".join(written), tuple(Line(*line) for line in enumerate(written, 1)))


@router.get("/try")
def form(request: Request, reach: Within) -> Response:
    return _page(request, reach, Trial())


@router.post("/try")
def code(request: Request, reach: Within, trial: Annotated[Trial, Form()]) -> Response:
    return _page(request, reach, trial)


def _usual(coders: list[Coder]) -> list[str]:
    """The first coder, with the first for procedures in its language."""
    same = [x for x in coders if x.system is System.PCS and x.options.language == coders[0].options.language]
    return [coder.name for coder in (*coders[:1], *same[:1])]


def _page(request: Request, reach: Reach, trial: Trial) -> Response:
    with transaction() as session:
        live = live_coders(session, reach)
    policies = [policy_for(coder, version) for coder, version in live if coder.name in trial.coders]
    document, panels, problem = None, [], None
    try:
        document = trial.document()
        if trial.text:
            check_chosen([policy.coder for policy in policies])
            [results] = code_now([policy.coder for policy in policies], [document])
            panels = [panel_for(*pair) for pair in zip(policies, results, strict=True)]
    except UserError as error:
        problem = error
    coders = [coder for coder, _ in live]
    values = {"coders": coders, "usual": _usual(coders), "trial": trial, "longest": MOST_CHARACTERS}
    sections = sections_of(document, policies[0].language) if document and panels else []
    status = status_of(problem) if problem else 200
    return render(
        request,
        "trial",
        status,
        document=document,
        panels=panels,
        sections=sections,
        problem=problem,
        **values,
    )
