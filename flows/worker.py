"""The Prefect worker that starts the flows' processes."""

import asyncio
from typing import override

from prefect.client.schemas.responses import WorkerFlowRunResponse
from prefect.workers.process import ProcessWorker

from flows.launch import TICK, drop_missed_ticks
from infra.faults import ServerDown


class CatchingUpWorker(ProcessWorker):
    """Prefect keeps every tick that was missed, and would start them all at once. Here they give one run."""

    @classmethod
    @override
    def __dispatch_key__(cls) -> str:
        """It serves pools of its parent's type, without taking its parent's place in Prefect's register."""
        return cls.__name__

    @override
    async def _get_scheduled_flow_runs(self) -> list[WorkerFlowRunResponse]:
        due = await super()._get_scheduled_flow_runs()
        if not any(TICK in item.flow_run.tags for item in due):
            return due
        try:
            dropped = await asyncio.to_thread(drop_missed_ticks)
        except ServerDown:
            return []
        return [item for item in due if str(item.flow_run.id) not in dropped]
