"""Texts as padded tensors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from icd_model.models.attention.vectors import Text, spelling_vectors


@dataclass(frozen=True)
class Batch:
    ids: Tensor
    """(texts, words): a row of the vocabulary, or -1 minus a row of `unknown`."""
    unknown: Tensor
    """(rows, d): the zero vector that pads, then the vectors of words outside the vocabulary."""
    positions: Tensor
    """(texts,): how many n-grams each text has. One shorter than the window has one, padded."""


@dataclass(frozen=True)
class Batcher:
    rows: Mapping[str, int]
    dimension: int
    window: int
    device: str

    def batch(self, texts: Sequence[Text]) -> Batch:
        width = max(self.window, *map(len, texts))
        unknown = list(dict.fromkeys(word for text in texts for word in text if word not in self.rows))
        others = {word: -2 - row for row, word in enumerate(unknown)}
        ids = [
            [others.get(word) or self.rows[word] for word in text] + [-1] * (width - len(text))
            for text in texts
        ]
        vectors = torch.cat([torch.zeros(1, self.dimension), spelling_vectors(unknown, self.dimension)])
        positions = torch.tensor([max(1, len(text) - self.window + 1) for text in texts])
        return Batch(
            torch.tensor(ids, device=self.device), vectors.to(self.device), positions.to(self.device)
        )
