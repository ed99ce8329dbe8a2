"""Wordings as weighted sets of stems, each filed under the stems that would best betray it."""

from typing import NamedTuple

import numpy as np

from icd_model.compiled import Array, compiled, mix, owners_of, pointers
from icd_model.models.evidence.wordings import Source, Wordings, take

LONGEST = 24
"""The stems of a wording that count."""
GLANCE = 4
"""The other stems of an entry that are copied into each of its filings."""
_SHALLOW, _DEEP = 20, 300


class Index(NamedTuple):
    starts: Array
    """Where each entry's stems start. Entry n is the description of code n."""
    stem: Array
    weight: Array
    """0 for an optional stem."""
    code: Array
    source: Array
    total: Array
    uses: Array
    share: Array
    """Of the uses of this set of stems, by entries of its kind, the part that is for this code."""
    filed: Array
    """Where each stem's filings start, best first."""
    tiers: Array
    """For each stem, where three runs of its filings end: the entries that it is the heaviest stem of,
    the best few others, and the heaviest stems of unseen seven-character codes."""
    filings: Array
    """A row a filing: the entry, whether it is a term, and its heaviest other stems."""
    claims: Array
    """The stem's share of the entry, the merit of full coverage, the standing, the other stems' shares."""


class Distinct(NamedTuple):
    wordings: Wordings
    uses: Array
    share: Array


def distinct(wordings: Wordings, readings: Array) -> Distinct:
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


def stem_weights(wordings: Wordings, readings: Array, category: Array, stems: int) -> Array:
    """Inverse frequency over categories: a word repeated down one branch of the table is still telling."""
    groups = int(category.max()) + 1
    pairs = readings[wordings.word, 0].astype(np.int64) * groups
    pairs += category[wordings.code][owners_of(wordings.starts)]
    count = np.bincount(np.unique(pairs) // groups, minlength=stems)
    # A small table is weighed as if it were part of a whole one.
    return np.log(1 + max(groups, 1000) / (count + 1.0)).astype(np.float32)


def build_index(
    entries: Distinct, readings: Array, weight: Array, said: Array, standing: Array, remote: Array
) -> Index:
    """`standing` favours an entry when not all can be tried. `remote` marks the third tier."""
    wordings, uses, share = entries
    described = wordings.source < Source.ACRONYM
    starts, stem, weights, claim = _weigh(
        wordings.starts, readings[wordings.word, 0], wordings.optional, described, weight, said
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
    filings, claims = _filings(
        order, entry, starts, stem, weights / np.maximum(total[entry], 1e-9), len(weight)
    )
    filings[:, 1] = wordings.source[entry[order]] >= Source.TERM
    claims[:, 1], claims[:, 2] = 1 + 0.02 * total[entry[order]], standing[entry[order]]
    return Index(
        starts=starts,
        stem=stem,
        weight=weights,
        code=wordings.code,
        source=wordings.source,
        total=total,
        uses=uses.astype(np.float32),
        share=share.astype(np.float32),
        filed=ends[::4].copy(),
        tiers=ends[1:].reshape(-1, 4)[:, :3].copy(),
        filings=filings,
        claims=claims,
    )


@compiled
def _filings(
    items: Array, entry: Array, starts: Array, stem: Array, share: Array, absent: int
) -> tuple[Array, Array]:
    filings = np.full((len(items), 2 + GLANCE), absent, np.int32)
    claims = np.zeros((len(items), 3 + GLANCE), np.float32)
    for row, item in enumerate(items):
        filings[row, 0], claims[row, 0] = entry[item], share[item]
        for other in range(starts[entry[item]], starts[entry[item] + 1]):
            at = GLANCE - 1
            if other != item and share[other] > claims[row, 3 + at]:
                while at > 0 and claims[row, 2 + at] < share[other]:
                    filings[row, 2 + at], claims[row, 3 + at] = filings[row, 1 + at], claims[row, 2 + at]
                    at -= 1
                filings[row, 2 + at], claims[row, 3 + at] = stem[other], share[other]
    return filings, claims


@compiled
def _signatures(starts: Array, stems: Array, optional: Array) -> Array:
    signature = np.zeros(len(starts) - 1, np.int64)
    for wording in range(len(signature)):
        for item in range(starts[wording], starts[wording + 1]):
            if not optional[item]:
                signature[wording] += mix(stems[item], 7)
    return signature


@compiled
def _weigh(
    starts: Array, stems: Array, optional: Array, described: Array, weight: Array, said: Array
) -> tuple[Array, Array, Array, Array]:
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
