"""Making Prefect's deployments match the catalogue."""

import logging
import shlex
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any
from uuid import UUID

import httpx
from prefect import Flow
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate, WorkPoolCreate
from prefect.client.schemas.schedules import CronSchedule
from prefect.workers.process import ProcessWorker

from flows.catalogue import MODEL_QUEUE, MODEL_RUNS_AT_ONCE, POOL, REFUSED, Deployment
from flows.launch import deployed_versions, ensure_queue
from icd_service.timetables import next_ticks
from infra.collecting import module_command
from infra.faults import describe

log = logging.getLogger(__name__)


def create_pool(client: SyncPrefectClient) -> None:
    template = ProcessWorker.get_default_base_job_template()
    # With a command of its own, a run starts at once, without a search for code to pull and install.
    template["variables"]["properties"]["command"]["default"] = shlex.join(module_command("prefect.engine"))
    client.create_work_pool(
        WorkPoolCreate(name=POOL, type="process", base_job_template=template), overwrite=True
    )
    ensure_queue(MODEL_QUEUE, MODEL_RUNS_AT_ONCE)


def deploy(client: SyncPrefectClient, wanted: Sequence[Deployment]) -> None:
    existing = deployed_versions()
    for deployment in wanted:
        _, version = existing.pop(deployment.name, ("", None))
        if version != deployment.version:
            try:
                _create(client, deployment)
            except (ValueError, httpx.HTTPStatusError) as error:
                log.warning("Prefect refuses the deployment %r: %s", deployment.name, describe(error))
    for unwanted, _ in existing.values():
        client.delete_deployment(UUID(unwanted))


def _create(client: SyncPrefectClient, deployment: Deployment) -> None:
    entrypoint = f"flows.{deployment.flow}.{deployment.flow}"
    flow: Flow[..., Any] = resolve_name(entrypoint)
    schedules, tags = [], []
    if deployment.cron and next_ticks(deployment.cron):
        schedules.append(CronSchedule(cron=deployment.cron, timezone=deployment.timezone))
    elif deployment.cron:
        log.warning("%r does not run, because Prefect refuses %r.", deployment.name, deployment.cron)
        tags.append(REFUSED)
    client.create_deployment(
        client.create_flow(flow),
        deployment.name,
        version=deployment.version,
        schedules=[DeploymentScheduleCreate(schedule=schedule) for schedule in schedules],
        tags=tags,
        parameters=deployment.parameters,
        parameter_openapi_schema=flow.parameters.model_dump_for_openapi(),
        description=flow.description,
        entrypoint=entrypoint,
        work_pool_name=POOL,
        work_queue_name=MODEL_QUEUE if deployment.flow in {"train", "evaluate"} else "default",
    )
