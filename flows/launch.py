"""Starting and following runs over Prefect's REST API, which spares callers the import of Prefect."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any
from urllib.parse import quote

import httpx

from flows.catalogue import POOL, REFUSED, wanted_deployments
from icd_service.coders.registry import find_coder
from icd_service.coders.versions import live_versions
from infra.database import transaction
from infra.faults import ServerDown, server_down
from infra.health import wait_until
from infra.settings import settings

TICK = "auto-scheduled"
"""The tag that Prefect gives the runs of a schedule."""

_NO_FLOW_SERVER = "The flow server is not running. Run `icdflow up`, or `icdflow serve flows`."
_ENDED = {"COMPLETED", "FAILED", "CRASHED", "CANCELLED"}
_PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class Run:
    state: str
    """Prefect's type of state, such as RUNNING or COMPLETED."""
    message: str
    steps: list[tuple[str, float]]
    """Each progress bar's name and percentage."""

    @property
    def has_ended(self) -> bool:
        return self.state in _ENDED


def start_training(
    coder: str, who: str, force: bool = False, purge: bool = False, key: str | None = None
) -> str:
    """A repeat with the same `key` gets the first run, here and in `start_evaluation`."""
    with transaction() as session:
        find_coder(session, coder)
    return start_run(
        "train", {"coder": coder, "who": who, "force": force, "purge": purge}, idempotency_key=key
    )


def start_evaluation(coder: str, key: str | None = None) -> str:
    with transaction() as session:
        live_versions(session, [coder])
    return start_run("evaluate", {"coder": coder}, idempotency_key=key)


def start_run(flow: str, parameters: dict[str, Any], **fields: Any) -> str:
    """Gives the id of a new run of the flow's own deployment."""
    deployment = find_deployment(flow, flow)
    if deployment is None:
        raise ServerDown(_NO_FLOW_SERVER)
    run = _call(
        "POST", f"deployments/{deployment['id']}/create_flow_run", {"parameters": parameters, **fields}
    )
    return str(run["id"])


def find_deployment(flow: str, name: str) -> dict[str, Any] | None:
    found: dict[str, Any] | None = _call("GET", f"deployments/name/{flow}/{quote(name, safe='')}")
    return found


def last_run_of(deployment_id: str) -> dict[str, Any] | None:
    """The latest that has started."""
    started = {"deployment_id": {"any_": [deployment_id]}, "start_time": {"is_null_": False}}
    runs = _call("POST", "flow_runs/filter", {"flow_runs": started, "sort": "START_TIME_DESC", "limit": 1})
    return runs[0] if runs else None


def run_url(run_id: str) -> str:
    return f"{settings().prefect_ui}/runs/flow-run/{run_id}"


def follow_run(run_id: str) -> Iterator[Run]:
    """The run until it ends. A restart of Prefect is waited out."""
    served = time.monotonic()
    while True:
        try:
            run = read_run(run_id)
            if run.state != "SCHEDULED" or flow_server_is_up():
                served = time.monotonic()
            elif time.monotonic() - served > _PATIENCE_SECONDS:
                raise ServerDown(f"The run is queued, but nothing starts it. {_NO_FLOW_SERVER}")
        except ServerDown:
            if time.monotonic() - served > _PATIENCE_SECONDS:
                raise
        else:
            yield run
            if run.has_ended:
                return
        time.sleep(1)


def flow_server_is_up() -> bool:
    pool = _call("GET", f"work_pools/{POOL}")
    return pool is not None and pool["status"] == "READY"


def ensure_queue(name: str, runs_at_once: int) -> None:
    """Creates a work queue. One that exists keeps the limit that it may have been given in the UI."""
    if _call("GET", f"work_pools/{POOL}/queues/{name}") is None:
        _call("POST", f"work_pools/{POOL}/queues", {"name": name, "concurrency_limit": runs_at_once})


def deployed_versions() -> dict[str, tuple[str, str]]:
    """By name, the id and the version of each of our deployments."""
    return {item["name"]: (item["id"], item["version"]) for item in _ours("deployments")}


def refused_schedules() -> list[str]:
    return [item["name"] for item in _ours("deployments", deployments={"tags": {"all_": [REFUSED]}})]


def drop_missed_ticks() -> set[str]:
    """Deletes each scheduled run that is due, but for the latest of its deployment, and gives their ids."""
    due = {
        "state": {"type": {"any_": ["SCHEDULED"]}},
        "tags": {"all_": [TICK]},
        "next_scheduled_start_time": {"before_": datetime.now(UTC).isoformat()},
    }
    runs = _ours("flow_runs", flow_runs=due, sort="EXPECTED_START_TIME_ASC")
    latest = {run["deployment_id"]: run["id"] for run in runs}
    missed = {run["id"] for run in runs} - set(latest.values())
    for run_id in missed:
        _call("DELETE", f"flow_runs/{run_id}")
    return missed


def await_schedules(seconds: float) -> bool:
    """Whether the flow server has passed every schedule on to Prefect by then."""

    def in_step() -> bool:
        with transaction() as session:
            wanted = {deployment.name: deployment.version for deployment in wanted_deployments(session)}
        return wanted == {name: version for name, (_, version) in deployed_versions().items()}

    try:
        return wait_until(in_step, seconds)
    except ServerDown:
        return False


def read_run(run_id: str) -> Run:
    run = _call("GET", f"flow_runs/{run_id}")
    if run is None:
        return Run("CANCELLED", "The run was deleted in Prefect.", [])
    bars = {"flow_run_id": {"any_": [run_id]}, "type": {"any_": ["progress"]}}
    artifacts = sorted(_call("POST", "artifacts/filter", {"artifacts": bars}), key=lambda bar: bar["created"])
    steps = [(bar["description"], float(bar["data"])) for bar in artifacts]
    return Run(run["state"]["type"], run["state"]["message"] or "", steps)


def _ours(kind: str, **filters: Any) -> list[dict[str, Any]]:
    listed: list[dict[str, Any]] = []
    filters["work_pools"] = {"name": {"any_": [POOL]}}
    while page := _call("POST", f"{kind}/filter", {**filters, "offset": len(listed)}):
        listed += page
    return listed


def _call(method: str, path: str, body: dict[str, Any] | None = None) -> Any:
    """None for what Prefect does not have."""
    try:
        response = _client().request(method, path, json=body)
        empty = response.status_code in {httpx.codes.NOT_FOUND, httpx.codes.NO_CONTENT}
        return None if empty else response.raise_for_status().json()
    except httpx.HTTPError:
        raise server_down("Prefect", settings().prefect_url) from None


@cache
def _client() -> httpx.Client:
    user, _, password = settings().prefect_auth.partition(":")
    return httpx.Client(
        base_url=f"{settings().required('prefect_url').rstrip('/')}/api/",
        auth=(user, password) if user else None,
        timeout=30,
        trust_env=False,
        # A connection kept for as long as the server keeps it could be closed under a request.
        limits=httpx.Limits(keepalive_expiry=2),
    )
