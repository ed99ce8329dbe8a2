"""Log odds from fixed weights: those that a trained ranker starts from, and those for no labels."""

from collections.abc import Sequence

import numpy as np

from icd_model.models.evidence.features.columns import Competition, Feature
from icd_model.numerics.arrays import (
    Flags,
    Floats,
    Indexes,
    Matrix,
)
from icd_model.numerics.compiled import compiled

_BASE = -8.5
"""Saved networks have learned what to add to this and the next, so neither may change."""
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
_UNTRAINED_BASE = -11.7
_UNTRAINED = {
    Feature.NEAR_COVERAGE: 2.0,
    Feature.LITERAL_COVERAGE: 1.3,
    Feature.WEAKEST_LINK: 2.1,
    Feature.COMPLETE: 1.2,
    Feature.EXACT: 1.0,
    Feature.MISSPELT: 0.8,
    Feature.SUBSTITUTED: 0.5,
    Feature.MATCHED_WEIGHT: 1.4,
    Feature.MISSING_WEIGHT: -1.5,
    Feature.OPTIONAL_MATCHED: 0.3,
    Feature.TOKENS: 0.6,
    Feature.GAP: -0.5,
    Feature.CROSSES_SENTENCE: -3.0,
    Feature.CROSSES_CLAUSE: -0.5,
    Feature.SPLIT_BY_NEGATOR: -4.0,
    Feature.SHARE_OF_CLAUSE: 0.6,
    Feature.SHARE_OF_PASSAGE: 2.5,
    Feature.DESCRIPTION_IN_SENTENCE: 1.5,
    Feature.SHARE: 0.3,
    Feature.IS_TERM: 1.0,
    Feature.IS_ALTERNATIVE: -2.1,
    Feature.IS_BORROWED: -0.7,
    Feature.IS_INDEXED: -0.5,
    Feature.LENGTH: -0.3,
    Feature.OTHER: -0.6,
    Feature.SEVEN_CHARACTERS: -2.0,
}
_COMMON_CODE, _EACH_DOUBLING = 2.2, -0.8
_REORDERED, _REORDERED_AND_PARTED, _PARTED, _PART_OF_A_NAME = -0.3, -2.5, -1.2, -1.3
_ALIKE, _OTHER_WORD = 0.72, -1.5
_LOOSELY_INDEXED = -1.8
_CORROBORATED = 1.8
_ENCODED_BASE, _ENCODED = -5.5, 2.5


def match_prior(features: Matrix) -> Floats:
    return _weighed(features, _BASE, _MATCH)


def untrained_prior(features: Matrix) -> Floats:
    is_common = features[:, [Feature.HAS_EVERYDAY_NAME, Feature.SEEN, Feature.IS_DICTIONARY]].max(axis=1)
    # The guidelines complete a common code, or one that lacks only its seventh character.
    is_complete = features[:, [Feature.LACKS_SEVENTH, Feature.HAS_EVERYDAY_NAME]].max(axis=1)
    breadth = features[:, Feature.DESCENDANTS] * (1 - is_complete) / np.log(2)
    total = _weighed(features, _UNTRAINED_BASE, _UNTRAINED) + _COMMON_CODE * is_common
    total += _EACH_DOUBLING * np.minimum(breadth, 3)
    # A known word that only looks like the one wanted is another word: `tendon` is not `tendonitis`.
    is_other_word = (features[:, Feature.WEAKEST_LINK] < _ALIKE) & (features[:, Feature.MISSPELT] == 0)
    # The index also has words that are a diagnosis only when a coder looks them up: `Reflex`.
    is_loose = (features[:, Feature.TOKENS] == 0) | (features[:, Feature.SUBSTITUTED] > 0)
    total += _LOOSELY_INDEXED * features[:, Feature.IS_INDEXED] * is_loose
    total += _disorder(features) + _OTHER_WORD * is_other_word
    # Far below the threshold the weights are too sure, and would cut the ranking short.
    return np.asarray(np.maximum(total, (total - 2) / 2), np.float32)


def with_encoder(logit: Floats, features: Matrix, columns: Sequence[str]) -> Floats:
    """With no labels to say how far to trust an encoder, its codes are listed and never assigned."""
    if "encoder.proposed" not in columns:
        return logit
    names = ("proposed", "code_here", "code_share_here")
    is_own, likeness, fit = (features[:, columns.index(f"encoder.{name}")] for name in names)
    shared = np.log((fit + 1e-6) / (likeness + 1e-6))
    return np.where(is_own > 0, _ENCODED_BASE + _ENCODED * np.minimum(likeness, 1) + shared, logit)


def corroboration(competition: Matrix) -> Floats:
    """For a code that was found both by a name and by the table's own words."""
    both = competition[:, [Competition.OWN_TERM, Competition.OWN_DESCRIPTION]].min(axis=1)
    return np.asarray(_CORROBORATED * both)


def is_pieced_together(competition: Matrix, features: Matrix) -> Flags:
    """Whether a match joins words of different findings.

    `Pain in shoulder and elbow` shares a word between two findings, but `skin warm and dry` does not.
    """
    has_gap, is_term = features[:, Feature.GAP] > 0, _is_name(features)
    overlaps = competition[:, Competition.OVERLAPPING] > 0.5
    is_claimed = competition[:, Competition.LEAST_CLAIMED_WORD] > 0.5
    listed = np.where(is_term, has_gap & ~overlaps, _is_pair(features) & is_claimed & ~has_gap)
    led_on = has_gap & overlaps & is_claimed & (features[:, Feature.CROSSES_CONNECTIVE] > 0)
    return np.where(features[:, Feature.CROSSES_CONJUNCTION] > 0, listed, led_on)


def is_outscored(competition: Matrix, features: Matrix, names_may_tie: bool) -> Flags:
    """Whether better matches of other codes claim a match's words.

    A report's reader chooses between two everyday names for the same words. On a line, the better one wins.
    """
    own = competition[:, Competition.OWN]
    # A user's term may stand for several codes at once.
    shared = (features[:, Feature.IS_TERM] > 0) & (features[:, Feature.SHARE] == 1)
    shared &= names_may_tie | (features[:, Feature.IS_EVERYDAY] == 0)
    beaten = (competition[:, Competition.SAME_WORDS] > own) & (
        ~shared | (competition[:, Competition.MARGIN] < -1)
    )
    beaten |= 0.8 * competition[:, Competition.SHORTER] > own
    beaten |= competition[:, [Competition.LEAST_CLAIMED_WORD, Competition.OVERLAPPING]].min(axis=1) > own
    return np.asarray(beaten)


def is_outgrown(competition: Matrix) -> Flags:
    """Whether a match is only a part of a longer one that is about as good."""
    return np.asarray(
        competition[:, Competition.LONGER] > np.maximum(0.5, 0.8 * competition[:, Competition.OWN])
    )


def _disorder(features: Matrix) -> Floats:
    """A name is written whole and in its order: `cancer with brain metastases` names no brain cancer."""
    reordered, has_gap = 1 - features[:, Feature.IN_ORDER], features[:, Feature.GAP] > 0
    is_term = _is_name(features)
    parted = features[:, [Feature.CROSSES_CONNECTIVE, Feature.CROSSES_CLAUSE]].any(axis=1)
    total = _REORDERED * reordered + _PART_OF_A_NAME * (1 - features[:, Feature.COMPLETE])
    is_led_on = (has_gap | _is_pair(features)) & (features[:, Feature.CROSSES_CONNECTIVE] > 0)
    is_strained = np.where(is_term, parted, is_led_on)
    return np.asarray(total * is_term + is_strained * (_REORDERED_AND_PARTED * reordered + _PARTED * has_gap))


def _is_name(features: Matrix) -> Flags:
    return np.asarray(features[:, [Feature.IS_TERM, Feature.IS_INDEXED]].any(axis=1))


def _is_pair(features: Matrix) -> Flags:
    return np.asarray(features[:, Feature.TOKENS] < 1)


def _weighed(features: Matrix, base: float, weights: dict[Feature, float]) -> Floats:
    return _weighted_sums(features, base, np.array(list(weights)), np.array([*weights.values()], np.float32))


@compiled
def _weighted_sums(features: Matrix, base: float, columns: Indexes, weights: Floats) -> Floats:
    totals = np.empty(len(features), np.float32)
    for row in range(len(features)):
        total = np.float32(base)
        for at in range(len(columns)):
            total += weights[at] * features[row, np.uint64(columns[at])]
        totals[row] = total
    return totals
