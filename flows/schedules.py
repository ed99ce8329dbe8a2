"""What Prefect knows of a schedule: whether it is paused, and its last run."""

from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from flows.catalogue import Deployment
from flows.launch import find_deployment, last_run_of
from icd_service.timetables import in_words, next_ticks
from infra.faults import ServerDown
from infra.settings import settings


@dataclass(frozen=True)
class Schedule:
    words: str
    next_run: datetime | None
    """In the schedule's own time zone, as is `last_run`."""
    url: str | None = None
    """None while Prefect does not have it, or cannot be reached."""
    paused: bool = False
    last_run: datetime | None = None
    last_state: str = ""


def read_schedule(wanted: Deployment) -> Schedule | None:
    if not (cron := wanted.cron):
        return None
    timezone = wanted.timezone
    schedule = Schedule(f"{in_words(cron)} ({timezone})", next(iter(next_ticks(cron, timezone)), None))
    try:
        deployment = find_deployment(wanted.flow, wanted.name)
        if deployment is None or deployment["version"] != wanted.version:
            return schedule
        run = last_run_of(deployment["id"])
    except ServerDown:
        return schedule
    paused = deployment["paused"] or not any(each["active"] for each in deployment["schedules"])
    return replace(
        schedule,
        next_run=None if paused else schedule.next_run,
        url=f"{settings().prefect_ui}/deployments/deployment/{deployment['id']}",
        paused=paused,
        last_run=datetime.fromisoformat(run["start_time"]).astimezone(ZoneInfo(timezone)) if run else None,
        last_state=run["state_name"] if run else "",
    )
