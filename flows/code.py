"""The flow that shows a bulk job. The workers do not depend on it, nor on Prefect."""

from collections import Counter

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.runtime import flow_run
from prefect.states import Cancelled, Completed, Failed

from flows.steps import ProgressBars, run_id, show_tables, step, tell, with_clean_errors
from icd_model.errors import UserError
from icd_service.jobs.status import JobStatus, failures, follow
from icd_service.jobs.submission import Order, submit_dataset
from infra.database import transaction
from infra.tables.jobs import JobState

_REASONS_FROM = 1000


def _run_name() -> str:
    given = flow_run.parameters
    return f"job {given['job']}" if given.get("job") else f"code {given.get('dataset')}"


@flow(flow_run_name=_run_name)
@with_clean_errors
def code(dataset: str | None = None, coders: list[str] | None = None, job: int | None = None) -> State:
    """Codes a dataset with one or more coders, or follows a job that was submitted elsewhere."""
    job = job or step("Submit", _submit, dataset, coders or [])
    status = step("Code on the workers", _await_end, job)
    step("Report", _report, status)
    message = f"Job {job}: {status.done:,} of {status.total:,} documents coded, {status.failed:,} failed."
    if status.state == JobState.CANCELLED:
        return Cancelled(message=message)
    return Failed(message=message) if status.failed else Completed(message=message)


def _submit(dataset: str | None, coders: list[str]) -> int:
    if dataset is None:
        raise UserError("Nothing is named to code. Give a dataset and its coders.")
    with transaction() as session:
        job = submit_dataset(session, dataset, Order(coders, "Prefect"))
        job.flow_run_id = run_id()
    return job.id


def _await_end(job: int) -> JobStatus:
    progress, trouble = ProgressBars(), None
    for status in follow(job, every=2):
        progress("Documents coded", status.done + status.failed, status.total)
        if status.held_up and status.held_up != trouble:
            tell(status.held_up)
        trouble = status.held_up
    return status


def _report(status: JobStatus) -> None:
    with transaction() as session:
        reasons = Counter(failure.reason for failure in failures(session, status.id, _REASONS_FROM))
    summary = {
        "Coders": ", ".join(f"{coder.name} (version {coder.version})" for coder in status.coders),
        "Documents": f"{status.total:,}",
        "Coded": f"{status.done:,}",
        "Failed": f"{status.failed:,}",
        "A second": f"{status.rate or 0:,.1f}",
    }
    failed = [{"Reason": reason, "Documents": str(count)} for reason, count in reasons.most_common()]
    show_tables("job", {"Summary": [summary], "Failures": failed})
