"""The flow that ingests one input."""

from contextvars import ContextVar
from typing import Any

import msgspec
from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Completed

from flows.steps import show_tables, step, with_clean_errors
from icd_model.formats.options import ReadOptions
from icd_service.datasets.inboxes import local_copy
from icd_service.datasets.ingestion import Counter, Ingested, ingest_path
from infra.database import transaction

listener: ContextVar[tuple[Counter, list[Ingested]] | None] = ContextVar("listener", default=None)
"""For a caller in this process: what to tell of the progress, and where to leave the outcome."""


@flow(flow_run_name="ingest into {dataset}")
@with_clean_errors
def ingest(path: str, dataset: str, reading: dict[str, Any] | None = None) -> State:
    """Stores the documents of a file, a folder or s3://BUCKET/NAME in a dataset.

    Started from the UI, the path is one that the flow server can read.
    """
    counter, outcomes = listener.get() or (None, [])
    ingested = step(
        "Read and store", _store, path, dataset, msgspec.convert(reading or {}, ReadOptions), counter
    )
    outcomes.append(ingested)
    counts = {
        "Read": ingested.account.documents,
        "New": ingested.added,
        "Changed": ingested.changed,
        "With new labels": ingested.relabelled,
    }
    tables = {
        "Documents ingested": [{heading: f"{count:,}" for heading, count in counts.items()}],
        "Account of the input": [
            {"Part": heading, "What": text} for heading, text in ingested.account.rows()
        ],
    }
    show_tables(dataset, tables)
    return Completed(message=ingested.summary())


def _store(location: str, dataset: str, reading: ReadOptions, counter: Counter | None) -> Ingested:
    with local_copy(location) as path, transaction() as session:
        return ingest_path(session, path, dataset, reading, counter)
