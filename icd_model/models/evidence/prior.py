"""Log odds from common sense alone. Training corrects them; with no labels they are the whole ranker."""

import numpy as np

from icd_model.compiled import Array
from icd_model.models.evidence.features import Feature
from icd_model.models.evidence.rivals import Rival

_BASE = -9.5
_MATCH = {
    Feature.NEAR_COVERAGE: 7.0,
    Feature.MATCHED_WEIGHT: 1.0,
    Feature.MISSING_WEIGHT: -0.4,
    Feature.GAP: -0.5,
    Feature.CROSSES_SENTENCE: -1.0,
    Feature.SPLIT_BY_NEGATOR: -1.5,
    Feature.SHARE_OF_CLAUSE: 1.0,
    Feature.SHARE_OF_PASSAGE: 2.0,
    Feature.SHARE: 0.5,
    Feature.IS_TERM: 1.0,
    Feature.IS_ALTERNATIVE: -0.8,
    Feature.IS_BORROWED: -0.8,
    Feature.IS_ACRONYM: -1.0,
    Feature.LEAF: 0.4,
    Feature.UNSPECIFIED: 0.2,
    Feature.OTHER: -0.6,
    Feature.SEVEN_CHARACTERS: -0.5,
}
_CODE = {Rival.LONGER: -1.0}
_BEATEN = 2.0


def match_prior(features: Array) -> Array:
    return _weighed(features, _MATCH) + np.float32(_BASE)


def code_prior(logit: Array, rivals: Array) -> Array:
    beaten = np.tanh(4 * np.minimum(rivals[:, Rival.MARGIN], 0))
    return logit + _weighed(rivals, _CODE) + _BEATEN * beaten


def _weighed(features: Array, weights: dict[Feature, float] | dict[Rival, float]) -> Array:
    total = np.zeros(len(features), np.float32)
    for column, weight in weights.items():
        total += weight * features[:, column]
    return total
