"""The paper's network. B texts, n positions, C codes, d dimensions."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from icd_model.models.attention.batches import Batch
from icd_model.models.attention.settings import AttentionSettings
from icd_model.models.batching import BATCH_WORDS


class NgramEncoder(nn.Module):
    """Word vectors (B, n + s - 1, d) to D2 = tanh(Conv1d(X) W2 + b2), (B, n, d)."""

    def __init__(self, dimension: int, window: int) -> None:
        super().__init__()
        self.window = window
        # A convolution, written as one product with the window's vectors side by side: faster on a CPU.
        self.convolution = nn.Linear(window * dimension, dimension)
        self.projection = nn.Linear(dimension, dimension)

    def forward(self, vectors: Tensor) -> Tensor:
        count = vectors.shape[1] - self.window + 1
        ngrams = torch.cat([vectors[:, at : at + count] for at in range(self.window)], dim=2)
        return torch.tanh(self.projection(self.convolution(ngrams)))


class CodeEncoder(nn.Module):
    """Mean description vectors L1 (C, d) to L2 = tanh(dropout(L1) W1 + b1), (C, d)."""

    def __init__(self, dimension: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.projection = nn.Linear(dimension, dimension)

    def forward(self, descriptions: Tensor) -> Tensor:
        return torch.tanh(self.projection(self.dropout(descriptions)))


class Network(nn.Module):
    """A batch and some of the codes to the logits of y, (B, C)."""

    descriptions: Tensor

    def __init__(self, vectors: Tensor, descriptions: Tensor, settings: AttentionSettings) -> None:
        super().__init__()
        dimension = vectors.shape[1]
        self.words = nn.Parameter(vectors)
        self.register_buffer("descriptions", descriptions)
        self.ngrams = NgramEncoder(dimension, settings.window)
        self.codes = CodeEncoder(dimension, settings.dropout)
        if settings.start == "identity":
            identity = torch.eye(dimension)
            self.ngrams.convolution.weight.data = identity.repeat(1, settings.window) / settings.window
            self.ngrams.projection.weight.data = identity.clone()
            self.codes.projection.weight.data = identity.clone()

    def forward(self, batch: Batch, codes: Tensor) -> Tensor:
        descriptions = self.queries(codes)
        starts = self.block_starts(batch)
        state: tuple[Tensor, ...] = ()
        for start in starts:
            if len(starts) > 1 and torch.is_grad_enabled():
                state = checkpoint(self._attend, batch, start, descriptions, *state, use_reentrant=False)
            else:
                state = self._attend(batch, start, descriptions, *state)
        logits: Tensor = (torch.relu(state[0]) * self.codes(descriptions)).sum(dim=2)
        return logits

    def queries(self, codes: Tensor) -> Tensor:
        """L1, (C, d), in the precision of the layers."""
        return self.descriptions[codes].to(self.codes.projection.weight.dtype)

    def embed(self, ids: Tensor, unknown: Tensor) -> Tensor:
        """X, (..., d), in the precision of the layers."""
        known = nn.functional.embedding(ids.clamp(min=0), self.words, sparse=True)
        vectors = torch.where(ids[..., None] >= 0, known, unknown[(-1 - ids).clamp(min=0)])
        return vectors.to(self.codes.projection.weight.dtype)

    def block_starts(self, batch: Batch) -> range:
        """A text longer than a batch is computed block by block, which bounds its memory."""
        return range(0, batch.ids.shape[1] - self.ngrams.window + 1, BATCH_WORDS)

    def affinities(self, batch: Batch, codes: Tensor) -> Iterator[Tensor]:
        """Block by block, the attention before its softmax, (B, C, n)."""
        for start in self.block_starts(batch):
            yield self.queries(codes) @ self._encode(batch, start).mT

    def _encode(self, batch: Batch, start: int) -> Tensor:
        ids = batch.ids[:, start : start + BATCH_WORDS + self.ngrams.window - 1]
        encoded: Tensor = self.ngrams(self.embed(ids, batch.unknown))
        return encoded

    def _attend(self, batch: Batch, start: int, descriptions: Tensor, *earlier: Tensor) -> tuple[Tensor, ...]:
        """Aᵀ D2 (B, C, d) and the log of its softmax's sum (B, C, 1), for the text up to this block's end."""
        encoded = self._encode(batch, start)
        places = torch.arange(start, start + encoded.shape[1], device=encoded.device)
        padding = torch.where(places < batch.positions[:, None], 0.0, -1e4).to(encoded.dtype)
        affinity = torch.baddbmm(padding[:, None], descriptions.expand(len(encoded), -1, -1), encoded.mT)
        pooled = affinity.softmax(dim=2) @ encoded
        if len(self.block_starts(batch)) == 1:
            return (pooled,)
        total = affinity.logsumexp(dim=2, keepdim=True)
        if not earlier:
            return pooled, total
        share = torch.sigmoid(total - earlier[1])
        return share * pooled + (1 - share) * earlier[0], torch.logaddexp(total, earlier[1])
