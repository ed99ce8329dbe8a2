"""What the review page asks of a job's code tables. POSTs, since a patient's words must stay out of logs."""

from typing import Annotated

from fastapi import APIRouter, Body

from icd_app.web.gate import Database, RowId
from icd_model.codes.spelling import System
from icd_service.errors import NotFound
from icd_service.review.acceptance import Policy, policies_of
from icd_service.review.procedures.axes import Choosing, axes_of
from icd_service.review.search import Match, find_among

router = APIRouter(prefix="/review/{job_id}/codes")

CoderName = Annotated[str, Body()]


@router.post("/search")
def search(
    session: Database, job_id: RowId, coder: CoderName, words: Annotated[str, Body(max_length=200)]
) -> list[Match]:
    """In all the job's coders. Of equal matches, those of `coder` come first."""
    policies = policies_of(session, job_id)
    first = _named(policies, coder, job_id)
    return find_among([first, *(x for x in policies if x is not first)], words)


@router.post("/axes")
def axes(
    session: Database,
    job_id: RowId,
    coder: CoderName,
    code: Annotated[str, Body(pattern=r"^[0-9A-Z]{1,7}$")],
    place: Annotated[int, Body(ge=0, le=6)],
) -> Choosing:
    policy = _named([x for x in policies_of(session, job_id) if x.system is System.PCS], coder, job_id)
    return axes_of(policy.prefix, policy.language).choosing(code, place)


def _named(policies: list[Policy], coder: str, job_id: int) -> Policy:
    if found := next((policy for policy in policies if policy.coder == coder), None):
        return found
    raise NotFound(f"Job {job_id} has no such coder.")
