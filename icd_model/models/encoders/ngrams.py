"""A text's vector is the sum of those of its words and their character n-grams (Bojanowski et al., 2017)."""

import copy
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from icd_model.models.encoders.protocol import Loss
from icd_model.numerics.arrays import Indexes, owners_of

_FILE = "encoder.safetensors"
_WIDTH = 192
_SIZES = (3, 5)
_LONGEST_WORD = 40
_SPREAD, _RATE = 0.1, 0.05


class _Bags(NamedTuple):
    """For each of some owners, a run of items."""

    items: Tensor
    starts: Tensor

    def sums(self, vectors: Tensor) -> Tensor:
        return embedding_bag(self.items, vectors, self.starts, mode="sum", include_last_offset=True)


class NgramEncoder:
    can_learn = True

    def __init__(self, grams: Tensor, vectors: Tensor) -> None:
        """`grams` has the hash of each row of `vectors`."""
        self._grams, self._vectors = grams, vectors
        self._rows = {gram: row for row, gram in enumerate(grams.tolist())}
        self._rows_of = lru_cache(maxsize=200_000)(self._find_rows)
        self._squares = torch.zeros(len(grams), device=vectors.device)

    @classmethod
    def untrained(cls, words: Iterable[str], seed: int, device: str) -> Self:
        grams = torch.tensor(sorted({gram for word in words for gram in _grams_of(word)}), dtype=torch.int64)
        vectors = torch.randn(len(grams), _WIDTH, generator=torch.Generator().manual_seed(seed))
        return cls(grams, (_SPREAD * vectors).to(device))

    def encode(self, texts: Sequence[str]) -> Tensor:
        grams, words = self._bags(texts)
        return normalize(words.sums(grams.sums(self._vectors)))

    def learn(self, texts: Sequence[str], loss: Loss, pace: float) -> None:
        """Adagrad with a rate a row, which touches only the rows that the texts use."""
        grams, words = self._bags(texts)
        own = grams.sums(self._vectors).requires_grad_()
        [slopes] = torch.autograd.grad(loss(normalize(words.sums(own))), own)
        word = torch.from_numpy(owners_of(grams.starts.cpu().numpy())).to(slopes.device)
        self._squares.index_add_(0, grams.items, slopes.square().mean(dim=1)[word])
        rates = -_RATE * pace * (self._squares[grams.items] + 1e-10).rsqrt()
        size = len(self._vectors), len(own)
        steps = torch.sparse_coo_tensor(torch.stack((grams.items, word)), rates, size, check_invariants=False)
        self._vectors.addmm_(steps, slopes)

    def copy(self) -> Self:
        other = copy.copy(self)
        other._vectors, other._squares = self._vectors.clone(), self._squares.clone()
        return other

    def save(self, folder: Path) -> None:
        save_file({"grams": self._grams, "vectors": self._vectors.cpu()}, folder / _FILE)

    @classmethod
    def load(cls, folder: Path, device: str) -> Self:
        saved = load_file(folder / _FILE)
        return cls(saved["grams"], saved["vectors"].to(device))

    def _bags(self, texts: Sequence[str]) -> tuple[_Bags, _Bags]:
        """The n-grams of each distinct word, and the words of each text."""
        numbers: dict[str, int] = {}
        worded = [[numbers.setdefault(word, len(numbers)) for word in text.split()] for text in texts]
        return self._packed(list(map(self._rows_of, numbers))), self._packed(worded)

    def _packed(self, bags: Sequence[Sequence[int]]) -> _Bags:
        starts = np.cumsum([0, *map(len, bags)])
        items: Indexes = np.fromiter(chain.from_iterable(bags), np.int64, starts[-1])
        return _Bags._make(torch.from_numpy(x).to(self._vectors.device) for x in (items, starts))

    def _find_rows(self, word: str) -> list[int]:
        return [self._rows[gram] for gram in _grams_of(word) if gram in self._rows]


def _grams_of(word: str) -> list[int]:
    marked = f"<{word[:_LONGEST_WORD]}>"
    grams = (marked[at : at + size] for size in _SIZES for at in range(len(marked) - size + 1))
    return [crc32(gram.encode()) for gram in (marked, *grams)]
