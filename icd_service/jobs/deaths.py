"""A job's deaths, to be counted."""

from collections.abc import Iterable

from sqlmodel import Session

from icd_model.errors import UserError
from icd_model.formats.deaths import Death, poisons_in
from icd_model.formats.export.options import texts_of
from icd_model.records.results import cause_of
from icd_service.errors import Conflict
from icd_service.jobs.export import CodedDocument, everything_of, results_page
from infra.database import transaction
from infra.tables.jobs import Job


def deaths_of(job_id: int, who: str) -> list[Death]:
    """With reviewers' causes in place of the model's. One that was not coded has no cause."""
    with transaction() as session:
        items = everything_of(session, job_id, who)
        if any(session.get_one(Job, job_id).expired.values()):
            raise Conflict(
                f"Retention has removed documents of job {job_id}, so its counts would be too low."
            )
        deaths = _deaths(items)
    if not any(death.cause for death in deaths):
        raise UserError(
            f"Job {job_id} has no certificate with an underlying cause, and so no deaths to count."
        )
    return deaths


def first_deaths(session: Session, job_id: int, limit: int) -> list[Death]:
    """Of the coded documents, for totals that name nobody. The reading is not logged."""
    return _deaths(results_page(session, job_id, limit=limit))


def _deaths(items: Iterable[CodedDocument]) -> list[Death]:
    deaths = []
    for _, _, document, results in items:
        if document.lines:
            cause, texts = cause_of(results), texts_of(document)
            code = cause.code if cause else None
            # A code that came with its line, or that a reviewer gave it, has no term.
            codes = (
                (x.code, x.term or texts.get(x.line, "")) for own in results for x in own.codes if x.assigned
            )
            person = document.sex, document.age, document.year
            awaits_review = results[0].status == "needs-review"
            deaths.append(Death(document.id, code, *person, awaits_review, poisons_in(codes)))
    return deaths
