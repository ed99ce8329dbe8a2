"""Looks a passage's phrases up by their vectors, to find the codes that share no word with it."""

from functools import partial
from typing import NamedTuple

import numpy as np

from icd_model.models.encoders.protocol import Encoder
from icd_model.models.encoders.search import Bytes, Clusters, Searcher, rounded, unit_of
from icd_model.models.evidence.retrieval.candidates import Matches, Query, Retrieval
from icd_model.models.evidence.retrieval.phrases import LONGEST_PHRASE, Phrases, phrases_of
from icd_model.models.evidence.retrieval.senses import Senses
from icd_model.models.evidence.terminology.catalogue import Catalogue
from icd_model.models.evidence.terminology.counts import Counts
from icd_model.models.evidence.terminology.index import Index
from icd_model.numerics.arrays import Floats, Indexes, Matrix, Pointers, owners_of, pointers, runs
from icd_model.numerics.compiled import compiled

_NEAREST = 24
_SHARPNESS = 20
_LEAST_LIKENESS, _LEAST_SHARE = 0.55, 0.03
_AROUND = ("sentence", "passage", "entry_telling", "word_telling")
_HERE = ("entry", "entry_margin", "entry_words", "code_here", "code_share_here", "category_share_here")
_ANYWHERE = ("code", "code_share", "code_mass", "category_share")


class EntryVectors(NamedTuple):
    clusters: Clusters
    """A vector for each distinct wording."""
    entries: Indexes
    """(vectors, a few): the entries with that wording, then -1."""
    vector: Indexes
    """For each entry, its vector or -1."""
    telling: Bytes
    """The direction in which the words lie that are often evidence."""


class _Hits(NamedTuple):
    """The codes nearest to each text, best first."""

    starts: Pointers
    entry: Indexes
    code: Indexes
    likeness: Floats
    share: Floats
    """Of the text's belief."""


class DenseSearch:
    columns = tuple(f"encoder.{name}" for name in (*_AROUND, *_HERE, *_ANYWHERE, "proposed"))

    def __init__(
        self, encoder: Encoder, vectors: EntryVectors, index: Index, catalogue: Catalogue, counts: Counts,
        device: str,
    ) -> None:  # fmt: skip
        self.encoder, self.vectors, self._searcher = encoder, vectors, Searcher(vectors.clusters, device)
        self._index, self._category, self._counts = index, catalogue.category, counts

    def search(self, query: Query, found: Matches) -> Retrieval:
        phrases = phrases_of(query, self._counts)
        asked = rounded(self.encoder.encode(phrases.texts))
        hits = self._hits(*self._searcher.nearest(asked, _NEAREST))
        hit, starts = runs(hits.starts, phrases.text)
        phrase = owners_of(starts)
        passage = owners_of(query.batch.tokens.starts)[phrases.first[phrase]]
        pair, likeness, share = passage << 32 | hits.code[hit], hits.likeness[hit], hits.share[hit]
        merit = likeness + 0.02 * phrases.size[phrase] + 0.1 * share
        # Every mention in the best words is proposed, since their contexts may differ.
        chosen = np.flatnonzero(
            (merit == _by_key(np.maximum, pair, merit, pair))
            & (likeness > _LEAST_LIKENESS)
            & (share > _LEAST_SHARE)
        )
        entry, anchor, size = (
            hits.entry[hit[chosen]],
            phrases.first[phrase[chosen]],
            phrases.size[phrase[chosen]],
        )
        items, starts = runs(self._index.starts, entry)
        own = owners_of(starts)
        sense = _suppliers(query.senses, self._index.stem[items], anchor[own], size[own])
        of_category = passage << 32 | self._category[hits.code[hit]]

        def describe(matches: Matches) -> Matrix:
            code, vectors = self._index.code[matches.entry], self.vectors
            here = _fits_here(
                matches, code, vectors.vector[matches.entry], vectors.clusters.vectors, asked,
                pointers(phrases.first, len(query.batch.tokens.stem)), phrases.size, phrases.text, hits,
                self._category, unit_of(asked.shape[1]) ** 2,
            )  # fmt: skip
            of_code = partial(_by_key, keys=pair, wanted=matches.passage << 32 | code)
            anywhere = (
                of_code(np.maximum, values=likeness),
                of_code(np.maximum, values=np.sqrt(share) * likeness),
                np.log1p(of_code(np.add, values=share * likeness**4)),
                _by_key(
                    np.maximum, of_category, share * likeness, matches.passage << 32 | self._category[code]
                ),
            )
            around = self._around(query, phrases, asked, matches)
            return np.column_stack((*around, here, *anywhere, matches.reach > 0)).astype(np.float32)

        return Retrieval(Matches(passage[chosen], entry, anchor, size, starts[:-1], sense), describe)

    def _around(self, query: Query, phrases: Phrases, asked: Bytes, matches: Matches) -> list[Floats]:
        """The columns _AROUND. All sums are of whole numbers, and so exact."""
        vectors, tokens, unit = self.vectors, query.batch.tokens, unit_of(asked.shape[1])
        vector, is_word = vectors.vector[matches.entry], phrases.size == 1
        own = vectors.clusters.vectors[vector] * (vector >= 0)[:, None]
        words, found = np.zeros((len(tokens.stem), asked.shape[1]), np.int8), []
        words[phrases.first[is_word]] = asked[phrases.text[is_word]]
        for owner in (tokens.sentence, owners_of(tokens.starts)):
            _, first, group = np.unique(owner, return_index=True, return_inverse=True)
            sums, near = np.add.reduceat(words, first, dtype=np.int32), group[matches.anchor]
            lengths = np.sqrt(np.einsum("gw,gw->g", sums, sums, dtype=np.int64) + 1)
            found.append(np.einsum("rw,rw->r", own, sums[near], dtype=np.int64) / lengths[near] / unit)
        telling = vectors.telling.astype(np.int32)
        return [*found, own @ telling / unit**2, words[matches.anchor] @ telling / unit**2]

    def _hits(self, places: Indexes, likeness: Floats) -> _Hits:
        """Each code once for a text, by its nearest wording."""
        entries = self.vectors.entries[places]
        text, rank, twin = np.nonzero((entries >= 0) & (likeness > 0)[..., None])
        entry = entries[text, rank, twin]
        first = np.sort(np.unique(text << 32 | self._index.code[entry], return_index=True)[1])
        text, entry, near = text[first], entry[first].astype(np.int64), likeness[text[first], rank[first]]
        odds = np.exp(_SHARPNESS * near.astype(np.float64))
        share = odds / np.bincount(text, odds)[text]
        return _Hits(pointers(text, len(places)), entry, self._index.code[entry], near, share)


def _by_key(reduce: np.ufunc, keys: Indexes, values: Floats, wanted: Indexes) -> Floats:
    """For each wanted key, its values reduced, or 0."""
    distinct, place = np.unique(np.append(keys, np.iinfo(np.int64).max), return_inverse=True)
    reduced = np.zeros(len(distinct))
    reduce.at(reduced, place[:-1], values)
    at = np.searchsorted(distinct, wanted)
    return np.where(distinct[at] == wanted, reduced[at], 0)


@compiled
def _suppliers(senses: Senses, stem: Indexes, first: Indexes, size: Indexes) -> Indexes:
    """For each stem, its strongest sense in a phrase, or -1."""
    found = np.full(len(stem), -1, np.int32)
    for at in range(len(stem)):
        for sense in range(senses.starts[first[at]], senses.starts[first[at] + size[at]]):
            if senses.stem[sense] == stem[at] and (
                found[at] < 0 or senses.strength[sense] > senses.strength[found[at]]
            ):
                found[at] = sense
    return found


@compiled
def _fits_here(
    matches: Matches, code: Indexes, vector: Indexes, vectors: Bytes, asked: Bytes, at_token: Pointers,
    size: Indexes, text: Indexes, hits: _Hits, category: Indexes, unit: float,
) -> Matrix:  # fmt: skip
    """The columns _HERE, from a match's own phrase, or else from those that hold its anchor."""
    out = np.zeros((len(code), len(_HERE)), np.float32)
    for row, anchor in enumerate(matches.anchor):
        reach = matches.reach[row]
        for token in range(anchor if reach else max(anchor - LONGEST_PHRASE + 1, 0), anchor + 1):
            for phrase in range(at_token[token], at_token[token + 1]):
                own = text[phrase]
                if (
                    token + size[phrase] <= anchor
                    or 0 < reach != size[phrase]
                    or hits.starts[own] == hits.starts[own + 1]
                ):
                    continue
                product, of_category = np.int32(0), 0.0
                for item in range(asked.shape[1] if vector[row] >= 0 else 0):
                    product += np.int32(asked[own, item]) * np.int32(vectors[vector[row], item])
                if product / unit > out[row, 0]:
                    out[row, 0], out[row, 2] = product / unit, size[phrase]
                    out[row, 1] = max(product / unit - hits.likeness[hits.starts[own]], -0.4) + 0.4
                for hit in range(hits.starts[own], hits.starts[own + 1]):
                    of_category += (
                        hits.share[hit]
                        * hits.likeness[hit]
                        * (category[hits.code[hit]] == category[code[row]])
                    )
                    if hits.code[hit] == code[row]:
                        out[row, 3] = max(out[row, 3], hits.likeness[hit])
                        out[row, 4] = max(out[row, 4], np.sqrt(hits.share[hit]) * hits.likeness[hit])
                out[row, 5] = max(out[row, 5], of_category)
    return out
