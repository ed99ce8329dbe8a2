"""Log odds from common sense alone. Training corrects them; with no labels they are the whole ranker."""

import numpy as np

from icd_model.arrays import (
    Floats,
    Matrix,
)
from icd_model.models.evidence.features.columns import Competition, Feature

_BASE = -8.5
_MATCH = {
    Feature.NEAR_COVERAGE: 5.0,
    Feature.MATCHED_WEIGHT: 1.5,
    Feature.MISSING_WEIGHT: -1.0,
    Feature.OPTIONAL_MATCHED: 0.5,
    Feature.GAP: -0.4,
    Feature.CROSSES_SENTENCE: -0.7,
    Feature.SPLIT_BY_NEGATOR: -1.5,
    Feature.SHARE_OF_CLAUSE: 0.5,
    Feature.SHARE_OF_PASSAGE: 2.5,
    Feature.SHARE: 0.5,
    Feature.IS_TERM: 1.5,
    Feature.IS_ALTERNATIVE: -1.5,
    Feature.IS_BORROWED: -1.0,
    Feature.LEAF: 0.8,
    Feature.LENGTH: -0.2,
    Feature.DESCENDANTS: -0.5,
    Feature.UNSPECIFIED: 0.4,
    Feature.OTHER: -0.8,
    Feature.SEVEN_CHARACTERS: -1.5,
}


def match_prior(features: Matrix) -> Floats:
    total = np.full(len(features), _BASE, np.float32)
    for column, weight in _MATCH.items():
        total += weight * features[:, column]
    return total


def code_prior(logit: Floats, competition: Matrix, features: Matrix) -> Floats:
    """A code is beaten, and never assigned, if better or longer matches claim all its words."""
    own = competition[:, Competition.OWN]
    outscored = competition[:, Competition.LEAST_CLAIMED_WORD] > own
    # A user's term may stand for several codes at once.
    shared = (features[:, Feature.IS_TERM] > 0) & (features[:, Feature.SHARE] == 1)
    outscored &= ~shared | (competition[:, Competition.MARGIN] < -1)
    beaten = outscored | (competition[:, Competition.LONGER] > np.maximum(0.5, 0.8 * own))
    return np.where(beaten, -np.logaddexp(0, -logit) - 2, logit)
