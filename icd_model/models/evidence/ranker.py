"""Scores candidates in two steps: each match alone, then each code among its rivals."""

from typing import NamedTuple

import numpy as np

from icd_model.compiled import Array
from icd_model.models.evidence.catalogue import Catalogue
from icd_model.models.evidence.network import Correction, correct
from icd_model.models.evidence.prior import code_prior, match_prior
from icd_model.models.evidence.rivals import Candidates, keep, leaders, rivalry

HOPELESS = -5.3
"""The log odds under which a match goes no further."""


class Ranker(NamedTuple):
    matches: Correction
    """Two outputs: whether the code is right, and whether these are the words that a coder would mark."""
    codes: Correction


class Judged(NamedTuple):
    """The matches worth keeping, and a row for each code that they give a passage."""

    found: Candidates
    logit: Array
    placement: Array
    group: Array
    """For each match, its code's row below."""
    leader: Array
    features: Array


def judge_matches(added: Array, found: Candidates, catalogue: Catalogue) -> Judged:
    logit, placement = match_prior(found.features) + added[:, 0], added[:, 1]
    rows = np.flatnonzero(logit > HOPELESS)
    found, logit = keep(found, rows), logit[rows]
    rivals = rivalry(found, logit, catalogue)
    leader, group = leaders(found, logit, len(catalogue.category))
    features = np.hstack((found.features[leader], rivals[leader], logit[leader, None]))
    return Judged(found, logit, placement[rows], group, leader, features)


def judge(
    ranker: Ranker | None, found: Candidates, catalogue: Catalogue, device: str
) -> tuple[Judged, Array]:
    """Also gives each code's probability. With no ranker, the prior stands alone."""
    if ranker is None:
        judged = judge_matches(np.zeros((len(found.code), 2), np.float32), found, catalogue)
        rivals = judged.features[:, found.features.shape[1] :]
        return judged, probability(code_prior(judged.logit[judged.leader], rivals, judged.features))
    judged = judge_matches(correct(ranker.matches, found.features, device), found, catalogue)
    return judged, probability(
        judged.logit[judged.leader] + correct(ranker.codes, judged.features, device)[:, 0]
    )


def probability(logit: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-np.clip(logit.astype(np.float64), -30, 30)))).round(4)
