"""Pretrained word vectors: a file's, or learned from spelling and from the company that words keep."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor
from torch.nn.functional import normalize

from icd_model.models.attention.settings import AttentionSettings
from icd_model.models.attention.word2vec import read_word2vec
from icd_model.models.encoders.pretrained import PretrainedEncoder

type Text = Sequence[str]

_LENGTH = 12.0
"""A rare word's norm: enough for one matching word to stand out in the softmax over a long report."""
_COMPANY = 0.5
"""The weight of co-occurrence beside spelling."""
_COMPANY_RANK = 100
_REACH = 4
_COMMON = 3e-3
"""A word with this share of the text has half a rare word's norm."""
_UNLABELLED_COUNT = 3


def pretrained_vectors(
    labelled: Sequence[Text], unlabelled: Sequence[Text], settings: AttentionSettings, device: str = "cpu"
) -> tuple[list[str], Tensor]:
    """The vocabulary and its (words, d) vectors. `labelled` has the training texts and descriptions."""
    texts = [*labelled, *unlabelled]
    counts = Counter(word for text in texts for word in text)
    needed = {word for text in labelled for word in text}
    words = sorted(word for word, count in counts.items() if word in needed or count >= _UNLABELLED_COUNT)
    if settings.encoder != "none":
        vectors = PretrainedEncoder(settings.encoder, "mean", device).encode(words).cpu()
        # What all words share would make each look like every other.
        vectors = vectors - vectors.mean(dim=0)
    elif settings.vectors:
        given = read_word2vec(Path(settings.vectors), counts)
        lacking = [word for word in words if word not in given]
        known = normalize(torch.from_numpy(np.stack(list(given.values()))))
        vectors = torch.cat([known, spelling_vectors(lacking, known.shape[1])])
        words = [*given, *lacking]
    else:
        company = _company_vectors(words, texts, settings.dimension)
        vectors = spelling_vectors(words, settings.dimension) + _COMPANY * _LENGTH * company
    # Unweighted, the mean of a description would be mostly "of" and "unspecified".
    shares = torch.tensor([counts[word] for word in words]) / counts.total()
    return words, normalize(vectors) * (_LENGTH * _COMMON / (_COMMON + shares))[:, None]


def spelling_vectors(words: Sequence[str], dimension: int) -> Tensor:
    """Sums of hashed character 4- and 5-grams: any word has one, and words spelled alike lie close."""
    vectors = np.zeros((len(words), dimension), dtype=np.float32)
    size = -(-dimension // 8)
    for row, word in enumerate(words):
        marked = f"<{word[:40]}>"
        grams = [marked, *(marked[at : at + n] for n in (4, 5) for at in range(len(marked) - n + 1))]
        digests = b"".join(hashlib.shake_128(gram.encode()).digest(size) for gram in grams)
        bits = np.unpackbits(np.frombuffer(digests, dtype=np.uint8)).reshape(len(grams), -1)
        vectors[row] = bits[:, :dimension].mean(axis=0) - 0.5
    return _LENGTH * normalize(torch.from_numpy(vectors))


def _company_vectors(words: Sequence[str], texts: Sequence[Text], dimension: int) -> Tensor:
    """A truncated SVD of positive pointwise mutual information, each row of length one or zero."""
    counts = _cooccurrences(words, texts).tocoo()
    totals = counts.sum(axis=1)
    smoothed = totals**0.75
    information = np.log(counts.data * smoothed.sum() / (totals[counts.row] * smoothed[counts.col]))
    matrix = torch.sparse_coo_tensor(
        torch.from_numpy(np.stack(counts.coords)),
        torch.from_numpy(information.clip(min=0)).float(),
        counts.shape,
        check_invariants=False,
    )
    left, strengths, _ = torch.svd_lowrank(matrix, q=min(_COMPANY_RANK, len(words)))
    # The first component is little but frequency. The rest are spread over all dimensions, or tanh would
    # flatten the strong ones.
    reduced = (left * strengths.sqrt())[:, 1:]
    return normalize(reduced @ torch.randn(reduced.shape[1], dimension))


def _cooccurrences(words: Sequence[str], texts: Sequence[Text]) -> sparse.csr_array:
    rows = {word: row for row, word in enumerate(words)}
    gap = [""] * _REACH
    stream: NDArray[np.int32] = np.fromiter(
        (rows.get(word, -1) for text in texts for word in (*text, *gap)), dtype=np.int32
    )
    counts = sparse.csr_array((len(words), len(words)), dtype=np.float32)
    for distance in range(1, _REACH + 1):
        first, second = stream[:-distance], stream[distance:]
        both = (first >= 0) & (second >= 0)
        ones = np.ones(both.sum(), dtype=np.float32)
        counts += sparse.csr_array((ones, (first[both], second[both])), shape=counts.shape)
    return counts + counts.T
