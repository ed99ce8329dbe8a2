"""Learns the index, and the counts beside it, from some of the corpus's passages."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from icd_model.models.evidence.batches import select
from icd_model.models.evidence.features.columns import CATEGORY_KEYS, LINE_KEYS
from icd_model.models.evidence.features.target_counts import Tally, TargetCounts
from icd_model.models.evidence.propose import Proposer, Tables
from icd_model.models.evidence.retrieval.matching import SEARCHES
from icd_model.models.evidence.retrieval.senses import senses_of
from icd_model.models.evidence.terminology.counts import Counts
from icd_model.models.evidence.terminology.index import Distinct, Index, build_index, distinct, stem_weights
from icd_model.models.evidence.terminology.substitutions import (
    Substitutions,
    learn_substitutions,
    no_substitutions,
)
from icd_model.models.evidence.terminology.wordings import Source, Wordings, join, take
from icd_model.models.evidence.training.corpus import Corpus
from icd_model.models.evidence.training.fit_profiles import fit_profiles
from icd_model.models.evidence.training.gold import labels_of
from icd_model.models.evidence.training.mining import Mined, mine
from icd_model.numerics.arrays import (
    Flags,
    Floats,
    Indexes,
    Strings,
    owners_of,
    pointers,
)

if TYPE_CHECKING:
    from icd_model.models.evidence.training.fit_encoder import EncoderFitter

_SURE_ENOUGH = 0.3
_COUNTED_TOKENS = 1_200_000


@dataclass(frozen=True)
class _Lookup:
    """What matching needs."""

    wordings: Wordings
    index: Index
    substitutions: Substitutions
    weight: Floats
    used: Flags
    standing: Floats


def fit_proposer(
    corpus: Corpus, taught: Flags, encoder: "EncoderFitter | None" = None
) -> tuple[Proposer, Strings]:
    """From the passages marked in `taught`, and nothing of the others. Also gives each entry's text."""
    gold, tokens, catalogue = corpus.gold, corpus.batch.tokens, corpus.catalogue
    labels = taught[gold.passage]
    frequency = np.bincount(gold.code[labels], minlength=len(catalogue.category)).astype(np.float32)
    given = _given_terms(corpus, taught)
    lookup = _lookup(corpus, given, frequency)
    supported = corpus.supported
    bare = labels & ~corpus.worded
    # The substitutions learned from a first mining find more evidence in a second.
    for _ in range(2 if bare.any() else 0):
        mined = _mine(corpus, lookup, taught)
        sure = bare[labels] & (mined.confidence >= _SURE_ENOUGH)
        terms = join(given, _mined_terms(corpus, mined.tokens[sure], np.flatnonzero(labels)[sure]))
        lookup = _lookup(corpus, terms, frequency)
        supported = corpus.supported.copy()
        supported[mined.tokens[sure][mined.tokens[sure] >= 0]] = True

    stems = len(lookup.weight)
    passage = owners_of(tokens.starts)
    read = taught[passage] & (tokens.stem >= 0)
    shape = (len(taught), stems)
    examples = sparse.csr_array((np.ones(read.sum(), np.float32), (passage[read], tokens.stem[read])), shape)
    answers = sparse.csr_array(
        (np.ones(labels.sum(), np.float32), (gold.passage[labels], gold.code[labels])),
        (len(taught), len(frequency)),
    )
    found = np.bincount(examples.indices, minlength=stems) + corpus.unlabelled[0]
    rarity = np.log1p((taught.sum() + corpus.unlabelled[1] + 1) / (found + 1)).astype(np.float32)
    # The last item stays empty, for unknown stems.
    inside = np.bincount(tokens.stem[read], supported[read], stems + 1)
    outside = np.bincount(tokens.stem[read], minlength=stems + 1) - inside
    counts = Counts(
        code=frequency,
        category=np.bincount(catalogue.category, frequency).astype(np.float32),
        coded=np.log((inside + 0.7) / (outside + 1)).astype(np.float32),
        rarity=rarity,
        used=lookup.used,
    )
    profiles = fit_profiles(examples, answers, lookup.index, catalogue, np.sqrt(rarity * lookup.weight))
    tables = Tables(
        catalogue,
        lookup.index,
        lookup.substitutions,
        counts,
        profiles,
        Tally().counts(),
        corpus.sides,
    )
    is_indexed = (lookup.index.source == Source.INDEX).any()
    search = SEARCHES.get(corpus.settings.search) or SEARCHES["wide" if is_indexed else "fast"]
    dense = encoder.fit(lookup.wordings, lookup.index, counts, lookup.standing) if encoder else None
    if corpus.settings.target_counts:
        tables = tables._replace(
            targets=_count_targets(corpus, Proposer(tables, search, corpus.settings, dense), taught)
        )
    return Proposer(tables, search, corpus.settings, dense), lookup.wordings.text


def locate_labels(corpus: Corpus) -> Mined:
    """The likeliest evidence for every label of the corpus."""
    taught = np.ones(len(corpus.passages), bool)
    frequency = np.zeros(len(corpus.catalogue.category), np.float32)
    given = _given_terms(corpus, taught)
    mined = _mine(corpus, _lookup(corpus, given, frequency), taught)
    sure = np.flatnonzero(mined.confidence >= 2 * _SURE_ENOUGH)
    terms = join(given, _mined_terms(corpus, mined.tokens[sure], sure))
    return _mine(corpus, _lookup(corpus, terms, frequency), taught)


def _given_terms(corpus: Corpus, taught: Flags) -> Wordings:
    return take(corpus.terms, np.flatnonzero(np.append(taught, True)[corpus.origin]))


def _lookup(corpus: Corpus, terms: Wordings, frequency: Floats) -> _Lookup:
    readings, likeness = corpus.batch.tokens.readings, corpus.batch.tokens.likeness
    stems = len(corpus.lexicon.vocabulary.stems)
    own = distinct(terms, readings)
    wordings = join(corpus.table.wordings, own.wordings)
    entries = Distinct(
        wordings, np.append(corpus.table.uses, own.uses), np.append(corpus.table.share, own.share)
    )
    substitutions, said = learn_substitutions(
        own.wordings, wordings, readings, likeness, corpus.equivalents, stems
    )
    if not corpus.settings.substitutions:
        substitutions = no_substitutions(stems)
    weight = stem_weights(wordings, readings, corpus.catalogue.category, stems)
    standing = (
        0.03 * np.log1p(frequency)
        + 0.01 * (corpus.catalogue.unspecified > 0)
        - 0.003 * corpus.catalogue.length
    )
    # However many other terms have its words, one from the user's dictionary stays among the candidates.
    standing = (standing[wordings.code] + 0.3 * (wordings.source == Source.DICTIONARY)).astype(np.float32)
    remote = ((corpus.catalogue.length == 7) & (frequency == 0))[wordings.code]
    index = build_index(entries, readings, weight, said, standing, remote)
    return _Lookup(
        wordings, index, substitutions, weight, np.bincount(index.stem, minlength=stems) > 0, standing
    )


def _mine(corpus: Corpus, lookup: _Lookup, taught: Flags) -> Mined:
    """An item for each label of the taught passages, with tokens numbered as in the whole corpus."""
    chosen, labels = np.flatnonzero(taught), taught[corpus.gold.passage]
    tokens = select(corpus.batch, chosen).tokens
    passage = np.searchsorted(chosen, corpus.gold.passage[labels])
    senses = senses_of(tokens, lookup.substitutions, lookup.used)
    # A mined term would only find itself again.
    trusted = np.flatnonzero(lookup.index.source != Source.MINED)
    mined = mine(tokens, senses, lookup.index, trusted, passage, corpus.gold.code[labels])
    shift = (corpus.batch.tokens.starts[chosen] - tokens.starts[:-1])[passage]
    return mined._replace(tokens=np.where(mined.tokens >= 0, mined.tokens + shift[:, None], -1))


def _mined_terms(corpus: Corpus, evidence: Indexes, labels: Indexes) -> Wordings:
    tokens = corpus.batch.tokens
    term, place = np.nonzero(evidence >= 0)
    texts = [corpus.passages[passage].text for passage in corpus.gold.passage[labels].tolist()]
    bounds = zip(
        texts, tokens.start[evidence[:, 0]].tolist(), tokens.end[evidence.max(axis=1)].tolist(), strict=True
    )
    return Wordings(
        starts=pointers(term, len(labels)),
        word=tokens.word[evidence[term, place]],
        optional=np.zeros(len(term), bool),
        code=corpus.gold.code[labels].astype(np.int32),
        source=np.full(len(labels), Source.MINED, np.int8),
        share=np.ones(len(labels), np.float32),
        text=np.array([text[start:end] for text, start, end in bounds], object),
    )


def _count_targets(corpus: Corpus, proposer: Proposer, taught: Flags) -> TargetCounts:
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(taught))
    chosen = chosen[np.cumsum(np.diff(corpus.batch.tokens.starts)[chosen]) <= _COUNTED_TOKENS]
    has_lines = any(passage.line is not None for passage in corpus.passages)
    tally, category = Tally(() if has_lines else LINE_KEYS), corpus.catalogue.category
    by_category = corpus.gold._replace(code=category[corpus.gold.code])
    for part, _, found, keys in proposer.propose(
        corpus.passages, corpus.batch, np.sort(chosen), corpus.lexicon.words
    ):
        right = np.empty(keys.shape, bool)
        right[:] = labels_of(corpus.gold, part[found.passage], found.code)[:, None] >= 0
        right[:, CATEGORY_KEYS] = (
            labels_of(by_category, part[found.passage], category[found.code])[:, None] >= 0
        )
        tally.add(keys, found.passage, right)
    return tally.counts()
