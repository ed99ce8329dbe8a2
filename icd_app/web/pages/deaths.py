"""A job's deaths by cause."""

from typing import Annotated

from fastapi import Query, Request, Response
from sqlmodel import Session

import icd_model
from icd_app.web.death_tables import OWN_CHARACTERS, TableOptions, table_file, table_of
from icd_app.web.death_views import Grid
from icd_app.web.errors import status_of
from icd_app.web.gate import RowId, Within
from icd_app.web.rendering import render
from icd_model.errors import UserError
from icd_service.jobs.deaths import first_deaths
from icd_service.jobs.status import JobStatus, job_status
from infra.database import transaction
from infra.tables.jobs import JobState

_SUMMED_UP = 2000
"""A job's page must open quickly, so that of a larger job only links to its table."""


def show(
    request: Request, reach: Within, job_id: RowId, options: Annotated[TableOptions, Query()]
) -> Response:
    with transaction() as session:
        job = job_status(session, job_id)
    grid, problem = None, None
    try:
        if options.format:
            return table_file(job_id, options, reach)
        grid = Grid(table_of(job_id, options, reach))
    except UserError as error:
        problem = error
    status = status_of(problem) if problem else 200
    values = {"job": job, "options": options, "longest": OWN_CHARACTERS}
    return render(request, "deaths", status, grid=grid, problem=problem, **values)


def summary_of(session: Session, job: JobStatus) -> Grid | None:
    """By chapter, for the page of a job of certificates."""
    if job.state != JobState.DONE or job.total > _SUMMED_UP or any(job.expired.values()):
        return None
    deaths = first_deaths(session, job.id, _SUMMED_UP)
    return Grid(icd_model.tabulate(deaths)) if any(death.cause for death in deaths) else None
