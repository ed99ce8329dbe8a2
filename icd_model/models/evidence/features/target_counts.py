"""Target encoding: how often matches like a given one were right in training."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from icd_model.models.evidence.features.columns import KEY_NAMES, KEYS
from icd_model.numerics.arrays import (
    Flags,
    Floats,
    Hashes,
    Indexes,
    Integers,
    Matrix,
    mix,
)
from icd_model.numerics.compiled import compiled, inlined

SLOT = np.dtype([("check", np.int32), ("found", np.uint16), ("right", np.uint16)])
_FULL = 60_000
_LOGS = np.log(np.arange(_FULL + 2) + 0.3).astype(np.float32)
_BLOCK = 64
_ONE = np.uint64(1)

type _Slots = NDArray[np.void]
type Sieve = NDArray[np.uint8]
"""A bit that is clear for most keys that were never seen. It fits in a cache, as the table does not."""
type _Counted = tuple[Hashes, Floats, Floats]


class TargetCounts(NamedTuple):
    slots: _Slots
    """A hash table of SLOT."""
    salts: Integers
    """For each `Key`, what its values were hashed with; -1 for a key that was not counted."""


def salts_of(saved: Mapping[str, int]) -> Integers:
    return np.array([saved.get(name, -1) for name in KEY_NAMES], np.int64)


class Tally:
    """Counts, for each key, the passages in which it was found and those in which it was right."""

    def __init__(self, left_out: Sequence[int] = ()) -> None:
        self._parts: list[_Counted] = []
        self._is_counted = ~np.isin(np.arange(KEYS), left_out)

    def add(self, keys: Hashes, passage: Indexes, right: Flags) -> None:
        self._parts.append(_count(keys * self._is_counted, passage, right))
        if len(self._parts) > 8 and sum(len(part[0]) for part in self._parts[1:]) > len(self._parts[0][0]):
            self._parts = [self._merged()]

    def counts(self) -> TargetCounts:
        """Leaves out the keys that were wrong on their only showing."""
        keys, found, right = self._merged()
        kept = (found > 1) | (right > 0)
        scale = np.minimum(1, _FULL / found[kept])
        table = np.zeros(1 << int(np.log2(kept.sum() + 1) + 2.2), SLOT)
        _fill(table, keys[kept], found[kept] * scale, right[kept] * scale)
        return TargetCounts(table, np.where(self._is_counted, np.arange(KEYS), -1))

    def _merged(self) -> _Counted:
        nothing = (np.zeros(0, np.int64),) * 3
        keys, found, right = map(np.concatenate, zip(nothing, *self._parts, strict=True))
        distinct, same = np.unique(keys, return_inverse=True)
        return distinct, np.bincount(same, found), np.bincount(same, right)


def sieve_of(counts: TargetCounts) -> Sieve:
    held = np.zeros(2 * max(len(counts.slots), 4), bool)
    held[counts.slots["check"] & len(held) - 1] = True
    return np.packbits(held, bitorder="little")


@compiled
def encode_targets(counts: TargetCounts, sieve: Sieve, keys: Hashes, out: Matrix) -> None:
    """Fills the last columns, two a key: the log odds of being right, and the log of the times found.

    They must hold zeros, which is what a key that was never seen gives.
    """
    slots, salts = counts
    whole, mask, first = slots.view(np.uint64), np.uint64(len(slots) - 1), out.shape[1] - 2 * KEYS
    hashed, held = np.empty(_BLOCK, np.int64), np.empty(_BLOCK, np.uint64)
    passed, bits = np.empty(_BLOCK + 1, np.uint64), np.uint64(8 * len(sieve) - 1)
    for start in range(0, len(keys), _BLOCK):
        own, rows = keys[start : start + _BLOCK], out[start : start + _BLOCK]
        for column in range(KEYS):
            if salts[column] < 0:
                continue
            at, count = np.uint64(first + 2 * column), np.uint64(0)
            for row in range(len(own)):
                key = mix(own[row, column], salts[column])
                bit = np.uint64(key >> 32) & bits
                hashed[count], passed[count] = key, row
                count += np.uint64(sieve[bit >> np.uint64(3)] >> (bit & np.uint64(7))) & np.uint64(
                    own[row, column] != 0
                )
            # Fetching a block's slots before using any lets the waits for memory overlap.
            for item in range(count):
                held[item] = whole[np.uint64(hashed[item]) & mask]
            for item in range(count):
                slot = held[item]
                if (slot != 0) & (np.int32(slot) != np.int32(hashed[item] >> 32)):
                    slot = whole[_slot(slots, hashed[item])]
                found, right = slot >> np.uint64(32) & np.uint64(0xFFFF), slot >> np.uint64(48)
                rows[passed[item], at] = _LOGS[right] - _LOGS[found - right + _ONE] + (_LOGS[1] - _LOGS[0])
                rows[passed[item], at + _ONE] = _LOGS[found + _ONE] - _LOGS[1]


@inlined
def _slot(table: _Slots, key: int) -> int:
    at, check = key & (len(table) - 1), np.int32(key >> 32)
    while table[at]["found"] and table[at]["check"] != check:
        at = (at + 1) & (len(table) - 1)
    return at


@compiled
def _fill(table: _Slots, keys: Hashes, found: Floats, right: Floats) -> None:
    for item, key in enumerate(keys):
        slot = table[_slot(table, key)]
        slot["check"], slot["found"], slot["right"] = np.int32(key >> 32), found[item], right[item]


@compiled
def _count(keys: Hashes, passage: Indexes, right: Flags) -> _Counted:
    size = 1 << int(np.log2(np.count_nonzero(keys) + 1) + 1.2)
    held, counts = np.zeros(size, np.int64), np.zeros((size, 4), np.int32)
    for row in range(len(keys)):
        for column in range(keys.shape[1]):
            if keys[row, column]:
                key = mix(keys[row, column], column)
                at = key & (size - 1)
                while counts[at, 0] and held[at] != key:
                    at = (at + 1) & (size - 1)
                held[at] = key
                for outcome in range(1 + right[row, column]):
                    counts[at, outcome] += counts[at, 2 + outcome] != passage[row] + 1
                    counts[at, 2 + outcome] = passage[row] + 1
    filled = np.flatnonzero(counts[:, 0])
    return held[filled], counts[filled, 0], counts[filled, 1]
