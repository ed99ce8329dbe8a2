"""Try it: a pasted text and its codes."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel

from icd_app.web.errors import status_of
from icd_app.web.gate import Words
from icd_app.web.rendering import render
from icd_model.documents import Document, Line
from icd_model.errors import UserError
from icd_model.formats.io.markup import with_plain_text
from icd_service.jobs.quick import MOST_CHARACTERS
from icd_service.review.acceptance import live_coders, policy_for
from icd_service.review.sheet import panel_for
from infra.database import transaction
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
def form(request: Request) -> Response:
    return _page(request, Trial())


@router.post("/try")
def code(request: Request, trial: Annotated[Trial, Form()]) -> Response:
    return _page(request, trial)


def _page(request: Request, trial: Trial) -> Response:
    with transaction() as session:
        live = live_coders(session)
    policies = [policy_for(coder, version) for coder, version in live if coder.name in trial.coders]
    document, panels, problem = None, [], None
    try:
        document = trial.document()
        if trial.text and not policies:
            raise UserError("Choose at least one coder.")
        if trial.text:
            [results] = code_now([policy.coder for policy in policies], [document])
            panels = [panel_for(*pair) for pair in zip(policies, results, strict=True)]
    except UserError as error:
        problem = error
    values = {"coders": [coder for coder, _ in live], "trial": trial, "longest": MOST_CHARACTERS}
    status = status_of(problem) if problem else 200
    return render(request, "trial", status, document=document, panels=panels, problem=problem, **values)
