"""Target encoding: how often matches like a given one were right in training."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from icd_model.arrays import (
    Flags,
    Floats,
    Hashes,
    Indexes,
    Integers,
    Matrix,
    mix,
)
from icd_model.compiled import compiled, inlined
from icd_model.models.evidence.features.columns import KEY_NAMES, KEYS

SLOT = np.dtype([("check", np.int32), ("found", np.uint16), ("right", np.uint16)])
_FULL = 60_000

type _Slots = NDArray[np.void]
type _Counted = tuple[Hashes, Floats, Floats]


class TargetCounts(NamedTuple):
    slots: _Slots
    """A hash table of SLOT."""
    salts: Integers
    """For each `Key`, what its values were hashed with; -1 for a key that is newer than the table."""


def salts_of(saved: Mapping[str, int]) -> Integers:
    return np.array([saved.get(name, -1) for name in KEY_NAMES], np.int64)


class Tally:
    """Counts, for each key, the passages in which it was found and those in which it was right."""

    def __init__(self) -> None:
        self._parts: list[_Counted] = []

    def add(self, keys: Hashes, passage: Indexes, right: Flags) -> None:
        self._parts.append(_count(keys, passage, right))
        if len(self._parts) > 8 and sum(len(part[0]) for part in self._parts[1:]) > len(self._parts[0][0]):
            self._parts = [self._merged()]

    def counts(self) -> TargetCounts:
        """Leaves out the keys that were wrong on their only showing."""
        keys, found, right = self._merged()
        kept = (found > 1) | (right > 0)
        scale = np.minimum(1, _FULL / found[kept])
        table = np.zeros(1 << int(np.log2(kept.sum() + 1) + 1.6), SLOT)
        _fill(table, keys[kept], found[kept] * scale, right[kept] * scale)
        return TargetCounts(table, np.arange(KEYS))

    def _merged(self) -> _Counted:
        nothing = (np.zeros(0, np.int64),) * 3
        keys, found, right = map(np.concatenate, zip(nothing, *self._parts, strict=True))
        distinct, same = np.unique(keys, return_inverse=True)
        return distinct, np.bincount(same, found), np.bincount(same, right)


@compiled
def encode_targets(counts: TargetCounts, keys: Hashes) -> Matrix:
    """Two columns a key: the smoothed log odds of being right, and the log of the times found."""
    out = np.zeros((len(keys), 2 * keys.shape[1]), np.float32)
    slots, salts = counts
    logs = np.log(np.arange(512) + 0.3).astype(np.float32)
    for column in range(keys.shape[1]):
        for row in range(len(keys)):
            if keys[row, column] and salts[column] >= 0:
                slot = slots[_slot(slots, mix(keys[row, column], salts[column]))]
                found, right = np.int64(slot["found"]), np.int64(slot["right"])
                if found >= len(logs) - 1:
                    out[row, 2 * column] = np.log((right + 0.3) / (found - right + 1.3)) + logs[1] - logs[0]
                    out[row, 2 * column + 1] = np.log(found + 1.3) - logs[1]
                else:
                    out[row, 2 * column] = logs[right] - logs[found - right + 1] + (logs[1] - logs[0])
                    out[row, 2 * column + 1] = logs[found + 1] - logs[1]
    return out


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
