"""Passages as bags of stems, which the classifier and the neighbours compare with what training saw."""

from typing import NamedTuple

import numpy as np

from icd_model.models.evidence.retrieval.candidates import Matches, Query, is_new, unworded
from icd_model.models.evidence.retrieval.senses import SUBSTITUTE, Senses
from icd_model.models.evidence.retrieval.sparse_rows import SparseRows
from icd_model.models.evidence.terminology.counts import Counts
from icd_model.models.evidence.terminology.index import Index
from icd_model.numerics.arrays import Flags, Floats, Indexes, Pointers, owners_of
from icd_model.numerics.compiled import compiled

PROPOSED = 3
"""The codes that each of the two may add to a passage."""
_LONG = 40
_TELLING = -1.5
"""In a passage of more than _LONG tokens, a stem counts if its log odds of being evidence are above this."""


class Profiles(NamedTuple):
    rarity: Floats
    centroids: SparseRows
    """From stems to codes, then categories, then blocks."""
    examples: SparseRows
    """From stems to training passages."""
    answers: SparseRows
    """From training passages to their codes."""


def bags_of(query: Query, counts: Counts, rarity: Floats, widely: bool) -> tuple[SparseRows, Floats]:
    """Each passage's weighted stems, and the length of that vector.

    With `widely`, substitutes count too, and every sense but a token's first counts half.
    """
    return _bags(query.batch.tokens.starts, _telling(query, counts), query.senses, rarity, widely)


def proposals(
    query: Query, found: Matches, best: SparseRows, profiles: Profiles, index: Index, counts: Counts
) -> Matches:
    """Those of each passage's best codes that nothing has matched."""
    passage = owners_of(best.starts)
    new = is_new(found, passage, best.column, index)
    passage, code = passage[new], best.column[new]
    starts, telling = query.batch.tokens.starts, _telling(query, counts)
    anchor = _most_telling(starts, telling, query.senses, profiles.centroids, passage, code)
    return unworded(passage, code, anchor)


def _telling(query: Query, counts: Counts) -> Flags:
    return counts.coded[query.batch.tokens.stem] > _TELLING


@compiled
def _bags(
    passages: Pointers, telling: Flags, senses: Senses, rarity: Floats, widely: bool
) -> tuple[SparseRows, Floats]:
    starts, norm = np.zeros_like(passages), np.full(len(passages) - 1, 1e-9)
    column, value = np.empty(len(senses.stem), np.int32), np.empty(len(senses.stem), np.float32)
    seen, count = np.full(len(rarity), -1, np.int32), 0
    for passage in range(len(norm)):
        first, last = passages[passage], passages[passage + 1]
        for sense in range(senses.starts[first], senses.starts[last]):
            stem, token = senses.stem[sense], senses.token[sense]
            main = sense == senses.starts[token]
            if seen[stem] != passage and (last - first <= _LONG or (main and telling[token])):
                seen[stem] = passage
                norm[passage] += rarity[stem] ** 2 * main
                weight = rarity[stem] * senses.strength[sense] ** 2
                column[count], value[count] = stem, weight / 2 if widely and not main else weight
                count += widely or senses.kind[sense] != SUBSTITUTE
        starts[passage + 1] = count
    return SparseRows(starts, column[:count], value[:count]), np.sqrt(norm)


@compiled
def _most_telling(
    passages: Pointers, telling: Flags, senses: Senses, centroids: SparseRows, passage: Indexes, code: Indexes
) -> Indexes:
    """The token that weighs most in each code's centroid: its evidence, for want of a match."""
    anchor = np.empty(len(code), np.int64)
    for row in range(len(code)):
        first, last = passages[passage[row]], passages[passage[row] + 1]
        anchor[row], weight = senses.token[senses.starts[first]], np.float32(0)
        for token in range(first, last):
            if senses.starts[token] < senses.starts[token + 1] and (last - first <= _LONG or telling[token]):
                stem = senses.stem[senses.starts[token]]
                for item in range(np.uint64(centroids.starts[stem]), np.uint64(centroids.starts[stem + 1])):
                    if centroids.column[item] == code[row] and centroids.value[item] > weight:
                        anchor[row], weight = token, centroids.value[item]
    return anchor
