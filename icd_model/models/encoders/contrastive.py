"""Teaches an encoder to tell a code's wordings from those of the codes beside it (InfoNCE)."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from icd_model.models.encoders.protocol import Encoder
from icd_model.numerics.arrays import Indexes

PAIRS = 512
"""In a step."""
_NEIGHBOURS, _WITHIN = 2, 60
_SHARPNESS = 12
_WARM_UP = 30


class Worded(NamedTuple):
    """Wordings, sorted by code."""

    text: Sequence[str]
    code: Indexes


def teach(
    encoder: Encoder, asked: Sequence[Worded], answers: Worded, steps: int, seed: int,
    after_step: Callable[[int], None] = lambda step: None,
) -> None:  # fmt: skip
    """Each of `asked` fills an equal part of every step. Each of their codes must be among the `answers`."""
    rng, asked = np.random.default_rng(seed), [own for own in asked if len(own.code)]
    for step in range(steps if asked else 0):
        texts, codes = [], []
        for own in asked:
            # Wordings from one part of the table are each other's hardest negatives.
            around = rng.integers(len(own.code), size=(PAIRS // len(asked) // _NEIGHBOURS, 1))
            chosen = np.unique(
                (around + rng.integers(_WITHIN, size=(len(around), _NEIGHBOURS))) % len(own.code)
            )
            texts += [own.text[at] for at in chosen.tolist()]
            codes.append(own.code[chosen])
        code = np.concatenate(codes)
        first, last = np.searchsorted(answers.code, code), np.searchsorted(answers.code, code, "right")
        # A code's first wording is its description, which every code has.
        answer = np.where(rng.random(len(code)) < 0.4, first, rng.integers(first, last))
        pace = min((step + 1) / _WARM_UP, 1 - step / steps)
        encoder.learn(texts + [answers.text[at] for at in answer.tolist()], partial(_loss, code), pace)
        after_step(step + 1)


def _loss(code: Indexes, vectors: Tensor) -> Tensor:
    asked, answers = vectors.chunk(2)
    own = torch.from_numpy(code).to(vectors.device)
    is_twin = (own[:, None] == own).fill_diagonal_(False)
    logits = (_SHARPNESS * asked @ answers.T).masked_fill(is_twin, -100)
    return cross_entropy(logits, torch.arange(len(own), device=vectors.device), reduction="sum")
