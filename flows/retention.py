"""The flow that enforces the retention periods."""

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Completed

from flows.steps import show_tables, step, with_clean_errors
from icd_service.deletion.expiry import enforce
from icd_service.names import counted, some_of


@flow(flow_run_name="retention")
@with_clean_errors
def retention() -> State:
    """Removes the documents whose retention period is over, and old versions that learned from them."""
    expiry = step("Remove what has expired", enforce)
    tables = {
        "Documents removed": [{"Dataset": x, "Documents": f"{n:,}"} for x, n in expiry.documents.items()],
        "Versions deleted": [{"Coder": x, "Versions": some_of(n)} for x, n in expiry.versions.items()],
    }
    show_tables("retention", tables)
    documents, versions = sum(expiry.documents.values()), sum(map(len, expiry.versions.values()))
    removed = f"Removed {counted(documents, 'document')} and {counted(versions, 'version')}."
    return Completed(message=" ".join([removed, *expiry.postponed]))
