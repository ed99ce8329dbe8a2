"""The deployments that Prefect should have, given what Postgres holds."""

import hashlib
from typing import Any

import msgspec
from sqlmodel import Session

from icd_service.coders.registry import list_coders
from icd_service.deletion.periods import NIGHTLY, has_period
from icd_service.watches.watching import list_watches
from infra.tables.coders import Coder
from infra.tables.datasets import Watch

POOL = "icdflow"
MODEL_QUEUE = "models"
MODEL_RUNS_AT_ONCE = 2
IN_CALLER = "command line"
"""The tag of a run that the caller's own process executes."""
REFUSED = "schedule refused"
"""The tag of a deployment that has no schedule, because Prefect refuses its stored cron expression."""


class Deployment(msgspec.Struct, frozen=True):
    flow: str
    """Also the name of its module and function in this package."""
    name: str
    parameters: dict[str, Any] = {}
    cron: str | None = None
    timezone: str = "UTC"

    @property
    def version(self) -> str:
        """Prefect's copy is replaced only when this changes, so a schedule paused in the UI stays paused."""
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:12]


def wanted_deployments(session: Session) -> list[Deployment]:
    """One of each flow to start by hand, and one for each schedule."""
    wanted = [Deployment(flow, flow) for flow in ("ingest", "train", "code", "evaluate")]
    wanted.append(of_retention(session))
    wanted += [each for coder in list_coders(session) for each in of_coder(coder) if each.cron]
    return wanted + [of_watch(watch, dataset) for watch, dataset in list_watches(session)]


def of_retention(session: Session) -> Deployment:
    return Deployment("retention", "retention", cron=NIGHTLY if has_period(session) else None)


def of_coder(coder: Coder) -> list[Deployment]:
    return [
        Deployment(flow, f"{flow} {coder.name}", {"coder": coder.name}, cron, coder.timezone)
        for flow, cron in (("train", coder.retrain_cron), ("evaluate", coder.evaluate_cron))
    ]


def of_watch(watch: Watch, dataset: str) -> Deployment:
    name = f"watch {watch.id} for {dataset}"
    return Deployment("watch", name, {"watch_id": watch.id}, watch.cron, watch.timezone)
