"""Gives the words of statements their codes. Trees score each candidate, and then again among its rivals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from icd_model.numerics.arrays import Floats, Indexes, Matrix
from icd_model.reading import rivalry
from icd_model.reading.candidates import Candidate, Candidates
from icd_model.reading.phrase import Phrase
from icd_model.reading.weights import Weights

_HOPELESS = -5.5
"""The log odds below which a candidate is not scored again."""
_LIKELY = -0.7
"""From these log odds, words that have a code of one category may have one of another too."""
USERS_OWN = 6.0
"""The least log odds of a statement that is, word for word, in the user's dictionary."""


class Link(NamedTuple):
    """One finding of a phrase."""

    best: Candidate
    log_odds: float
    rivals: list[tuple[Candidate, float]]
    """The other readings of its words, best first."""
    shared: float
    """The share of its words that better links explain."""


def link_phrases(phrases: Sequence[Phrase], found: Candidates, weights: Weights) -> list[list[Link]]:
    """Each phrase's, best first."""
    odds = weights.log_odds("matching", found.features, found.columns)
    rows, features = among_rivals(found, odds)
    odds = np.minimum(odds, _HOPELESS)
    odds[rows] = weights.log_odds("linking", features, (*found.columns, *rivalry.COLUMNS))
    is_exact = found.features[:, [found.columns.index(x) for x in ("is_dictionary", "exact", "is_own")]]
    odds = np.where(is_exact.all(axis=1), np.maximum(odds, 0) + USERS_OWN, odds)
    return _decode(phrases, found.rows, odds)


def among_rivals(found: Candidates, odds: Floats) -> tuple[Indexes, Matrix]:
    """The candidates that have a chance, and their features with those of their standing."""
    rows = np.flatnonzero(odds > _HOPELESS)
    return rows, np.hstack((found.features[rows], rivalry.standings(found.field, odds, rows)))


def _decode(phrases: Sequence[Phrase], rows: list[Candidate], odds: Floats) -> list[list[Link]]:
    """From the best down, a candidate is a new finding if it has a word that none before it explains."""
    links: list[list[Link]] = [[] for _ in phrases]
    taken, order = [0] * len(phrases), np.argsort(-odds, kind="stable")
    for row, own in zip(order.tolist(), odds[order].tolist(), strict=True):
        each = rows[row]
        phrase, earlier = phrases[each.phrase], links[each.phrase]
        if any(x.best.variant is each.variant and x.best.words & each.words for x in earlier):
            continue
        if each.words & ~taken[each.phrase] or (own > _LIKELY and _is_apart(each, earlier)):
            shared = phrase.weight_of(each.words & taken[each.phrase]) / (phrase.weight_of(each.words) or 1)
            earlier.append(Link(each, own, [], shared))
            # `Anemia, probably of iron deficiency` still has its anemia to code.
            taken[each.phrase] |= each.explained & phrase.doubted_words or each.explained
        else:
            host = max(earlier, key=lambda x: (x.best.explained & each.words).bit_count())
            if all(x.variant is not each.variant for x in (host.best, *(x for x, _ in host.rivals))):
                host.rivals.append((each, own))
    return links


def _is_apart(candidate: Candidate, links: list[Link]) -> bool:
    head = candidate.variant.codes[0][:3]
    return not any(x.best.variant.codes[0][:3] == head and x.best.words & candidate.words for x in links)
