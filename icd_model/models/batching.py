"""Batches of texts of similar length, so that little is computed for padding."""

from collections.abc import Iterator, Sequence

import torch

BATCH_WORDS = 4096
"""The most words in a batch, padding included. A longer text goes alone."""


def by_length(lengths: Sequence[float], size: int) -> Iterator[list[int]]:
    """Groups of at most `size` indexes, shortest first."""
    group: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if group and (len(group) == size or (len(group) + 1) * lengths[index] > BATCH_WORDS):
            yield group
            group = []
        group.append(index)
    if group:
        yield group


def shuffled_by_length(lengths: Sequence[int], size: int) -> list[list[int]]:
    """An epoch's groups. Lengths are blurred a little, so that a text has other neighbours each time."""
    blurred = torch.tensor(lengths) * (1 + 0.1 * torch.rand(len(lengths)))
    groups = list(by_length(blurred.tolist(), size))
    return [groups[at] for at in torch.randperm(len(groups)).tolist()]
