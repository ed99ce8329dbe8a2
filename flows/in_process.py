"""Runs of a deployment that this process executes itself."""

from pathlib import Path
from typing import Any
from uuid import UUID

import httpx
import msgspec
from prefect import Flow, get_client
from prefect.client.schemas.objects import State
from prefect.flow_engine import run_flow

from flows.catalogue import IN_CALLER
from flows.ingest import ingest, listener
from flows.launch import start_run
from icd_model.errors import UserError
from icd_model.formats.options import ReadOptions
from icd_service.datasets.inboxes import is_bucket
from icd_service.datasets.ingestion import Counter, Ingested
from infra.faults import server_down
from infra.settings import settings


def reserve_run(flow: str, parameters: dict[str, Any], tags: list[str]) -> str:
    """A run that is pending from the start, and so is not picked up by the flow server's worker."""
    return start_run(flow, parameters, state={"type": "PENDING"}, tags=tags)


def execute(flow: Flow[..., Any], run_id: str) -> State:
    try:
        with get_client(sync_client=True) as client:
            run = client.read_flow_run(UUID(run_id))
        state = run_flow(flow, run, return_type="state")
    except httpx.HTTPError:
        raise server_down("Prefect", settings().prefect_url) from None
    assert isinstance(state, State)
    return state


def ingest_here(location: str, dataset: str, reading: ReadOptions, counter: Counter) -> Ingested:
    """Ingests where the file is, which need not be where the flow server is."""
    outcomes: list[Ingested] = []
    listener.set((counter, outcomes))
    path = location if is_bucket(location) else str(Path(location).absolute())
    parameters = {"path": path, "dataset": dataset, "reading": msgspec.to_builtins(reading)}
    state = execute(ingest, reserve_run("ingest", parameters, [IN_CALLER]))
    if not outcomes:
        raise UserError(state.message or "The run was stopped, and nothing was stored.")
    return outcomes[0]
