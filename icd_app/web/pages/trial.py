"""Try it: a pasted text and its codes."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel, Field

from icd_app.web.errors import status_of
from icd_app.web.fields import IfFilled
from icd_app.web.gate import Within, Words
from icd_app.web.rendering import render
from icd_app.web.transfers import check_chosen
from icd_model.causes.chain import PART_II
from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.formats.columns.circumstances import INJURY_CHARACTERS
from icd_model.formats.io.markup import with_plain_text
from icd_model.records.documents import Circumstances, Document, Line, Manner, Sex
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
    part_2: str = ""
    manner: IfFilled[Manner] = None
    injury: str = Field(default="", max_length=INJURY_CHARACTERS)
    sex: IfFilled[Sex] = None
    age: IfFilled[Annotated[float, Field(ge=0, le=150)]] = None
    pregnant: bool = False

    def document(self) -> Document:
        if not self.certificate:
            return with_plain_text(Document("text", self.text), "The text")
        written = [line for line in self.text.splitlines() if line.strip()]
        lines = [Line(*line) for line in enumerate(written, 1)]
        if self.part_2.strip():
            lines.append(Line(max(PART_II, len(lines) + 1), self.part_2.strip()))
        said = Circumstances(self.manner, self.injury.strip(), self.pregnant or None)
        text = "\n".join(line.text for line in lines)
        circumstances = None if said == Circumstances() else said
        return Document("text", text, tuple(lines), self.sex, self.age, circumstances=circumstances)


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
        longest_injury=INJURY_CHARACTERS,
        **values,
    )
