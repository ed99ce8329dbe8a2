"""Cron expressions, read as Prefect reads them, and time zones."""

from contextlib import suppress
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from icd_model.errors import UserError
from infra.prefect_environment import configure_prefect

OFF = "off"

_TICKS_COMPARED = 8


def next_ticks(cron: str, timezone: str = "UTC", count: int = 1) -> list[datetime]:
    """Empty if Prefect refuses the expression, or finds no time that fits it."""
    configure_prefect()
    from prefect._vendor.croniter.croniter import croniter
    from prefect.client.schemas.schedules import CronSchedule

    try:
        # Prefect counts on the wall clock. With a zone, croniter is an hour off once the clocks change.
        zone = ZoneInfo(timezone)
        ticks = croniter(CronSchedule(cron=cron).cron, datetime.now(zone).replace(tzinfo=None))
        return [ticks.get_next(datetime).replace(tzinfo=zone) for _ in range(count)]
    except ValueError:
        return []


def check_cron(cron: str) -> None:
    # Prefect reads a sixth field as the seconds, where other tools read the first one so.
    if len(cron.split()) != 5 or not next_ticks(cron):
        raise UserError(
            f"{cron!r} is not a cron schedule that Prefect can keep. "
            f"Give five fields, such as '0 2 * * *', or {OFF}."
        )


def when_next(cron: str, timezone: str) -> str:
    """Two ticks, so that an expression which means something else to Prefect shows it."""
    ticks = next_ticks(cron, timezone, 2)
    return ", then ".join(f"{tick:%a %Y-%m-%d %H:%M}" for tick in ticks) or "never: Prefect refuses it"


def in_words(cron: str) -> str:
    """The expression itself, where cronsim would explain other times than Prefect keeps."""
    if ticks := next_ticks(cron, count=_TICKS_COMPARED):
        with suppress(CronSimError):
            reading = CronSim(cron, ticks[0])
            if list(islice(reading, len(ticks) - 1)) == ticks[1:]:
                return reading.explain()
    return f"By the cron expression {cron}"


def check_timezone(name: str) -> None:
    if name not in available_timezones():
        raise UserError(f"{name!r} is not a time zone. Give a name such as Europe/Madrid or UTC.")
