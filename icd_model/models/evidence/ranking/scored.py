"""Scores each match alone, and gives each code of a passage the score of its best match."""

from math import log
from typing import NamedTuple

import numpy as np

from icd_model.models.evidence.features.columns import Feature
from icd_model.models.evidence.ranking.prior import match_prior
from icd_model.models.evidence.retrieval.candidates import Candidates, keep, leaders
from icd_model.numerics.arrays import Floats, Indexes, Matrix

RIGHT, PLACED = range(2)
"""The match network's outputs: whether the code is right, and whether these are the words to mark."""
_HOPELESS = -0.47
"""How far under the log of the floor a match's log odds must be for it to go no further."""


class Scored(NamedTuple):
    """The matches worth keeping, and a row for each code that they give a passage."""

    matches: Candidates
    """Less their features, which are too many to copy."""
    features: Matrix
    row: Indexes
    """Each match's, in `features`."""
    match_logit: Floats
    """This and the next two have an item a match."""
    placement: Floats
    group: Indexes
    """The row of the match's code."""
    leader: Indexes
    """This and `logit` have an item a row. The leader is the code's best match."""
    logit: Floats
    floor: float
    """The least score that is listed."""


def score_matches(found: Candidates, added: Matrix, codes: int, floor: float) -> Scored:
    """`added` has what the match network adds to the prior's log odds."""
    logit = match_prior(found.features) + added[:, RIGHT]
    is_kept = logit > log(floor) + _HOPELESS
    is_kept[~is_kept] = found.features[np.ix_(~is_kept, (Feature.IS_DICTIONARY, Feature.EXACT))].all(axis=1)
    rows = np.flatnonzero(is_kept)
    kept, logit = keep(found._replace(features=found.features[:, :0]), rows), logit[rows]
    leader, group = leaders(kept.passage, kept.code, logit, codes)
    return Scored(kept, found.features, rows, logit, added[rows, PLACED], group, leader, logit[leader], floor)


def probability(logit: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.clip(logit.astype(np.float64), -30, 30)))).round(4)
