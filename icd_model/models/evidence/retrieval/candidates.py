"""What a candidate source is given, and what it gives."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from icd_model.arrays import Flags, Indexes, Integers, Matrix, Pointers, runs
from icd_model.models.evidence.batches import Batch
from icd_model.models.evidence.retrieval.senses import Senses
from icd_model.models.evidence.terminology.index import Index
from icd_model.passages import Passage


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
    starts: Pointers
    """By match, into `sense`."""
    sense: Indexes
    """For each stem of the entry, the sense that supplies it, or -1."""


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


def retrieve(sources: Sequence[CandidateSource], query: Query, index: Index) -> tuple[Matches, list[Matrix]]:
    """Every source's matches, and every source's features of them all."""
    nothing = np.zeros(0, np.int64)
    found, describers = unworded(nothing, nothing, nothing, index), []
    for source in sources:
        matches, describe = source.search(query, found)
        found = _merged(found, matches)
        describers += [describe] if describe else []
    return found, [describe(found) for describe in describers]


def unworded(passage: Indexes, code: Indexes, anchor: Indexes, index: Index) -> Matches:
    """For codes that are proposed though none of their words was found. The anchor is the evidence."""
    items, starts = runs(index.starts, code)
    return Matches(
        passage,
        code.astype(np.int64),
        anchor,
        np.zeros_like(anchor),
        starts,
        np.full(len(items), -1, np.int32),
    )


def is_new(found: Matches, passage: Indexes, code: Indexes, index: Index) -> Flags:
    """Whether each code is still missing from its passage's matches."""
    listed, wanted = np.sort(found.passage << 32 | index.code[found.entry]), passage << 32 | code
    return np.equal(np.searchsorted(listed, wanted), np.searchsorted(listed, wanted, side="right"))


def keep(candidates: Candidates, rows: Indexes) -> Candidates:
    return Candidates._make(column.take(rows, axis=0) for column in candidates)


def _merged(first: Matches, second: Matches) -> Matches:
    if not len(first.entry) or not len(second.entry):
        return first if len(first.entry) else second
    passage, entry, anchor, reach = (np.concatenate(pair) for pair in zip(first[:4], second[:4], strict=True))
    order = np.argsort(passage, kind="stable")
    items, starts = runs(np.concatenate((first.starts, first.starts[-1] + second.starts[1:])), order)
    sense = np.concatenate((first.sense, second.sense))[items]
    return Matches(passage[order], entry[order], anchor[order], reach[order], starts, sense)
