"""The selector that an office's history has trained."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import Self

import msgspec
import torch

from icd_model.causes.chain import Chain
from icd_model.causes.encoding import Encoder, Vocabulary, candidates_of
from icd_model.causes.network import Network, Shape
from icd_model.causes.selector import Chances
from icd_model.models.weights import read_network, write_network

_FILES = "causes."
_AT_ONCE = 256
_TILE = 16
"""Matrix products add up a last few rows in another order, which would make a score depend on its batch."""
_UNLISTED = 2
"""How many of the causes that are on no line compete with the listed ones."""


class _Names(msgspec.Struct, frozen=True):
    vocabulary: Vocabulary
    shape: Shape


def by_length(chains: Sequence[Chain]) -> Iterator[list[int]]:
    """The places of the chains of each length, so that nothing is padded."""
    groups: dict[int, list[int]] = defaultdict(list)
    for place, chain in enumerate(chains):
        groups[len(chain.conditions)].append(place)
    return iter(groups.values())


class LearnedSelector:
    """It is too small to gain from a GPU once it is trained, and so always runs on the CPU."""

    def __init__(self, vocabulary: Vocabulary, shape: Shape) -> None:
        self.vocabulary, self._shape = vocabulary, shape
        self.encoder = Encoder(vocabulary)
        self.network = Network(len(vocabulary.features), self.encoder.unlisted_categories, shape)

    @torch.inference_mode()
    def chances(self, chains: Sequence[Chain]) -> list[Chances]:
        found: list[Chances] = [{}] * len(chains)
        unlisted = self.vocabulary.unlisted
        for places in (part for group in by_length(chains) for part in batched(group, _AT_ONCE)):
            own = [chains[place] for place in places]
            padded = own + own[:1] * (-len(own) % _TILE)
            probabilities = self.network(self.encoder.batch(padded))[: len(own)].softmax(dim=1)
            listed, others = probabilities.tensor_split([len(own[0].conditions) + 1], dim=1)
            best = others.topk(min(_UNLISTED, len(unlisted)), dim=1)
            rows = zip(places, listed.tolist(), best.indices.tolist(), best.values.tolist(), strict=True)
            for place, pointed, columns, named in rows:
                codes = [*candidates_of(chains[place]), *[unlisted[column] for column in columns]]
                sums = dict.fromkeys(codes, 0.0)
                for code, probability in zip(codes, pointed + named, strict=True):
                    sums[code] += probability
                found[place] = dict(sorted(sums.items(), key=lambda item: -item[1]))
        return found

    def save(self, folder: Path) -> None:
        write_network(folder, self.network, _Names(self.vocabulary, self._shape), _FILES)

    @classmethod
    def load(cls, folder: Path) -> Self:
        weights, names = read_network(folder, _Names, _FILES)
        selector = cls(names.vocabulary, names.shape)
        selector.network.load_state_dict(weights)
        return selector
