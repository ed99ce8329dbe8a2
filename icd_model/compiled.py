"""Hot loops as machine code."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]


def compiled[F: Callable[..., Any]](function: F) -> F:
    """Compiles on first use and keeps the result on disk, so later processes start at once."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined[F: Callable[..., Any]](function: F) -> F:
    """As `compiled`, for an inner function that makes no array.

    Counting references to each array passed would cost more than its work, so that is turned off.
    """
    options: dict[str, Any] = {"_nrt": False, "forceinline": True}
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))


@inlined
def mix(first: int, second: int) -> int:
    """A 64-bit hash of two integers, in order."""
    value = (np.uint64(first) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(second) + np.uint64(1)) * np.uint64(
        0xD6E8FEB86659FD93
    )
    return np.int64(value ^ (value >> np.uint64(32)))  # type: ignore[return-value]


def pointers(owners: Array, count: int) -> Array:
    """Where each owner's run starts, and the last one ends, in an array sorted by owner."""
    return np.concatenate(([0], np.cumsum(np.bincount(owners, minlength=count)))).astype(np.int64)


def owners_of(starts: Array) -> Array:
    """The inverse of `pointers`: the owner of each item."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def runs(starts: Array, chosen: Array) -> tuple[Array, Array]:
    """The items of the chosen owners, and the pointers into them."""
    lengths = starts[chosen + 1] - starts[chosen]
    packed = np.concatenate(([0], np.cumsum(lengths))).astype(np.int64)
    return np.repeat(starts[chosen] - packed[:-1], lengths) + np.arange(packed[-1]), packed
