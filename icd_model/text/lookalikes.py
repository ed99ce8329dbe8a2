"""Known words that look like a given one: typos, derived forms, truncations and parts of compounds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from icd_model.numerics.arrays import (
    Floats,
    Indexes,
    Integers,
    Pointers,
    keep_best,
    pointers,
)
from icd_model.numerics.compiled import compiled, inlined

_BUCKETS = 1 << 17
_LONGEST = 40
_SHORTLIST = 10
_COMMON = 250
_LEAST, _LEAST_OVERLAP = 0.6, 0.24
_EDITS = 2


class Spelled(NamedTuple):
    """Words as character codes. A word's stem is taken to be its first `stem_length` characters."""

    starts: Pointers
    characters: Integers
    stem_length: Integers
    stem: Indexes


def spell(words: Sequence[str], stem_lengths: Sequence[int], stems: Sequence[int]) -> Spelled:
    """Numbers and very long strings are left empty: they look like nothing."""
    kept = [word if word.isalpha() and len(word) <= _LONGEST else "" for word in words]
    characters = np.frombuffer("".join(kept).encode("utf-32-le"), dtype=np.uint32).astype(np.int32)
    starts = np.cumsum([0, *map(len, kept)])
    lengths = np.minimum(np.array(stem_lengths, dtype=np.int64), np.diff(starts))
    return Spelled(starts, characters, lengths, np.array(stems, dtype=np.int32))


class Lookalikes:
    def __init__(self, known: Spelled) -> None:
        self._known, self._lengths = known, np.diff(known.starts).astype(np.int8)
        grams = _trigrams(known)
        word = np.repeat(np.arange(len(known.stem), dtype=np.int32), np.diff(known.starts))
        self._starts = pointers(grams, _BUCKETS)
        self._words = word[np.argsort(grams, kind="stable")]

    def find(self, words: Spelled, count: int) -> tuple[Indexes, Floats]:
        """For each word, up to `count` other stems (-1 for none) and how alike they are, best first."""
        return _search(words, _trigrams(words), self._known, self._lengths, self._starts, self._words, count)


@compiled
def _trigrams(words: Spelled) -> Indexes:
    """The trigram around each character, with a mark for each end of the word."""
    grams = np.empty(len(words.characters), np.int64)
    for word in range(len(words.stem)):
        start, end = words.starts[word], words.starts[word + 1]
        for at in range(start, end):
            before = words.characters[at - 1] if at > start else 1
            after = words.characters[at + 1] if at + 1 < end else 2
            grams[at] = (before * 7919 * 131 + words.characters[at] * 7919 + after * 31) % _BUCKETS
    return grams


@compiled
def _search(
    words: Spelled,
    grams: Indexes,
    known: Spelled,
    lengths: Integers,
    starts: Pointers,
    postings: Indexes,
    count: int,
) -> tuple[Indexes, Floats]:
    stems = np.full((len(words.stem), count), -1, np.int32)
    likeness = np.zeros((len(words.stem), count), np.float32)
    shared, touched = np.zeros(len(known.stem), np.uint8), np.empty(len(known.stem) + 1, np.uint32)
    shortlist, overlap = np.empty(_SHORTLIST, np.int32), np.empty(_SHORTLIST, np.float32)
    table = np.empty((_LONGEST + 1, _LONGEST + 2), np.int32)
    for word in range(len(words.stem)):
        start, end = words.starts[word], words.starts[word + 1]
        if end - start < 4:
            continue
        seen, skipped, least = 0, 0, 1 if end - start <= 5 else 2
        for gram in grams[start:end]:
            # The commonest trigrams cost most and say least, so a long word does without a few.
            if starts[gram + 1] - starts[gram] > _COMMON and end - start - skipped > 6:
                skipped += 1
                continue
            for item in range(np.uint64(starts[gram]), np.uint64(starts[gram + 1])):
                met = np.uint32(postings[item])
                touched[np.uint64(seen)], times = met, shared[met] + 1
                shared[met] = min(times, _LONGEST)
                seen += times == least
        shortlist[:], overlap[:] = -1, _LEAST_OVERLAP
        for other in touched[:seen]:
            dice = np.float32(2 * shared[other] + skipped) / np.float32(lengths[other] + end - start)
            if dice > overlap[-1] and known.stem[other] != words.stem[word]:
                _shortlist(shortlist, overlap, known.stem[other], other, dice, known.stem)
        shared[:] = 0
        for other in shortlist:
            if other >= 0:
                theirs = known.characters[known.starts[other] : known.starts[other + 1]]
                value = _likeness(
                    words.characters[start:end],
                    words.stem_length[word],
                    theirs,
                    known.stem_length[other],
                    table,
                )
                if value >= _LEAST and value > likeness[word, -1]:
                    _keep_stem(stems[word], likeness[word], known.stem[other], value)
    return stems, likeness


@inlined
def _shortlist(
    items: Indexes, values: Floats, stem: int, item: int, value: np.float32, stem_of: Indexes
) -> None:
    """Inserts a word by value, keeping two forms of a stem at most so that they crowd out no other."""
    better = 0
    for at in range(len(items)):
        better += items[at] >= 0 and values[at] >= value and stem_of[items[at]] == stem
    if better < 2:
        keep_best(items, values, item, float(value), len(items) - 1)


@inlined
def _keep_stem(stems: Indexes, values: Floats, stem: int, value: float) -> None:
    """Inserts a stem by value, once."""
    replacing = len(stems) - 1
    for place in range(len(stems)):
        replacing = place if stems[place] == stem else replacing
    keep_best(stems, values, stem, value, replacing)


@inlined
def _likeness(ours: Integers, our_stem: int, theirs: Integers, their_stem: int, table: Integers) -> float:
    longest = max(len(ours), len(theirs))
    best = 0.0
    if abs(len(ours) - len(theirs)) <= _EDITS:
        edits = _edit_distance(ours, theirs, table)
        best = 1 - (edits * edits * 0.4 + edits * 0.7) / longest
    prefix = 0
    while prefix < min(len(ours), len(theirs)) and ours[prefix] == theirs[prefix]:
        prefix += 1
    if prefix >= 4:
        derived = 2 * prefix / (max(our_stem, prefix) + max(their_stem, prefix))
        best = max(best, 0.9 * derived * derived**0.3)
        if prefix == len(ours):
            best = max(best, 0.8)
    if their_stem >= 5:
        for at in range(len(ours) - their_stem + 1):
            same = 0
            while same < their_stem and ours[at + same] == theirs[same]:
                same += 1
            if same == their_stem:
                best = max(best, 0.5 + 0.3 * their_stem / max(our_stem, their_stem))
    return min(best, 0.95)


@inlined
def _edit_distance(ours: Integers, theirs: Integers, table: Integers) -> int:
    """Insertions, deletions, substitutions and swaps of neighbours. Exact up to _EDITS."""
    for column in range(len(theirs) + 1):
        table[0, column] = column
    for row in range(1, len(ours) + 1):
        low, high = max(row - _EDITS, 1), min(row + _EDITS, len(theirs))
        table[row, low - 1], table[row, high + 1] = row, _LONGEST
        for column in range(low, high + 1):
            cost = table[row - 1, column - 1] + (ours[row - 1] != theirs[column - 1])
            cost = min(cost, table[row - 1, column] + 1, table[row, column - 1] + 1)
            if (
                row > 1
                and column > 1
                and ours[row - 1] == theirs[column - 2]
                and ours[row - 2] == theirs[column - 1]
            ):
                cost = min(cost, table[row - 2, column - 2] + 1)
            table[row, column] = cost
    return table[len(ours), len(theirs)]  # type: ignore[no-any-return]
