"""Features of a code's side, beside the sides that the text gives."""

import numpy as np

from icd_model.models.evidence.features.columns import Feature
from icd_model.models.evidence.features.rows import Described
from icd_model.models.evidence.retrieval.candidates import Query
from icd_model.models.evidence.terminology.sides import Side, Sides
from icd_model.numerics.arrays import Floats, Indexes

_SURE, _NEAR = 0.8, 4


def describe_side(
    query: Query, passage: Indexes, code: Indexes, sides: Sides, frequency: Floats, out: Described
) -> None:
    tokens, senses, rows = query.batch.tokens, query.senses, np.flatnonzero(sides.of_code[code])
    own = sides.of_code[code[rows]]
    out.features[:, Feature.FREQUENCY_ON_ANY_SIDE] = frequency[code]
    out.features[rows, Feature.HAS_SIDE] = np.where(own == Side.UNSPECIFIED, -1, 1)
    said = np.flatnonzero((sides.of_stem[senses.stem] > 0) & (senses.strength > _SURE))
    if not len(said):
        return
    token, side = senses.token[said], sides.of_stem[senses.stem[said]]
    first, last = out.first[rows], out.last[rows]
    # A side stands within the match or after it more often than before it, so that one wins a tie.
    places = (token.searchsorted(first) - np.array([[0], [1]])).clip(0, len(token) - 1)
    distance = np.maximum(np.maximum(token[places] - last, first - token[places]), 0)
    nearness = (tokens.sentence[token[places]] == tokens.sentence[first]) * _NEAR / (_NEAR + distance)
    agrees = side[np.choose(nearness.argmax(axis=0), places)] == own
    out.features[rows, np.where(agrees, Feature.SIDE_AGREES, Feature.SIDE_DIFFERS)] = nearness.max(axis=0)
    counts = np.zeros((len(tokens.starts), len(Side)))
    np.add.at(counts, (tokens.starts.searchsorted(token, "right") - 1, side), 1)
    total = counts.sum(axis=1)[passage[rows]]
    out.features[rows, Feature.SIDE_IN_PASSAGE] = (2 * counts[passage[rows], own] - total) / (total + 1)
