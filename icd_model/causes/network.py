"""A small transformer that points at a listed code, or names one that is on no line (Vinyals et al. 2015)."""

from typing import Annotated

import msgspec
import torch
from torch import Tensor, nn
from torch.nn import functional

from icd_model.causes.encoding import Batch

_HEADS = 4


class Shape(msgspec.Struct, frozen=True):
    width: Annotated[int, msgspec.Meta(multiple_of=_HEADS)] = 96
    layers: int = 3


class _Layer(nn.Module):
    """torch's own takes twice as long on sequences of five tokens."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 2 * width),
            nn.ReLU(inplace=True),
            nn.Linear(2 * width, width),
        )

    def forward(self, states: Tensor) -> Tensor:
        query, key, value = self.attend(states).unflatten(2, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        # A softmax along so short a last axis would take five times as long.
        weights = (
            (query @ key.transpose(2, 3) * key.shape[-1] ** -0.5).movedim(3, 0).softmax(dim=0).movedim(0, 3)
        )
        states = states + self.merge((weights @ value).transpose(1, 2).flatten(2))
        fed: Tensor = states + self.feed(states)
        return fed


class Network(nn.Module):
    categories: Tensor
    temperature: Tensor

    def __init__(self, features: int, categories: Tensor, shape: Shape) -> None:
        super().__init__()
        self.embedding = nn.EmbeddingBag(features, shape.width, mode="sum", padding_idx=0)
        nn.init.normal_(self.embedding.weight[1:], std=0.1)
        self.layers = nn.Sequential(*(_Layer(shape.width) for _ in range(shape.layers)))
        self.norm = nn.LayerNorm(shape.width)
        self.point = nn.Linear(shape.width, 2)
        # One column more, which is never right, since a history may have no unlisted cause.
        self.unlisted = nn.Linear(shape.width, len(categories) + 1)
        nn.init.constant_(self.unlisted.bias, -6)
        self.register_buffer("categories", categories, persistent=False)
        self.register_buffer("temperature", torch.tensor(1.0))
        self._category_count = int(categories.max()) + 1 if len(categories) else 0

    def forward(self, batch: Batch) -> Tensor:
        """The logits of WHO's choice, of each condition, and then of each unlisted cause."""
        tokens = self.embedding(batch.features.flatten(0, 1)).unflatten(0, batch.categories.shape)
        states = self.norm(self.layers(tokens))
        pointers, variants = self.point(states).unbind(dim=2)
        # An unlisted cause is often a listed one with another fourth character.
        favour = variants.new_zeros(len(states), self._category_count + 1)
        favour = favour.scatter_add(1, batch.categories, functional.softplus(variants))
        unlisted = self.unlisted(states[:, 0])[:, :-1] + favour.index_select(1, self.categories)
        return torch.cat([pointers[:, 1:], unlisted], dim=1) / self.temperature
