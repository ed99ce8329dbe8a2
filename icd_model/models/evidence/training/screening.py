"""Learns how much of each entry a passage must have before a match is worth describing and ranking.

A small network estimates the ranker's score from the entry and the coverage alone. Matching then needs only
the coverage at which each entry's estimate is high enough.
"""

from collections.abc import Mapping

import numpy as np

from icd_model.arrays import Floats, Indexes, Matrix, owners_of, pointers, runs
from icd_model.models.evidence.features.codes import GRADES, entry_keys
from icd_model.models.evidence.features.columns import KEYS, Key
from icd_model.models.evidence.features.target_counts import Sieve, encode_targets, sieve_of
from icd_model.models.evidence.propose import Tables
from icd_model.models.evidence.ranking.network import Network, forward
from icd_model.models.evidence.terminology.counts import FULL_COVERAGE, Needs
from icd_model.models.evidence.terminology.index import ENTRY, OTHER_SHARES, REMOTE, SHARE, has_everyday_name
from icd_model.models.evidence.terminology.wordings import Source
from icd_model.models.evidence.training.optimise import Schedule, TrainingRows, fit_networks
from icd_model.passages import PASSAGE_KINDS, PassageKind

_SCHEDULE = Schedule(ramps=3, hidden=24, epochs=3, batch=512, dropout=0, decay=0.1, rate=0.01, penalty=1.0)
_LISTED = 0.8
"""How far its log odds must be above the floor's. A match that is likely to have less is left out."""
_COVERAGES = np.arange(20, FULL_COVERAGE + 1, 5)
_STRONG = 2.0
"""The estimate from which a match counts beside a better one of its code. At 0 it is just listed."""
_WHOLE = FULL_COVERAGE - 3
_AT_ONCE = 20_000


def entry_columns(tables: Tables, sieve: Sieve, entry: Indexes) -> Matrix:
    """What is known of entries before any text is read."""
    index, catalogue, counts = tables.entries, tables.catalogue, tables.counts
    code, key = index.code[entry], slice(2 * Key.ENTRY, 2 * Key.ENTRY + 2)
    keys, targets = np.zeros((len(entry), KEYS), np.int64), np.zeros((len(entry), 2 * KEYS), np.float32)
    columns = []
    for grade in range(GRADES):
        keys[:, Key.ENTRY] = entry_keys(entry, grade)
        encode_targets(tables.targets, sieve, keys, targets)
        columns.append(targets[:, key].copy())
        targets[:, key] = 0
    sizes = (
        index.total[entry], index.uses[entry], np.diff(index.starts)[entry], counts.code[code],
        counts.category[catalogue.category[code]], catalogue.past_descendants[code] - code,
    )  # fmt: skip
    plain = (index.share[entry], catalogue.length[code], catalogue.unspecified[code], catalogue.other[code])
    groups = (tables.sides.group, catalogue.block, catalogue.letter)
    kin = (np.log1p(np.bincount(group, counts.code)[group[code]]) for group in groups)
    sources = index.source[entry, None] == np.array(Source)
    columns += [
        *_of_words(tables, entry),
        *kin,
        has_everyday_name(index, code),
        tables.sides.of_code[code] > 0,
    ]
    return np.column_stack((*map(np.log1p, sizes), *plain, sources, *columns)).astype(np.float32)


def _of_words(tables: Tables, entry: Indexes) -> list[Floats]:
    """How many stems each requires, and their means by weight."""
    index, counts = tables.entries, tables.counts
    items, starts = runs(index.starts, entry)
    owner, stem, weight = owners_of(starts), index.stem[items], index.weight[items]
    share = weight / np.maximum(index.total[entry], 1e-6)[owner]
    means = (share * x for x in (counts.coded[stem], counts.rarity[stem], share, 1 / (weight + 1)))
    return [np.bincount(owner, x, len(entry)) for x in (np.sign(weight), *means)]


def fit_screen(entries: Matrix, coverage: Floats, logit: Floats, seed: int, device: str) -> Network:
    """From matches that were found and ranked out of fold. `logit` is counted from the floor."""
    target, rows = 1 / (1 + np.exp(2 * (_LISTED - logit[:, None]))), len(logit)
    data = TrainingRows(_inputs(entries, coverage), np.zeros((rows, 1)), target, np.ones((rows, 1)), None)
    return fit_networks(data, _SCHEDULE, seed, device)[-1]


def screened(tables: Tables, screens: Mapping[PassageKind, Network], is_thorough: bool) -> Tables:
    index = tables.entries
    entry, needed = index.postings[:, ENTRY], tables.needed.copy()
    levels = {kind: _levels(screen, tables) for kind, screen in screens.items()}
    for kind, (least, _) in levels.items():
        needed[PASSAGE_KINDS.index(kind)] = least[entry]
    if "reports" not in screens:
        return tables._replace(needed=needed)
    # An entry that cannot do without a heavier stem is found at that one. A user's term keeps every way in.
    heavier = index.payloads[:, OTHER_SHARES]
    is_needed = FULL_COVERAGE * (1 - heavier) < np.maximum(needed[0], FULL_COVERAGE / 2)
    is_needed &= index.source[entry] != Source.DICTIONARY
    needed[0, is_needed & (heavier > index.payloads[:, SHARE])] = FULL_COVERAGE + 1
    # The postings that a long text has no use for move to the end of their lists, where it never looks.
    stem, place = owners_of(index.lists), np.arange(len(entry))
    tier = (place[:, None] >= index.tiers[stem]).sum(axis=1)
    tier[needed[0] > FULL_COVERAGE] = REMOTE + 1
    order = np.argsort(4 * stem + tier, kind="stable")
    tiers = pointers(4 * stem + tier, 4 * len(index.tiers))[1:].reshape(-1, 4)[:, :3].copy()
    index = index._replace(tiers=tiers, postings=index.postings[order], payloads=index.payloads[order])
    strong = tables.strong if is_thorough else np.minimum(levels["reports"][1], _WHOLE)
    return tables._replace(entries=index, needed=np.ascontiguousarray(needed[:, order]), strong=strong)


def _levels(screen: Network, tables: Tables) -> Needs:
    """By entry, the coverage at which it is ranked, and that at which it is strong.

    A user's own term, and any term that is there whole, is always ranked.
    """
    index, sieve = tables.entries, sieve_of(tables.targets)
    levels = np.full((2, len(index.code)), FULL_COVERAGE + 1, np.uint8)
    for start in range(0, len(index.code), _AT_ONCE):
        entry = np.arange(start, min(start + _AT_ONCE, len(index.code)))
        columns = entry_columns(tables, sieve, entry)
        for coverage in _COVERAGES:
            estimate = forward(screen, _inputs(columns, np.full(len(entry), coverage / FULL_COVERAGE)))[:, 0]
            for level, least in zip(levels, (0, _STRONG), strict=True):
                passed = entry[estimate > least]
                level[passed] = np.minimum(level[passed], coverage - 3)
            entry, columns = entry[estimate <= _STRONG], columns[estimate <= _STRONG]
    levels[:, index.is_term] = np.minimum(levels[:, index.is_term], _WHOLE)
    levels[:, index.source == Source.DICTIONARY] = 0
    return levels


def _inputs(entries: Matrix, coverage: Floats) -> Matrix:
    total = np.expm1(entries[:, 0], dtype=np.float32)
    weights = np.log1p(total * coverage), np.log1p(total * np.maximum(1 - coverage, 0))
    return np.column_stack((entries, coverage, *weights)).astype(np.float32)
