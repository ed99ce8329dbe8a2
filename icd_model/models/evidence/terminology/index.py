"""An inverted index over wordings, each of which is a weighted set of stems.

A stem's postings are ordered by impact, and each holds enough of its entry to rule most entries out unread.
"""

from typing import NamedTuple

import numpy as np

from icd_model.models.evidence.terminology.wordings import TERM_SOURCES, Source, Wordings, take
from icd_model.numerics.arrays import (
    Flags,
    Floats,
    Hashes,
    Indexes,
    Integers,
    Pointers,
    keep_best,
    mix,
    owners_of,
    pointers,
)
from icd_model.numerics.compiled import compiled

LONGEST = 24
"""The stems of a wording that count."""
OTHERS = 4
"""How many of an entry's other stems are copied into each of its postings."""
ENTRY, IS_TERM, OTHER_STEMS = range(3)
"""The columns of `Index.postings`. The last is the first of OTHERS."""
SHARE, BONUS, STANDING, OTHER_SHARES = range(4)
"""The columns of `Index.payloads`: the stem's share of the entry's weight, the merit of full coverage,
the entry's standing, and the other stems' shares."""
HEAVIEST, BEST_OTHERS, REMOTE = range(3)
"""The columns of `Index.tiers`: the entries whose heaviest stem it is, the best few others, and the
seven-character codes that no label has."""
_SHALLOW, _DEEP = 20, 300


class Index(NamedTuple):
    starts: Pointers
    """By entry, into `stem` and `weight`. Entry n is the description of code n."""
    stem: Indexes
    weight: Floats
    """0 for an optional stem."""
    code: Indexes
    """From here to `share`, each has an item an entry."""
    source: Integers
    is_term: Flags
    total: Floats
    uses: Floats
    share: Floats
    """Of the uses of this set of stems, by entries of its kind, the part that is for this code."""
    lists: Pointers
    """By stem, into `postings` and `payloads`."""
    tiers: Pointers
    """For each stem, where each tier of its postings ends."""
    postings: Indexes
    payloads: Floats


def has_everyday_name(index: Index, code: Indexes) -> Flags:
    return np.isin(code, index.code[index.source == Source.EVERYDAY])


class Distinct(NamedTuple):
    wordings: Wordings
    uses: Floats
    share: Floats


def distinct(wordings: Wordings, readings: Indexes) -> Distinct:
    """Each set of stems once for a code, with its `uses` and `share` as in the index."""
    signature = _signatures(wordings.starts, readings[wordings.word, 0], wordings.optional)
    _, first, same, uses = np.unique(
        signature + wordings.code, return_index=True, return_inverse=True, return_counts=True
    )
    group = np.unique(signature, return_inverse=True)[1]
    share = np.minimum(uses / np.bincount(group, wordings.share)[group[first]], 1)
    # A description stays even when it is empty or repeated, so that it keeps its code's number.
    kept = wordings.source == Source.DESCRIPTION
    kept[first[signature[first] != 0]] = True
    return Distinct(take(wordings, np.flatnonzero(kept)), uses[same[kept]], share[same[kept]])


def stem_weights(wordings: Wordings, readings: Indexes, category: Indexes, stems: int) -> Floats:
    """Inverse frequency over categories: a word repeated down one branch of the table is still telling."""
    groups = int(category.max()) + 1
    pairs = readings[wordings.word, 0].astype(np.int64) * groups
    pairs += category[wordings.code][owners_of(wordings.starts)]
    count = np.bincount(np.unique(pairs) // groups, minlength=stems)
    # A small table is weighed as if it were part of a whole one.
    return np.log(1 + max(groups, 1000) / (count + 1.0)).astype(np.float32)


def build_index(
    entries: Distinct, readings: Indexes, weight: Floats, said: Floats, standing: Floats, remote: Flags
) -> Index:
    """`standing` favours an entry when not all can be tried. `remote` marks the third tier."""
    wordings, uses, share = entries
    is_term = np.isin(wordings.source, TERM_SOURCES)
    starts, stem, weights, claim = _weigh(
        wordings.starts, readings[wordings.word, 0], wordings.optional, ~is_term, weight, said
    )
    entry = owners_of(starts)
    total = np.bincount(entry, weights, len(uses)).astype(np.float32)
    # Every entry can be found by its heaviest stem. Its other stems serve while there is room.
    heaviest = claim > 1
    merit = claim + standing[entry]
    order = np.flatnonzero(weights > 0)
    order = order[np.argsort(stem[order] * 64.0 + heaviest[order] * 32 - merit[order], kind="stable")]
    rank = np.arange(len(order)) - pointers(stem[order], len(weight))[stem[order]]
    tier = np.where(heaviest[order], 2 * remote[entry[order]], np.where(rank < _SHALLOW, 1, 3))
    kept = heaviest[order] | (rank < _DEEP)
    run = stem[order][kept].astype(np.int64) * 4 + tier[kept]
    order, ends = order[kept][np.argsort(run, kind="stable")], pointers(run, 4 * len(weight))
    postings, payloads = _postings(
        order, entry, starts, stem, weights / np.maximum(total[entry], 1e-9), len(weight)
    )
    postings[:, IS_TERM] = is_term[entry[order]]
    payloads[:, BONUS], payloads[:, STANDING] = 1 + 0.02 * total[entry[order]], standing[entry[order]]
    return Index(
        starts=starts,
        stem=stem,
        weight=weights,
        code=wordings.code,
        source=wordings.source,
        is_term=is_term,
        total=total,
        uses=uses.astype(np.float32),
        share=share.astype(np.float32),
        lists=ends[::4].copy(),
        tiers=ends[1:].reshape(-1, 4)[:, :3].copy(),
        postings=postings,
        payloads=payloads,
    )


@compiled
def _postings(
    items: Indexes, entry: Indexes, starts: Pointers, stem: Indexes, share: Floats, absent: int
) -> tuple[Indexes, Floats]:
    postings = np.full((len(items), OTHER_STEMS + OTHERS), absent, np.int32)
    payloads = np.zeros((len(items), OTHER_SHARES + OTHERS), np.float32)
    for row, item in enumerate(items):
        postings[row, ENTRY], payloads[row, SHARE] = entry[item], share[item]
        stems, shares = postings[row, OTHER_STEMS:], payloads[row, OTHER_SHARES:]
        for other in range(starts[entry[item]], starts[entry[item] + 1]):
            if other != item:
                keep_best(stems, shares, stem[other], share[other], OTHERS - 1)
    return postings, payloads


@compiled
def _signatures(starts: Pointers, stems: Indexes, optional: Flags) -> Hashes:
    signature = np.zeros(len(starts) - 1, np.int64)
    for wording in range(len(signature)):
        for item in range(starts[wording], starts[wording + 1]):
            if not optional[item]:
                signature[wording] += mix(stems[item], 7)
    return signature


@compiled
def _weigh(
    starts: Pointers, stems: Indexes, optional: Flags, described: Flags, weight: Floats, said: Floats
) -> tuple[Pointers, Indexes, Floats, Floats]:
    """Each wording's distinct stems, their weights, and their shares of it (plus 1 for the heaviest)."""
    packed, stem = np.zeros(len(starts), np.int64), np.empty(len(stems), np.int32)
    weights, claim = np.zeros(len(stems), np.float32), np.zeros(len(stems), np.float32)
    at = 0
    for wording in range(len(starts) - 1):
        first = heaviest = at
        total = 0.0
        for item in range(starts[wording], starts[wording + 1]):
            new = at - first < LONGEST
            for earlier in range(first, at):
                new = new and stem[earlier] != stems[item]
            if new:
                stem[at] = stems[item]
                if not optional[item]:
                    weights[at] = weight[stem[at]] * (said[stem[at]] if described[wording] else 0.75)
                total += weights[at]
                if weights[at] > weights[heaviest]:
                    heaviest = at
                at += 1
        if total > 0:
            for item in range(first, at):
                claim[item] = weights[item] / total + (item == heaviest)
        packed[wording + 1] = at
    return packed, stem[:at], weights[:at], claim[:at]
