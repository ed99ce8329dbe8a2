"""Scores candidates in two steps: each match alone, then each code among its rivals."""

from typing import NamedTuple

import numpy as np

from icd_model.compiled import Array
from icd_model.models.evidence.catalogue import Catalogue
from icd_model.models.evidence.network import Correction
from icd_model.models.evidence.prior import code_prior, match_prior
from icd_model.models.evidence.rivals import Candidates, keep, leaders, rivalry

HOPELESS = -6.0
"""The log odds under which a match goes no further."""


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


def judge_matches(added: Array, found: Candidates, catalogue: Catalogue) -> Judged:
    logit, placement = match_prior(found.features) + added[:, 0], added[:, 1]
    rows = np.flatnonzero(logit > HOPELESS)
    found, logit = keep(found, rows), logit[rows]
    rivals = rivalry(found, logit, catalogue)
    leader, group = leaders(found, logit, len(catalogue.category))
    features = np.hstack((found.features[leader], rivals[leader], logit[leader, None]))
    prior = code_prior(logit[leader], rivals[leader], features)
    return Judged(found, logit, placement[rows], group, leader, features, prior)


def judge(ranker: Ranker, found: Candidates, catalogue: Catalogue) -> tuple[Judged, Array]:
    """Also gives each code's probability."""
    if ranker.matches is None or ranker.codes is None:
        judged = judge_matches(np.zeros((len(found.code), 2), np.float32), found, catalogue)
        return judged, probability(judged.prior)
    judged = judge_matches(ranker.matches.apply_to(found.features)[0], found, catalogue)
    return judged, probability(
        judged.logit[judged.leader] + ranker.codes.apply_to(judged.features).mean(axis=0)[:, 0]
    )


def probability(logit: Array) -> Array:
    return np.round(1 / (1 + np.exp(-np.clip(logit.astype(np.float64), -30, 30))), 4)
