"""Finds each query's nearest vectors, in the few clusters that are nearest to it (an inverted file).

Vectors are rounded to bytes. Their products are then whole numbers that add up exactly, so that a
query's result owes nothing to the others'.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from icd_model.numerics.arrays import Floats, Indexes, Pointers, pointers

type Bytes = NDArray[np.int8]

_A_CLUSTER, _PROBED, _ROUNDS, _SAMPLED = 400, 20, 5, 40
_AT_ONCE = 8192


class Clusters(NamedTuple):
    vectors: Bytes
    starts: Pointers
    """By cluster, into `vectors`."""
    centres: Bytes


def unit_of(width: int) -> float:
    """What a vector of length 1 is multiplied by. An item is seldom over four times their mean size."""
    return float(127 * max(np.sqrt(width) / 4, 1))


def rounded(vectors: Tensor) -> Bytes:
    return (vectors * unit_of(vectors.shape[1])).round().clamp(-127, 127).to(torch.int8).cpu().numpy()


def cluster(vectors: Bytes, device: str) -> tuple[Clusters, Indexes]:
    """By spherical k-means. Also gives the place among `vectors` that each of the clusters' came from."""
    count, rng = len(vectors) // _A_CLUSTER + 1, np.random.default_rng(0)
    sample = vectors[rng.permutation(len(vectors))[: _SAMPLED * count]]
    centres, points = sample[:count], torch.from_numpy(sample).float()
    for _ in range(_ROUNDS):
        nearest = torch.from_numpy(_nearest(sample, centres, 1, device)[:, 0])
        centres = rounded(normalize(torch.zeros(centres.shape).index_add_(0, nearest, points)))
    own = _nearest(vectors, centres, 1, device)[:, 0]
    order = np.argsort(own, kind="stable")
    return Clusters(vectors[order], pointers(own, count), centres), order


class Searcher:
    def __init__(self, clusters: Clusters, device: str) -> None:
        self._clusters, self._device = clusters, device

    def nearest(self, queries: Bytes, count: int) -> tuple[Indexes, Floats]:
        """(queries, count): the vectors' places and their cosines, best first. A missing one's is -1."""
        parts = [self._search(queries[at : at + _AT_ONCE], count) for at in range(0, len(queries), _AT_ONCE)]
        places = np.concatenate([np.zeros((0, count), np.int64), *parts])
        products = np.einsum("qw,qcw->qc", queries, self._clusters.vectors[places], dtype=np.int32)
        cosines = np.where(places < 0, -1, products / unit_of(queries.shape[1]) ** 2).astype(np.float32)
        order = np.lexsort((places, -cosines))
        return np.take_along_axis(places, order, 1), np.take_along_axis(cosines, order, 1)

    @cached_property
    def _vectors(self) -> Tensor:
        return torch.from_numpy(self._clusters.vectors).to(self._device)

    def _search(self, queries: Bytes, count: int) -> Indexes:
        _, starts, centres = self._clusters
        probed = _nearest(queries, centres, min(_PROBED, len(centres)), self._device)
        order, turns = np.argsort(probed, axis=None, kind="stable"), pointers(probed.ravel(), len(centres))
        slots, asked = torch.from_numpy(order).to(self._device), self._real(torch.from_numpy(queries))
        best = torch.full((probed.size, count), -torch.inf, dtype=asked.dtype, device=self._device)
        places = torch.full(best.shape, -1, device=self._device)
        for own in np.flatnonzero(np.diff(turns) * np.diff(starts)).tolist():
            slot, members = slots[turns[own] : turns[own + 1]], self._vectors[starts[own] : starts[own + 1]]
            found = (asked[slot // probed.shape[1]] @ self._real(members).T).topk(min(count, len(members)))
            best[slot, : len(members)], places[slot, : len(members)] = (
                found.values,
                found.indices + starts[own],
            )
        kept = best.view(len(queries), -1).topk(count).indices
        return places.view(len(queries), -1).gather(1, kept).cpu().numpy()

    def _real(self, vectors: Tensor) -> Tensor:
        """On CUDA in half precision, scaled so that their products fit it."""
        return vectors.float() if self._device == "cpu" else vectors.to(self._device).half() / 128


def _nearest(vectors: Bytes, centres: Bytes, count: int, device: str) -> Indexes:
    across = torch.from_numpy(centres).to(device).float().T
    parts = torch.split(torch.from_numpy(vectors), _AT_ONCE)
    return torch.cat([(x.to(device).float() @ across).topk(count).indices for x in parts]).cpu().numpy()
