"""Hot loops as machine code, kept on disk for as long as their sources stay the same."""

import hashlib
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime.nrt import rtsys
from numba.extending import register_jitable

_NO_C_ENTRY: dict[str, Any] = {"no_cfunc_wrapper": True}
_ROOT = Path(__file__).parent
_IMPORT = re.compile(rb"^from icd_model\.([\w.]+) import ", re.MULTILINE)


def compiled[F: Callable[..., Any]](function: F) -> F:
    """Compiles on first use and keeps the result on disk, so later processes start at once."""
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **_NO_C_ENTRY)(function)
    dispatcher._cache = _SourceCache(function)
    return cast(F, dispatcher)


def nested[F: Callable[..., Any]](function: F) -> F:
    """For a function that only compiled ones call. A way in from Python takes long to compile."""
    return register_jitable(error_model="numpy")(function)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """As `nested`, for one that makes no array.

    Counting references to each array passed would cost more than its work, so that is turned off.
    """
    return register_jitable(error_model="numpy", _nrt=False, forceinline=True)(function)


class _SourceCache(FunctionCache):
    """numba notices a change to a function's own file, but not to those that it takes constants or code from.

    The digest of them all is part of the cache files' names, so that a stale file is never even opened.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self._source = Path(function.__code__.co_filename)
        self._digest = _digest(self._source)
        name = f"{self._impl.filename_base}.{self._digest}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, self._digest)  # type: ignore[no-untyped-call]

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba's own first readies the whole compiler, which takes longer than loading every loop."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            if found := self._load_overload(sig, target_context):  # type: ignore[no-untyped-call]
                return found
        _announce()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        super().save_overload(sig, data)  # type: ignore[no-untyped-call]
        for file in Path(self.cache_path).glob(f"{self._source.stem}.*.nb[ic]"):
            if self._digest not in file.name:
                file.unlink(missing_ok=True)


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
