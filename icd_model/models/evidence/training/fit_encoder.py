"""Trains the encoder: once on the wordings that every fold has, and then for each fold on its own terms."""

from collections.abc import Sequence
from itertools import batched, pairwise

import numpy as np
import torch
from torch.nn.functional import normalize

from icd_model.codes.spelling import System
from icd_model.models.encoders.contrastive import PAIRS, Worded, teach
from icd_model.models.encoders.ngrams import NgramEncoder
from icd_model.models.encoders.pretrained import PretrainedEncoder
from icd_model.models.encoders.protocol import Encoder
from icd_model.models.encoders.search import Bytes, cluster, rounded, unit_of
from icd_model.models.evidence.retrieval.dense import DenseSearch, EntryVectors
from icd_model.models.evidence.terminology.counts import Counts
from icd_model.models.evidence.terminology.index import Index
from icd_model.models.evidence.terminology.wordings import Source, Wordings, join, take
from icd_model.models.evidence.training.corpus import ALWAYS, Corpus
from icd_model.models.protocol import TrainingData
from icd_model.numerics.arrays import Flags, Floats, Indexes, owners_of, pointers

_ROUNDS, _MOST_STEPS = 15, 1200
_OWN_ROUNDS, _MOST_OWN_STEPS = 12, 1000
_TWINS = 3
"""How many of the entries that share a wording are found by it."""
_OWN = (Source.TERM, Source.DICTIONARY, Source.MINED)
_AT_ONCE = 20_000
_RIDGE = 3


class EncoderFitter:
    def __init__(self, corpus: Corpus, data: TrainingData) -> None:
        self._corpus, self._data = corpus, data
        name, length = corpus.settings.encoder, corpus.catalogue.length
        # A diagnosis's seventh character only tells the encounter.
        self._is_remote = (length == 7) & (data.code_set.system is not System.PCS)
        self._encoder: Encoder = (
            NgramEncoder.untrained(corpus.lexicon.words, data.seed, data.device)
            if name == "ngrams"
            else PretrainedEncoder(name, corpus.settings.pooling, data.device)
        )
        self._unchanging: dict[str, Bytes] = {}
        shared = join(corpus.table.wordings, take(corpus.terms, np.flatnonzero(corpus.origin == ALWAYS)))
        texts, is_given = self._texts(shared), shared.source != Source.DESCRIPTION
        if self._encoder.can_learn:
            asked = _worded(texts, shared.code, is_given & ~self._is_remote[shared.code])
            steps = min(_ROUNDS * len(asked.code) // PAIRS + 1, _MOST_STEPS)
            answers = _worded(texts, shared.code, np.ones(len(texts), bool))
            step = "Training the encoder"
            teach(
                self._encoder,
                [asked],
                answers,
                steps,
                data.seed,
                lambda done: data.progress(step, done, steps),
            )
        else:
            every = list(dict.fromkeys(texts + self._texts(corpus.terms) + corpus.lexicon.words))
            for done, part in enumerate(batched(every, 1000)):
                data.progress("Encoding the wordings", 1000 * done, len(every))
                self._unchanging.update(zip(part, rounded(self._encoder.encode(part)), strict=True))
            data.progress("Encoding the wordings", len(every), len(every))

    def fit(self, wordings: Wordings, index: Index, counts: Counts, standing: Floats) -> DenseSearch:
        """`wordings` are the entries of a fold's index."""
        encoder, data, texts = self._encoder, self._data, self._texts(wordings)
        is_own, is_near = (
            np.isin(wordings.source, _OWN),
            ~self._is_remote[wordings.code] | (counts.code[wordings.code] > 0),
        )
        if encoder.can_learn and is_own.any():
            encoder, others = encoder.copy(), is_near & ~is_own & (wordings.source != Source.DESCRIPTION)
            asked = [_worded(texts, wordings.code, chosen) for chosen in (is_own, others)]
            steps = min(2 * _OWN_ROUNDS * int(is_own.sum()) // PAIRS + 1, _MOST_OWN_STEPS)
            teach(encoder, asked, _worded(texts, wordings.code, np.ones(len(texts), bool)), steps, data.seed)
        numbers: dict[str, int] = {}
        number = np.array([numbers.setdefault(text, len(numbers)) for text in texts])
        searched = np.unique(number[is_near])
        distinct = list(numbers)
        clusters, order = cluster(
            self._vectors(encoder, [distinct[at] for at in searched.tolist()]), data.device
        )
        place = np.full(len(distinct), -1, np.int32)
        place[searched[order]] = np.arange(len(order))
        vectors = EntryVectors(
            clusters,
            _twins(place[number], is_near, index, standing),
            place[number],
            self._telling(encoder, counts),
        )
        return DenseSearch(encoder, vectors, index, self._corpus.catalogue, counts, data.device)

    def _telling(self, encoder: Encoder, counts: Counts) -> Bytes:
        """A ridge regression of the words' log odds of being evidence, which then serves unseen words too."""
        tokens, known = self._corpus.batch.tokens, self._corpus.lexicon.words
        words = np.unique(tokens.word)
        words = words[counts.coded[tokens.readings[words, 0]] != counts.coded[-1]]
        odds = counts.coded[tokens.readings[words, 0]]
        vectors = self._vectors(encoder, [known[word] for word in words.tolist()]).astype(np.float64)
        width = vectors.shape[1]
        spread = vectors.T @ vectors + _RIDGE * unit_of(width) ** 2 * np.eye(width)
        weights = np.linalg.solve(spread, vectors.T @ (odds - odds.sum() / max(len(odds), 1)))
        return np.asarray(rounded(normalize(torch.from_numpy(weights)[None]))[0])

    def _texts(self, wordings: Wordings) -> list[str]:
        """The words that each must have."""
        known, required = self._corpus.lexicon.words, ~wordings.optional
        words = [known[word] for word in wordings.word[required].tolist()]
        starts = pointers(owners_of(wordings.starts)[required], len(wordings.code))
        return [" ".join(words[low:high]) for low, high in pairwise(starts.tolist())]

    def _vectors(self, encoder: Encoder, texts: Sequence[str]) -> Bytes:
        if encoder.can_learn or not texts:
            parts = list(batched(texts, _AT_ONCE)) or [()]
            return np.concatenate([rounded(encoder.encode(part)) for part in parts])
        new = [text for text in texts if text not in self._unchanging]
        known = self._unchanging | dict(zip(new, rounded(encoder.encode(new)), strict=True))
        return np.array([known[text] for text in texts])


def _worded(texts: Sequence[str], code: Indexes, chosen: Flags) -> Worded:
    order = np.flatnonzero(chosen)[np.argsort(code[chosen], kind="stable")]
    return Worded([texts[at] for at in order.tolist()], code[order].astype(np.int64))


def _twins(vector: Indexes, is_searched: Flags, index: Index, standing: Floats) -> Indexes:
    """For each vector, its best few entries of different codes."""
    entry = np.flatnonzero(is_searched)
    entry = entry[np.lexsort((-(standing + 0.1 * index.is_term * index.share)[entry], vector[entry]))]
    entry = entry[
        np.sort(np.unique(vector[entry].astype(np.int64) << 32 | index.code[entry], return_index=True)[1])
    ]
    rank = np.arange(len(entry)) - np.searchsorted(vector[entry], vector[entry])
    found = np.full((vector.max() + 1, _TWINS), -1, np.int32)
    found[vector[entry[rank < _TWINS]], rank[rank < _TWINS]] = entry[rank < _TWINS]
    return found
