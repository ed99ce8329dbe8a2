"""Analysed passages as the arrays that the compiled stages read."""

from bisect import bisect_right
from collections.abc import Sequence
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from icd_model.numerics.arrays import ODD, Flags, Hashes, Indexes, Integers, runs
from icd_model.records.passages import Passage
from icd_model.text.analysis import Analysis
from icd_model.text.lexicon import Lexicon, StemmedTokens

_AGE_BANDS = (1, 15, 45, 65, 80)
_VERY_LONG = 12_000
_REPEATS, _AROUND = 50, 4
SHORT = 24
"""The most tokens in a passage that is searched as widely as a certificate's line."""


class Circumstance(IntEnum):
    """Each is 0 where it is not known."""

    SEX = 0
    AGE = auto()
    LINE = auto()
    LINE_BEFORE = auto()
    """This and the next are hashes of the line's stems."""
    LINE_AFTER = auto()


class Batch(NamedTuple):
    tokens: StemmedTokens
    negator: Flags
    """This and the next two have an item a token, as in `Governed`."""
    contexts: Integers
    section: Integers
    circumstances: Hashes
    """A row a passage, and a column a `Circumstance`."""


def make_batch(analysis: Analysis, lexicon: Lexicon) -> Batch:
    tokens, governed = lexicon.stem(analysis.tokens), analysis.scopes.tokens
    circumstances = _circumstances(analysis.passages, tokens)
    own = tokens.token
    return Batch(tokens, governed.negator[own], governed.contexts[own], governed.section[own], circumstances)


def select(batch: Batch, passages: Indexes) -> Batch:
    """The batch with only some of its passages."""
    tokens = batch.tokens
    kept: Indexes | slice
    kept, starts = runs(tokens.starts, passages)
    if len(kept) and (np.diff(passages) == 1).all():
        kept = slice(kept[0], kept[-1] + 1)
    columns = (column[kept] for column in tokens[1:-2])
    own = StemmedTokens._make((starts, *columns, tokens.readings, tokens.likeness))
    return Batch(
        own, batch.negator[kept], batch.contexts[kept], batch.section[kept], batch.circumstances[passages]
    )


def chunks(batch: Batch, passages: Indexes, tokens: int) -> list[Indexes]:
    """The passages in runs of bounded length, so that memory does not grow with the batch."""
    run = np.cumsum(np.diff(batch.tokens.starts)[passages] + 1) // tokens
    return np.split(passages, np.flatnonzero(np.diff(run)) + 1) if len(passages) else []


def repetitions(batch: Batch) -> Indexes:
    """In a very long passage, the tokens whose surroundings and context recur often before and after."""
    found, starts = [np.zeros(0, np.int64)], batch.tokens.starts
    for passage in np.flatnonzero(np.diff(starts) > _VERY_LONG).tolist():
        own = slice(starts[passage], starts[passage + 1])
        marks = batch.tokens.key[own] << 16 | batch.contexts[own].astype(np.int64) << 8 | batch.section[own]
        surroundings = np.convolve(marks, ODD ** np.arange(1, 2 * _AROUND + 2), "same")
        order = np.argsort(surroundings, kind="stable")
        is_inner = surroundings[order[: -2 * _REPEATS]] == surroundings[order[2 * _REPEATS :]]
        found.append(own.start + order[_REPEATS:-_REPEATS][is_inner])
    return np.concatenate(found)


def _circumstances(passages: Sequence[Passage], tokens: StemmedTokens) -> Hashes:
    found = np.zeros((len(passages), len(Circumstance)), np.int64)
    found[:, Circumstance.SEX] = [(None, "male", "female").index(passage.sex) for passage in passages]
    found[:, Circumstance.AGE] = [
        0 if p.age is None else 1 + bisect_right(_AGE_BANDS, p.age) for p in passages
    ]
    found[:, Circumstance.LINE] = [0 if passage.line is None else passage.line + 1 for passage in passages]
    wording = np.diff(np.concatenate(([0], np.cumsum(tokens.key)))[tokens.starts])
    together = np.diff([passage.document for passage in passages]) == 0
    found[1:, Circumstance.LINE_BEFORE] = wording[:-1] * together
    found[:-1, Circumstance.LINE_AFTER] = wording[1:] * together
    return found
