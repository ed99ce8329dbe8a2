"""What arrays hold, and the few operations on them that every stage needs."""

import numpy as np
from numpy.typing import NDArray

from icd_model.numerics.compiled import inlined

type Indexes = NDArray[np.signedinteger]
"""Places in another array, or the numbers of codes, stems or passages. -1 stands for none."""
type Pointers = NDArray[np.signedinteger]
"""Where each owner's run of items starts, and the last one ends: a sparse matrix's `indptr`."""
type Offsets = NDArray[np.signedinteger]
"""Places in a text, in characters."""
type Integers = NDArray[np.signedinteger]
"""Counts, lengths, and members of an enumeration."""
type Hashes = NDArray[np.int64]
type Flags = NDArray[np.bool_]
type Floats = NDArray[np.floating]
type Matrix = NDArray[np.floating]
"""A row an item, and a column a feature."""
type Strings = NDArray[np.object_]

ODD = np.int64(0x2545F4914F6CDD1D)
"""A multiplier for hashing whole arrays. Saved models depend on it."""


def pointers(owners: Indexes, count: int) -> Pointers:
    """The pointers into an array that is sorted by owner.

    >>> pointers(np.array([0, 0, 2]), 3).tolist()
    [0, 2, 2, 3]
    """
    return np.concatenate(([0], np.cumsum(np.bincount(owners, minlength=count)))).astype(np.int64)


def owners_of(starts: Pointers) -> Indexes:
    """The inverse of `pointers`: the owner of each item."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def runs(starts: Pointers, chosen: Indexes) -> tuple[Indexes, Pointers]:
    """The items of the chosen owners, and the pointers into them."""
    lengths = starts[chosen + 1] - starts[chosen]
    packed = np.concatenate(([0], np.cumsum(lengths))).astype(np.int64)
    return np.repeat(starts[chosen] - packed[:-1], lengths) + np.arange(packed[-1]), packed


def stable_order(keys: Integers) -> Indexes:
    """A stable `argsort` that is several times as fast. A key and a place must fit in 63 bits together.

    >>> stable_order(np.array([2, -1, 2, 0])).tolist()
    [1, 3, 0, 2]
    """
    packed = np.left_shift(keys, bits := len(keys).bit_length(), dtype=np.int64)
    packed |= np.arange(len(keys))
    packed.sort()
    return packed & (1 << bits) - 1


def descending(values: Floats) -> Indexes:
    """The stable order of some numbers from the highest, compared in single precision."""
    bits = (np.float32(0) - values.astype(np.float32)).view(np.int32)
    return stable_order(bits ^ bits >> 31 & 0x7FFFFFFF)


@inlined
def mix(first: int, second: int) -> int:
    """A 64-bit hash of two integers, in order."""
    value = (np.uint64(first) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(second) + np.uint64(1)) * np.uint64(
        0xD6E8FEB86659FD93
    )
    return np.int64(value ^ (value >> np.uint64(32)))  # type: ignore[return-value]


@inlined
def keep_best(items: Indexes, values: Floats, item: int, value: float, replacing: int) -> None:
    """Offers an item to a top-k list, which is sorted best first. Of equals, the earlier stays ahead.

    If it beats the item at the place `replacing`, usually the last, that one leaves the list.
    """
    if value > values[replacing]:
        at = replacing
        while at > 0 and values[at - 1] < value:
            items[at], values[at] = items[at - 1], values[at - 1]
            at -= 1
        items[at], values[at] = item, value
