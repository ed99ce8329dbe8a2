"""A word's vector from a convolution over its characters (Kim et al. 2016)."""

import torch
from torch import Tensor, nn

_SIZE = 32
_WIDTH = 5


class CharacterCnn(nn.Module):
    """Called as an `EmbeddingBag` is: all the words' characters end to end, and where each word starts."""

    def __init__(self, characters: int, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(characters, _SIZE))
        self.filters = nn.Linear(_WIDTH * _SIZE, 2 * size)
        self.merge = nn.Linear(2 * size, size)

    def forward(self, characters: Tensor, starts: Tensor) -> Tensor:
        places = torch.arange(len(characters), device=characters.device)
        word = torch.bucketize(places, starts, right=True) - 1
        window = places[:, None] + torch.arange(_WIDTH, device=places.device) - _WIDTH // 2
        near = window.clamp(0, len(places) - 1)
        # A window sees nothing of the words beside its own, so that no batch leaves a trace.
        inside = (near == window) & (word[near] == word[:, None])
        vectors = nn.functional.embedding(characters, self.weight, sparse=True)
        found = self.filters((vectors[near] * inside[..., None]).flatten(1)).relu()
        pooled = found.new_zeros(len(starts), found.shape[1])
        words: Tensor = self.merge(pooled.scatter_reduce(0, word[:, None].expand_as(found), found, "amax"))
        return words
