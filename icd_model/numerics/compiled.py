"""Hot loops as machine code, kept on disk for as long as their sources stay the same."""

import hashlib
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event
from numba.extending import register_jitable

_ROOT = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from icd_model\.([\w.]+) import ", re.MULTILINE)


def compiled[F: Callable[..., Any]](function: F) -> F:
    """Compiles on first use and keeps the result on disk, so later processes start at once.

    numba notices a change to a function's own file, but not to those that it takes constants or code from.
    It names its files after the function, so that name is given a digest of them all.
    """
    function.__qualname__ += f"_{_digest(Path(function.__code__.co_filename))}"
    return cast(F, numba.njit(nogil=True, error_model="numpy", cache=True)(function))


def nested[F: Callable[..., Any]](function: F) -> F:
    """For a function that only compiled ones call. A way in from Python takes long to compile."""
    return register_jitable(error_model="numpy")(function)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """As `nested`, for one that makes no array.

    Counting references to each array passed would cost more than its work, so that is turned off.
    """
    return register_jitable(error_model="numpy", _nrt=False, forceinline=True)(function)


class _Compiling(event.Listener):
    """Explains the wait, and removes what was compiled from earlier sources."""

    def on_start(self, event: Any) -> None:
        dispatcher = event.data["dispatcher"]
        if dispatcher.py_func.__module__.startswith("icd_model.") and (folder := dispatcher.stats.cache_path):
            _announce()
            source = Path(dispatcher.py_func.__code__.co_filename)
            for file in Path(folder).glob(f"{source.stem}.*.nb[ic]"):
                if _digest(source) not in file.name:
                    file.unlink(missing_ok=True)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Compiling())  # type: ignore[no-untyped-call]


@cache
def _announce() -> None:
    logging.getLogger(__name__).warning("Compiling for this machine. It takes half a minute, and only once.")


@cache
def _digest(source: Path) -> str:
    """Of a file, and of every file of the library that it imports, however indirectly."""
    contents, waiting = {}, [source]
    while waiting:
        if (path := waiting.pop()) not in contents and path.is_file():
            contents[path] = path.read_bytes()
            modules = (name.decode().replace(".", "/") for name in _IMPORT.findall(contents[path]))
            waiting += [_ROOT / f"{module}.py" for module in modules]
    checks = str(numba.config.BOUNDSCHECK).encode()  # type: ignore[attr-defined]
    return hashlib.sha256(b"\0".join([checks, *sorted(contents.values())])).hexdigest()[:16]
