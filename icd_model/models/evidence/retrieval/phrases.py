"""The runs of words that are worth looking up whole, by how often their words were evidence in training."""

from typing import NamedTuple

import numpy as np

from icd_model.models.evidence.batches import SHORT, repetitions
from icd_model.models.evidence.retrieval.candidates import Query
from icd_model.models.evidence.terminology.counts import Counts
from icd_model.numerics.arrays import Indexes, owners_of

LONGEST_PHRASE = 8
_LONGEST_IN_PROSE = 4
_TELLING, _DULL = -1.2, -2.8
"""In prose, a phrase has a word with more than the first of these log odds, and no edge under the second."""


class Phrases(NamedTuple):
    first: Indexes
    """This and the next two have an item a phrase. They are sorted by their first token."""
    size: Indexes
    text: Indexes
    texts: list[str]
    """Each once."""


def phrases_of(query: Query, counts: Counts) -> Phrases:
    tokens = query.batch.tokens
    passage, odds = owners_of(tokens.starts), counts.coded[tokens.stem]
    odds[repetitions(query.batch)] = -np.inf
    is_short, best = (np.diff(tokens.starts) <= SHORT)[passage], odds.copy()
    wanted = np.zeros((len(odds), LONGEST_PHRASE), bool)
    for extra in range(min(LONGEST_PHRASE, len(odds))):
        head, tail = slice(len(odds) - extra), slice(extra, None)
        best[head] = np.maximum(best[head], odds[tail])
        is_clause = tokens.clause[head] == tokens.clause[tail]
        in_prose = (best[head] > _TELLING) & (np.minimum(odds[head], odds[tail]) > _DULL)
        in_prose &= is_clause & (extra < _LONGEST_IN_PROSE)
        is_whole = np.diff(tokens.starts)[passage[head]] == extra + 1
        is_whole &= tokens.sentence[head] == tokens.sentence[tail]
        wanted[head, extra] = (passage[head] == passage[tail]) & (
            in_prose | is_short[head] & (is_clause | is_whole)
        )
    first, extra_words = np.nonzero(wanted)
    words, numbers = [query.words[word] for word in tokens.word.tolist()], dict[str, int]()
    bounds = zip(first.tolist(), (first + extra_words + 1).tolist(), strict=True)
    text = [numbers.setdefault(" ".join(words[low:high]), len(numbers)) for low, high in bounds]
    return Phrases(first, extra_words + 1, np.array(text, np.int64), list(numbers))
