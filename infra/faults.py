"""Errors in words that are safe to print, log and store."""

import errno
import os
import traceback
from pathlib import Path
from urllib.parse import urlsplit

from icd_model.errors import UserError

_LOCAL = {
    errno.ENOSPC,
    errno.EDQUOT,
    errno.EFBIG,
    errno.EROFS,
    errno.EIO,
    errno.EACCES,
    errno.EMFILE,
    errno.ENOMEM,
    errno.ESTALE,
}


class Fault(UserError):
    """Something is wrong with the service or its servers, and nothing with the input."""


class ServerDown(Fault):
    """A server cannot be reached. Unattended work waits and tries again."""


def server_down(name: str, url: str) -> ServerDown:
    address = urlsplit(url).netloc.rpartition("@")[2]
    return ServerDown(
        f"{name} at {address} is down or refuses the login. "
        "Run `icdflow up`, or check the ICDFLOW_* settings."
    )


def blames_input(error: BaseException) -> bool:
    """Not so if a reader called a file damaged when it was the machine that failed."""
    cause = error.__context__
    local = isinstance(cause, MemoryError) or (isinstance(cause, OSError) and cause.errno in _LOCAL)
    return isinstance(error, UserError) and not isinstance(error, Fault) and not local


def describe(error: BaseException) -> str:
    """A user's error as it is; of any other only the type and the place, as its message may quote text."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.errno in _LOCAL:
        return f"{os.strerror(error.errno)}."
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(error).__name__} at {places}" if places else type(error).__name__
