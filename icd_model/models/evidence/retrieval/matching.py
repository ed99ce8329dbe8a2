"""Finds the entries whose stems stand near each other in a text, in any order and with gaps."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from icd_model.models.evidence.batches import SHORT, repetitions
from icd_model.models.evidence.retrieval.candidates import Matches, Query, Retrieval
from icd_model.models.evidence.retrieval.senses import SUBSTITUTE, Senses
from icd_model.models.evidence.terminology.counts import Counts
from icd_model.models.evidence.terminology.gates import Gates, gates_of
from icd_model.models.evidence.terminology.index import (
    BEST_OTHERS,
    BONUS,
    ENTRY,
    HEAVIEST,
    IS_TERM,
    LONGEST,
    OTHER_SHARES,
    OTHER_STEMS,
    OTHERS,
    REMOTE,
    SHARE,
    STANDING,
    Index,
)
from icd_model.numerics.arrays import (
    Flags,
    Floats,
    Indexes,
    Integers,
    keep_best,
)
from icd_model.numerics.compiled import compiled, inlined
from icd_model.text.lexicon import StemmedTokens

_TERM_REACH, _DESCRIPTION_REACH, _OPTIONAL_REACH = 50, 12, 3
_WIDEST = 12
_PASSAGE, _ENTRY, _ANCHOR, _START = range(4)
"""The columns of the matches while they are being found."""
_PICKY = 0.68
"""In a long text, a token that needs this coverage tries its first tier alone."""
_PROMISING = 0.85
"""The merit that a description must reach before the third tier is tried."""
_ROUNDED_UP = np.float32(1.00001)

type _Place = tuple[int, int, int]
"""The passage, the anchor, and the token past a term's reach."""
type _Number = np.integer


class Search(NamedTuple):
    """How hard a passage is searched."""

    least_at_dull_word: float
    """The coverage that an entry needs, at a word that is hardly ever evidence and at one that often is."""
    least_at_telling_word: float
    width: int
    """The terms, and the descriptions, kept at a word."""
    least_if_short: float
    width_if_short: int
    weak: float = 0.65
    """In a long text, a sense that is weaker than this tries its first tier alone."""


SEARCHES = {"fast": Search(0.9, 0.54, 3, 0.33, 5), "wide": Search(0.8, 0.36, 7, 0.2, 12)}


class Matcher:
    """The main candidate source."""

    columns: tuple[str, ...] = ()

    def __init__(self, index: Index, counts: Counts, effort: Search) -> None:
        self.index, self.effort, self._gates = index, effort, cache(partial(gates_of, index))
        bounds = effort.least_at_dull_word, effort.least_at_telling_word
        self._least = np.interp(counts.coded, (-3.5, -0.5), bounds)

    def search(self, query: Query, found: Matches) -> Retrieval:
        tokens, effort = query.batch.tokens, self.effort
        lengths = np.diff(tokens.starts)
        least = self._least.take(tokens.stem)
        is_short = lengths <= SHORT
        least[np.repeat(is_short, lengths)] = effort.least_if_short
        least[repetitions(query.batch)] = np.inf
        # For the long passages and for the short ones. Gates that no passage needs are not made.
        long, short = (
            effort.least_if_short if x else effort.least_at_telling_word
            for x in (all(is_short), any(is_short))
        )
        gates = self._gates(long), self._gates(short)
        return Retrieval(_find_matches(tokens, query.senses, self.index, gates, least, is_short, effort))


class _Window(NamedTuple):
    """The stems around the anchor. Row 0 has what descriptions may use, and row 1 what terms may."""

    within: Integers
    """`present`, as `Gates` read it."""
    present: Integers
    """Whether the stem is within reach; the last stem never is."""
    earliest: Indexes
    """Its first sense within a term's reach."""
    following: Indexes
    """For each sense, the next with the same stem."""
    worked_out: Indexes
    """The anchor for which `value` and `supplier` hold."""
    value: Floats
    supplier: Indexes
    passed: NDArray[np.uint32]
    """Room for the postings that pass their gates."""


@inlined
def closeness(distance: int, same_sentence: bool, same_clause: bool) -> float:
    """How much a word counts towards an entry found some tokens away."""
    value = 0.55 + 0.45 / (1 + 0.2 * max(distance - 2, 0)) - 0.0001 * distance
    return value if same_clause else value * (0.93 if same_sentence else 0.75)


@compiled
def _find_matches(
    tokens: StemmedTokens, senses: Senses, index: Index, gates: tuple[Gates, Gates], least: Floats,
    short: Flags, effort: Search,
) -> Matches:  # fmt: skip
    """The best few terms and descriptions at each token that have its `least` coverage."""
    shape = (2, len(index.tiers) + 1)
    within = np.zeros(2 * shape[1] + 1, np.int16)
    within[-1] = 1
    window = _Window(
        within,
        within[:-1].reshape(shape),
        np.zeros(shape[1], np.int32),
        np.full(len(senses.stem), len(senses.stem), np.int32),
        np.full(shape, -1, np.int32),
        np.zeros(shape, np.float32),
        np.zeros(shape, np.int32),
        np.empty(len(index.postings) + 1, np.uint32),
    )
    window.earliest[:] = len(senses.stem)
    for sense in range(len(senses.stem) - 1, -1, -1):
        window.following[sense] = window.earliest[senses.stem[sense]]
        window.earliest[senses.stem[sense]] = sense
    best, merit = np.empty((2, _WIDEST + 1), np.int64), np.empty((2, _WIDEST), np.float32)
    latest = np.zeros(len(index.code), np.int32)
    found, supplied = np.empty((2 * len(tokens.word) + 24, 4), np.int64), np.empty(1024, np.int32)
    count = 0
    found[0, _START] = 0
    for passage in range(len(short)):
        first, last = tokens.starts[passage], tokens.starts[passage + 1]
        own = gates[1] if short[passage] else gates[0]
        for anchor in range(first - _TERM_REACH, last + _TERM_REACH + 1):
            for kind, reach in enumerate((_DESCRIPTION_REACH, _TERM_REACH)):
                for token, step in ((anchor + reach, 1), (anchor - reach - 1, -1)):
                    if first <= token < last:
                        for sense in range(senses.starts[token], senses.starts[token + 1]):
                            window.present[kind, senses.stem[sense]] += step
                            if kind == 1 and step < 0:
                                window.earliest[senses.stem[sense]] = window.following[sense]
            if first <= anchor < last and senses.starts[anchor] < senses.starts[anchor + 1]:
                if count + best.size >= len(found):
                    found = np.concatenate((found, np.empty_like(found)))
                if found[count, _START] + best.size * LONGEST > len(supplied):
                    supplied = np.concatenate((supplied, np.empty_like(supplied)))
                place = (passage, anchor, min(last, anchor + _TERM_REACH + 1))
                _shortlist(
                    tokens,
                    senses,
                    index,
                    own,
                    window,
                    place,
                    least[anchor],
                    short[passage],
                    effort,
                    best,
                    merit,
                )
                count = _record(tokens, senses, index, window, place, best, latest, found, supplied, count)
    columns = found[:count].T.copy()
    return Matches(
        columns[_PASSAGE], columns[_ENTRY], columns[_ANCHOR], np.zeros(count, np.int64), columns[_START],
        supplied[: found[count, _START]],
    )  # fmt: skip


@inlined
def _shortlist(
    tokens: StemmedTokens, senses: Senses, index: Index, gates: Gates, window: _Window, place: _Place,
    least: float, short: bool, effort: Search, best: Indexes, merit: Floats,
) -> None:  # fmt: skip
    anchor, is_picky = place[1], least > _PICKY
    width = effort.width_if_short if short else 2 if is_picky else effort.width
    for row in range(2):
        for rank in range(width):
            best[row, rank], merit[row, rank] = -1, 0
        best[row, width] = -1
    floor, last = np.float32(least), np.uint64(width - 1)
    # Each sense has a turn for its first two tiers, and then one for the third.
    for turn in range(2 * senses.starts[anchor], 2 * senses.starts[anchor + 1]):
        sense, is_remote = turn >> 1, turn & 1
        if is_remote and (short or merit[0, 0] < _PROMISING):
            continue
        stem, weakness = senses.stem[sense], np.float32(1) - senses.strength[sense]
        start = index.tiers[stem, BEST_OTHERS] if is_remote else index.lists[stem]
        end = index.lists[stem + 1] if short else index.tiers[stem, REMOTE if is_remote else BEST_OTHERS]
        if not short and (is_picky or senses.strength[sense] < effort.weak):
            end = index.tiers[stem, HEAVIEST] if senses.strength[sense] > least else 0
        if end <= start:
            continue
        passed = np.uint64(0)
        # Unsigned places spare a test for a negative one at each look-up.
        for posting in range(np.uint64(start), np.uint64(end)):
            window.passed[passed] = posting
            passed += np.uint64(window.within[gates[posting, 0]] | window.within[gates[posting, 1]] != 0)
        for at in range(passed):
            posting = window.passed[at]
            # Most entries are ruled out by the posting alone, which spares a cache miss for each.
            kind = np.uint32(index.postings[posting, IS_TERM])
            most = np.float32(1) - weakness * index.payloads[posting, SHARE]
            for other in range(OTHERS):
                is_absent = window.present[kind, np.uint32(index.postings[posting, OTHER_STEMS + other])] == 0
                most -= index.payloads[posting, OTHER_SHARES + other] * np.float32(is_absent)
            bonus, standing = index.payloads[posting, BONUS], index.payloads[posting, STANDING]
            if (most <= floor) | (most * bonus + standing <= merit[kind, last]):
                continue
            # Many more are, once it is known how near their stems are.
            own = _value(tokens, senses, window, place, kind, stem)
            most = _ROUNDED_UP - index.payloads[posting, SHARE] * (np.float32(1) - own)
            for other in range(OTHERS):
                own = _value(
                    tokens, senses, window, place, kind, index.postings[posting, OTHER_STEMS + other]
                )
                most -= index.payloads[posting, OTHER_SHARES + other] * (np.float32(1) - own)
            if (most <= floor) | (most * bonus + standing <= merit[kind, last]):
                continue
            entry = np.uint32(index.postings[posting, ENTRY])
            coverage = _coverage(tokens, senses, index, window, place, kind, entry)
            value = coverage * bonus + standing
            if coverage > floor and value > merit[kind, last]:
                _keep_entry(best[kind], merit[kind], width, np.int64(index.code[entry]) << 32 | entry, value)


@inlined
def _coverage(
    tokens: StemmedTokens, senses: Senses, index: Index, window: _Window, place: _Place, kind: _Number,
    entry: _Number,
) -> np.float32:  # fmt: skip
    weight = np.float32(0)
    for item in range(np.uint64(index.starts[entry]), np.uint64(index.starts[entry + 1])):
        weight += index.weight[item] * _value(tokens, senses, window, place, kind, index.stem[item])
    return np.float32(weight / index.total[entry])


@inlined
def _value(
    tokens: StemmedTokens, senses: Senses, window: _Window, place: _Place, kind: _Number, stem: _Number
) -> np.float32:
    """How much a stem counts at the anchor. If it is within reach, its `supplier` then holds too."""
    (_, anchor, stop), own = place, np.uint32(stem)
    is_present = window.present[kind, own] != 0
    if is_present & (window.worked_out[kind, own] != anchor):
        best, supplier, sense = 0.0, -1, window.earliest[own]
        while sense < senses.starts[stop]:
            token = senses.token[sense]
            distance = abs(token - anchor)
            if distance <= _DESCRIPTION_REACH or (kind == 1 and senses.strength[sense] > 0.8):
                value = senses.strength[sense] * closeness(
                    distance,
                    tokens.sentence[token] == tokens.sentence[anchor],
                    tokens.clause[token] == tokens.clause[anchor],
                )
                if value > best:
                    best, supplier = value, sense
            sense = window.following[sense]
        window.worked_out[kind, own], window.value[kind, own] = anchor, best
        window.supplier[kind, own] = supplier
    return np.float32(window.value[kind, own] * np.float32(is_present))


@inlined
def _keep_entry(entries: Indexes, merits: Floats, width: int, entry: _Number, merit: np.float32) -> None:
    """Inserts by merit, keeping one entry a code. Each has its code in its upper half."""
    replacing = width - 1
    for place in range(width):
        if entries[place] >> 32 == entry >> 32:
            replacing = place
    keep_best(entries, merits, entry, merit, replacing)  # type: ignore[arg-type]


@inlined
def _record(
    tokens: StemmedTokens, senses: Senses, index: Index, window: _Window, place: _Place,
    best: Indexes, latest: Indexes, found: Indexes, supplied: Indexes, count: int,
) -> int:  # fmt: skip
    """Adds the shortlist to the matches, less those found already from another of their tokens."""
    passage, anchor, _ = place
    for kind in range(2):
        for rank in range(_WIDEST):
            if best[kind, rank] < 0:
                break
            entry = np.uint32(best[kind, rank])
            _coverage(tokens, senses, index, window, place, np.uint32(kind), entry)  # Finds its suppliers.
            size, start = index.starts[entry + 1] - index.starts[entry], found[count, _START]
            for offset in range(size):
                item = index.starts[entry] + offset
                sense = (
                    window.supplier[kind, index.stem[item]] if window.present[kind, index.stem[item]] else -1
                )
                if sense >= 0 and index.weight[item] == 0:
                    close = abs(senses.token[sense] - anchor) <= _OPTIONAL_REACH + offset
                    same = tokens.sentence[senses.token[sense]] == tokens.sentence[anchor]
                    sense = sense if close and same and senses.kind[sense] != SUBSTITUTE else -1
                supplied[start + offset] = sense
            earlier = latest[entry] - 1
            new = earlier < 0
            for offset in range(size):
                new = new or supplied[found[earlier, _START] + offset] != supplied[start + offset]
            if new:
                found[count, _PASSAGE], found[count, _ENTRY], found[count, _ANCHOR] = passage, entry, anchor
                count += 1
                found[count, _START], latest[entry] = start + size, count
    return count
