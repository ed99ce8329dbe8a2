"""The wordings that fit short phrases, for a reader to choose among."""

from collections.abc import Iterable, Sequence

import numpy as np

from icd_model.models.evidence.features.columns import Feature
from icd_model.models.evidence.propose import Proposal
from icd_model.models.evidence.ranking.prior import untrained_prior
from icd_model.models.protocol import PhraseMatches
from icd_model.numerics.arrays import Flags, Floats, Indexes, descending
from icd_model.numerics.compiled import compiled

_A_WORD, _HOPELESS = 7, -6.0
"""How many of the best matches are kept at each word, and the log odds below which none is."""
_TOLD = """
is_term is_dictionary is_synonym is_alternative is_borrowed share coverage near_coverage literal_coverage
complete exact matched_weight missing_weight heaviest_missing missing_stems head_matched optional_matched
weakest_link substituted misspelt description_in_sentence tokens gap in_order crosses_clause
crosses_conjunction crosses_connective split_by_negator opens_clause closes_clause share_of_clause
has_everyday_name leaf length descendants unspecified other
"""
"""The features that no label changes, so that weights fitted on one model serve any."""
_FEATURES = [Feature[name.upper()] for name in _TOLD.split()]
COLUMNS = ("prior", *_TOLD.split())


def phrase_matches(proposals: Iterable[Proposal], codes: Sequence[str], weight: Floats) -> PhraseMatches:
    """`weight` has an item a stem, and a last one for unknown stems."""
    found, features = (
        PhraseMatches(COLUMNS, [], [], [], np.zeros(0), {}),
        [np.zeros((0, len(COLUMNS)), np.float32)],
    )
    for part, query, candidates, _ in proposals:
        tokens, prior = query.batch.tokens, untrained_prior(candidates.features)
        rows = descending(prior)
        rows = rows[(prior[rows] > _HOPELESS) & (candidates.features[rows, Feature.IS_PROPOSAL] == 0)]
        rows = rows[_among_best(rows, candidates.tokens, candidates.code, len(tokens.start))]
        rows = rows[np.argsort(candidates.passage[rows], kind="stable")]
        found.passage.extend(part[candidates.passage[rows]].tolist())
        found.code.extend(codes[x] for x in candidates.code[rows].tolist())
        starts = np.append(tokens.start, -1)[candidates.tokens[rows]].tolist()
        found.words.extend([x for x in own if x >= 0] for own in starts)
        features.append(np.column_stack((prior[rows], candidates.features[np.ix_(rows, _FEATURES)])))
        for at, own in enumerate(part.tolist()):
            words = slice(*tokens.starts[at : at + 2])
            found.weights[own] = list(
                zip(tokens.start[words].tolist(), weight[tokens.stem[words]].tolist(), strict=True)
            )
    return found._replace(features=np.concatenate(features))


@compiled
def _among_best(rows: Indexes, tokens: Indexes, code: Indexes, size: int) -> Flags:
    """Of matches that come best first, whether each has one of the best few codes at any of its words."""
    held, count = np.full((size, _A_WORD), -1, np.int64), np.zeros(size, np.int64)
    kept = np.zeros(len(rows), np.bool_)
    for at, row in enumerate(rows):
        for token in tokens[row]:
            if token >= 0 and count[token] < _A_WORD and code[row] not in held[token]:
                held[token, count[token]], kept[at] = code[row], True
                count[token] += 1
    return kept
