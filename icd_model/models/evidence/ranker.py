"""Scores candidates in two steps: each match alone, then each code among its rivals."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from icd_model.compiled import Array
from icd_model.models.evidence.catalogue import Catalogue
from icd_model.models.evidence.prior import code_prior, match_prior
from icd_model.models.evidence.rivals import Candidates, keep, leaders, rivalry

HOPELESS = -6.0
"""The log odds under which a match goes no further."""


class Correction(nn.Module):
    """Small networks side by side, each giving log odds to add to a prior's.

    features (rows, inputs) -> (members, rows, outputs)
    """

    shift: Tensor
    scale: Tensor

    def __init__(self, members: int, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.register_buffer("shift", torch.zeros(inputs))
        self.register_buffer("scale", torch.ones(inputs))
        self.first = nn.Parameter(torch.zeros(inputs, members, hidden))
        self.first_bias = nn.Parameter(torch.zeros(members * hidden))
        self.second = nn.Parameter(torch.zeros(members, hidden, outputs))
        self.second_bias = nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, features: Tensor) -> Tensor:
        weights = self.first.flatten(1) * self.scale[:, None]
        hidden = torch.addmm(self.first_bias - self.shift @ weights, features, weights).relu_()
        by_member = hidden.view(len(features), *self.first.shape[1:]).transpose(0, 1)
        return torch.baddbmm(self.second_bias, by_member, self.second)

    @torch.inference_mode()
    def apply_to(self, features: Array) -> Array:
        """Computed in double precision and then rounded, so that a row's result is the same in any batch."""
        result: Array = self(torch.from_numpy(features).to(self.first)).float().cpu().numpy()
        return result


class Ranker(NamedTuple):
    """Without labels to learn from there are no corrections, and the prior stands alone."""

    matches: Correction | None = None
    """Two outputs: whether the code is right, and whether these are the words that a coder would mark."""
    codes: Correction | None = None


class Judged(NamedTuple):
    """The matches worth keeping, and a row for each code that they give a passage."""

    found: Candidates
    logit: Array
    placement: Array
    group: Array
    """For each match, its code's row below."""
    leader: Array
    features: Array
    prior: Array


def judge_matches(correction: Correction | None, found: Candidates, catalogue: Catalogue) -> Judged:
    logit = match_prior(found.features)
    placement = np.zeros_like(logit)
    if correction is not None:
        added = correction.apply_to(found.features).mean(axis=0)
        logit, placement = logit + added[:, 0], added[:, 1]
    rows = np.flatnonzero(logit > HOPELESS)
    found, logit = keep(found, rows), logit[rows]
    rivals = rivalry(found, logit, catalogue)
    leader, group = leaders(found, logit, len(catalogue.category))
    features = np.hstack((found.features[leader], rivals[leader], logit[leader, None]))
    return Judged(
        found, logit, placement[rows], group, leader, features, code_prior(logit[leader], rivals[leader])
    )


def score_codes(correction: Correction | None, judged: Judged) -> Array:
    added = 0 if correction is None else correction.apply_to(judged.features)[:, :, 0].mean(axis=0)
    return probability(judged.prior + added)


def probability(logit: Array) -> Array:
    return np.round(1 / (1 + np.exp(-np.clip(logit.astype(np.float64), -30, 30))), 4)
