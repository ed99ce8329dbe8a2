"""Training labels as arrays over a batch: each passage's codes, and the tokens that support them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from icd_model.metrics.tallies import EVIDENCE_SLACK
from icd_model.models.evidence.retrieval.candidates import Candidates
from icd_model.models.evidence.terminology.wordings import Source, Wording
from icd_model.numerics.arrays import (
    Flags,
    Indexes,
    Integers,
    Offsets,
    Pointers,
    pointers,
)
from icd_model.numerics.compiled import compiled
from icd_model.records.documents import Label, Span
from icd_model.records.passages import Passage
from icd_model.text.lexicon import StemmedTokens


class Gold(NamedTuple):
    passage: Indexes
    """This and `code` have an item a label, by passage."""
    code: Indexes
    mentions: Pointers
    """Where each label's mentions start in `bounds`."""
    bounds: Offsets
    """The outer offsets of each mention."""
    pieces: Offsets
    """A row for each piece of a mention: its label, start and end."""


def gold_of(passages: Sequence[Passage], numbers: Mapping[str, int]) -> tuple[Gold, list[Wording], Indexes]:
    """Also gives the terms that the labels hold, and the label that each came from."""
    labels: list[tuple[int, int]] = []
    mentions, pieces, terms, origin = [], [], [], []
    for number, passage in enumerate(passages):
        for label in passage.labels:
            own, code = len(labels), numbers[label.code]
            labels.append((number, code))
            texts = [" ".join(passage.text[p.start : p.end] for p in mention) for mention in label.mentions]
            for text in dict.fromkeys([*texts, *filter(None, [label.standard_text])]):
                terms.append(Wording(code, Source.TERM, " ".join(text.split()), text))
                origin.append(own)
            for mention in filter(None, label.mentions or _located(label, passage.text)):
                mentions.append((own, min(p.start for p in mention), max(p.end for p in mention)))
                pieces += [(own, piece.start, piece.end) for piece in mention]
    table, found = np.array(labels, np.int64).reshape(-1, 2), np.array(mentions, np.int64).reshape(-1, 3)
    gold = Gold(
        passage=table[:, 0].copy(),
        code=table[:, 1].copy(),
        mentions=pointers(found[:, 0], len(table)),
        bounds=found[:, 1:].copy(),
        pieces=np.array(pieces, np.int64).reshape(-1, 3),
    )
    return gold, terms, np.array(origin, np.int64)


def _located(label: Label, text: str) -> tuple[tuple[Span, ...], ...]:
    wording = (label.standard_text or "").strip().lower()
    start = text.lower().find(wording) if wording else -1
    return ((Span(start, start + len(wording)),),) if start >= 0 else ()


@compiled
def supporting_tokens(gold: Gold, tokens: StemmedTokens) -> Flags:
    """Whether each token lies in a mention."""
    inside = np.zeros(len(tokens.start), np.bool_)
    for label, start, end in gold.pieces:
        first, last = tokens.starts[gold.passage[label]], tokens.starts[gold.passage[label] + 1]
        low = np.searchsorted(tokens.end[first:last], start + 1)
        inside[first + low : first + np.searchsorted(tokens.start[first:last], end)] = True
    return inside


def labels_of(gold: Gold, passage: Indexes, code: Indexes) -> Indexes:
    """The label that each code is in its passage, or -1."""
    pairs = np.append(gold.passage << 32 | gold.code, np.iinfo(np.int64).max)
    order, wanted = np.argsort(pairs), passage << 32 | code
    label = order[np.searchsorted(pairs[order], wanted)]
    return np.where(pairs[label] == wanted, label, -1)


@compiled
def placement(gold: Gold, label: Indexes, found: Candidates, tokens: StemmedTokens) -> Integers:
    """2 where a match is a mention of its label, 1 if it touches one, 0 if not, -1 if none is known."""
    out = np.full(len(label), -1, np.int8)
    for row in np.flatnonzero(label >= 0):
        start, end = tokens.start[found.first[row]], tokens.end[found.last[row]]
        for low, high in gold.bounds[gold.mentions[label[row]] : gold.mentions[label[row] + 1]]:
            whole = 0 <= low - start <= EVIDENCE_SLACK and 0 <= end - high <= EVIDENCE_SLACK
            out[row] = max(out[row], 2 if whole else int(start < high and low < end))
    return out
