"""What a candidate source is given, and what it gives."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from icd_model.models.evidence.batches import Batch
from icd_model.models.evidence.retrieval.senses import Senses
from icd_model.models.evidence.terminology.index import LONGEST, Index
from icd_model.numerics.arrays import Flags, Floats, Indexes, Integers, Matrix
from icd_model.numerics.compiled import compiled
from icd_model.records.passages import Passage


class Query(NamedTuple):
    """Some passages: their text, their tokens with offsets into it, and what each token may stand for."""

    passages: Sequence[Passage]
    batch: Batch
    senses: Senses
    words: Sequence[str]
    """Folded, for each `word` of the tokens."""


class Matches(NamedTuple):
    """Entries of the index, sorted by the passage in which they were found."""

    passage: Indexes
    entry: Indexes
    anchor: Indexes
    """The token at which the entry was found."""
    reach: Integers
    """How many tokens from the anchor on are the match's, whether the entry has their words or not."""
    start: Indexes
    """Where its items of `sense` start."""
    sense: Indexes
    """For each stem of the entry, the sense that supplies it, or -1."""

    def only(self, rows: Indexes) -> "Matches":
        return Matches._make((*(column.take(rows) for column in self[:-1]), self.sense))


class Retrieval(NamedTuple):
    matches: Matches
    describe: Callable[[Matches], Matrix] | None = None
    """Gives the source's `columns` for any matches, whichever source proposed them."""


class CandidateSource(Protocol):
    @property
    def columns(self) -> tuple[str, ...]:
        """The names of its own features."""

    def search(self, query: Query, found: Matches) -> Retrieval:
        """Further matches. `found` holds those of the sources before it."""


class Candidates(NamedTuple):
    """Matches with their features: a row a match, sorted by passage."""

    passage: Indexes
    code: Indexes
    entry: Indexes
    is_term: Flags
    tokens: Indexes
    """The first few of the match's tokens in order, then -1."""
    first: Indexes
    last: Indexes
    features: Matrix


def retrieve(sources: Sequence[CandidateSource], query: Query) -> tuple[Matches, list[Matrix]]:
    """Every source's matches, and every source's features of them all."""
    nothing = np.zeros(0, np.int64)
    found, describers = unworded(nothing, nothing, nothing), []
    for source in sources:
        matches, describe = source.search(query, found)
        found = _merged(found, matches)
        describers += [describe] if describe else []
    return found, [describe(found) for describe in describers]


def unworded(passage: Indexes, code: Indexes, anchor: Indexes) -> Matches:
    """For codes that are proposed though none of their words was found. The anchor is the evidence."""
    none = np.zeros_like(anchor)
    return Matches(passage, code.astype(np.int64), anchor, none, none, np.full(LONGEST, -1, np.int32))


def is_new(found: Matches, passage: Indexes, code: Indexes, index: Index) -> Flags:
    """Whether each code is still missing from its passage's matches."""
    listed, wanted = np.sort(found.passage << 32 | index.code[found.entry]), passage << 32 | code
    return np.asarray(np.append(listed, -1)[np.searchsorted(listed, wanted)] != wanted)


def keep(candidates: Candidates, rows: Indexes) -> Candidates:
    return Candidates._make(column.take(rows, axis=0) for column in candidates)


def _merged(first: Matches, second: Matches) -> Matches:
    if not len(first.entry) or not len(second.entry):
        return first if len(first.entry) else second
    second = second._replace(start=second.start + len(first.sense))
    both = Matches._make(np.concatenate(pair) for pair in zip(first, second, strict=True))
    # Two sorted runs, which this merges sooner than `stable_order` sorts them.
    return both.only(np.argsort(both.passage, kind="stable"))


@compiled
def leaders(passage: Indexes, code: Indexes, score: Floats, codes: int) -> tuple[Indexes, Indexes]:
    """The best match of each code in each passage, and for each match its code's place among those."""
    best, group = np.empty(len(score), np.int64), np.empty(len(score), np.int64)
    place, count = np.full(codes, -1, np.int32), 0
    for row, own in enumerate(code):
        if place[own] < 0 or passage[best[place[own]]] != passage[row]:
            place[own], best[count] = count, row
            count += 1
        elif score[row] > score[best[place[own]]]:
            best[place[own]] = row
        group[row] = place[own]
    return best[:count], group
