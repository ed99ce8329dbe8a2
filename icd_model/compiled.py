"""Hot loops as machine code, kept on disk for as long as their sources stay the same."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

_ROOT = Path(__file__).parent
_IMPORT = re.compile(rb"^from icd_model\.([\w.]+) import ", re.MULTILINE)


def compiled[F: Callable[..., Any]](function: F) -> F:
    """Compiles on first use and keeps the result on disk, so later processes start at once."""
    return _compile(function)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """As `compiled`, for an inner function that makes no array.

    Counting references to each array passed would cost more than its work, so that is turned off.
    """
    return _compile(function, _nrt=False, forceinline=True)


def _compile[F: Callable[..., Any]](function: F, **options: Any) -> F:
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    dispatcher._cache = _SourceCache(function)
    return cast(F, dispatcher)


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

    def save_overload(self, sig: Any, data: Any) -> None:
        super().save_overload(sig, data)  # type: ignore[no-untyped-call]
        for file in Path(self.cache_path).glob(f"{self._source.stem}.*.nb[ic]"):
            if self._digest not in file.name:
                file.unlink(missing_ok=True)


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
