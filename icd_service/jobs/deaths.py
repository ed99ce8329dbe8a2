"""A job's deaths, to be counted."""

from icd_model.formats.deaths import Death
from icd_model.records.results import cause_of
from icd_service.errors import Conflict
from icd_service.jobs.export import everything_of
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
        return [
            Death(
                x.id,
                cause.code if (cause := cause_of(results)) else None,
                x.sex,
                x.age,
                x.year,
                results[0].status == "needs-review",
            )
            for _, _, x, results in items
            if x.lines
        ]
