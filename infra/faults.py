"""Errors in words that are safe to print, log and store."""

import traceback
from pathlib import Path
from urllib.parse import urlsplit

from icd_model.errors import UserError


class ServerDown(UserError):
    """A server cannot be reached. Unattended work waits and tries again."""


def server_down(name: str, url: str) -> ServerDown:
    address = urlsplit(url).netloc.rpartition("@")[2]
    return ServerDown(
        f"{name} at {address} is down or refuses the login. "
        "Run `icdflow up`, or check the ICDFLOW_* settings."
    )


def describe(error: BaseException) -> str:
    """A user's error as it is; of any other only the type and the place, as its message may quote text."""
    if isinstance(error, UserError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(error).__name__} at {places}" if places else type(error).__name__
