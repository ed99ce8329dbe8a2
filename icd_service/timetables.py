"""Checks on cron expressions and time zones."""

from datetime import UTC, datetime
from zoneinfo import available_timezones

from cronsim import CronSim, CronSimError

from icd_model.errors import UserError

OFF = "off"


def check_cron(cron: str) -> None:
    try:
        next(CronSim(cron, datetime.now(UTC)))
    except (CronSimError, StopIteration):
        pass
    else:
        # Prefect reads a sixth field as the seconds, where other tools read the first one so.
        if len(cron.split()) == 5:
            return
    raise UserError(f"{cron!r} is not a cron schedule. Give five fields, such as '0 2 * * *', or {OFF}.")


def check_timezone(name: str) -> None:
    if name not in available_timezones():
        raise UserError(f"{name!r} is not a time zone. Give a name such as Europe/Madrid or UTC.")
