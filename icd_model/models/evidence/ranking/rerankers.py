"""What may change the score of a code once every match in its passage has one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from icd_model.models.evidence.features.columns import COMPETITION_COLUMNS, Feature
from icd_model.models.evidence.features.competition import competition
from icd_model.models.evidence.ranking.network import Network, forward
from icd_model.models.evidence.ranking.prior import (
    corroboration,
    is_outgrown,
    is_outscored,
    is_pieced_together,
)
from icd_model.models.evidence.ranking.scored import Scored
from icd_model.models.evidence.ranking.trees import Trees, leaf_sums
from icd_model.models.evidence.retrieval.candidates import Query
from icd_model.models.evidence.terminology.catalogue import Catalogue
from icd_model.numerics.arrays import Floats, Indexes, Matrix

_OUTRANKED = -1.5
"""Log odds below any threshold."""


class Reranker(Protocol):
    def rerank(self, query: Query, scored: Scored) -> Floats:
        """New log odds for each code's row.

        `query.passages` has the text, and `query.batch.tokens` the offsets of each match's tokens.
        """


@dataclass(frozen=True)
class PriorReranker:
    """For a kind of passage that had no labels."""

    catalogue: Catalogue
    has_everyday_names: bool

    def rerank(self, query: Query, scored: Scored) -> Floats:
        """A code whose every match is beaten keeps its order, but is never assigned."""
        matches, features, logit = scored.matches, scored.features[scored.row], scored.match_logit
        field = competition(matches, logit, self.catalogue)
        beaten = is_outscored(field, features, self.has_everyday_names)
        if self.has_everyday_names:
            beaten |= is_pieced_together(field, features)
        rivals = competition(matches, np.where(beaten, np.float32(-9), logit), self.catalogue)
        beaten |= is_outgrown(rivals)
        if self.has_everyday_names:
            logit = logit + corroboration(field) * (logit > 0)
        logit = np.where(beaten, -np.logaddexp(0, -logit) - 0.1, logit)
        best = np.full(len(scored.leader), -np.inf, np.float32)
        np.maximum.at(best, scored.group, logit)
        return best


@dataclass(frozen=True)
class CompetitionReranker:
    catalogue: Catalogue
    scorer: Network | Trees

    def rerank(self, query: Query, scored: Scored) -> Floats:
        if isinstance(self.scorer, Trees):
            sums = leaf_sums(
                self.scorer, scored.features, scored.row[scored.leader], _rivals(scored, self.catalogue)
            )
            return self.scorer.start * scored.logit + sums
        return scored.logit + forward(self.scorer, competition_inputs(scored, self.catalogue))[:, 0]


class DictionaryReranker:
    """Where the text has a user's term as written, its code outranks any other on just those words."""

    def rerank(self, query: Query, scored: Scored) -> Floats:
        is_own = scored.features[scored.row, Feature.IS_DICTIONARY] > 0
        own = np.flatnonzero(is_own)
        is_exact = scored.features[np.ix_(scored.row[own], (Feature.EXACT, Feature.IN_ORDER))].all(axis=1)
        return _outranking(scored, own[is_exact], spared=own)


class NameReranker:
    """On a line, an everyday name with just the line's words outranks one that is only like them.

    So `cancer of the stomach` is not also a `stomach neoplasm`. In a report, the reader sees to that.
    """

    def rerank(self, query: Query, scored: Scored) -> Floats:
        columns = (Feature.IS_EVERYDAY, Feature.EXACT)
        exact = np.flatnonzero(scored.features[np.ix_(scored.row, columns)].all(axis=1))
        return _outranking(scored, exact, spared=exact)


def _outranking(scored: Scored, exact: Indexes, spared: Indexes) -> Floats:
    """Puts the codes of the `exact` matches above others on the same words, but for those of `spared`."""
    if not len(exact):
        return scored.logit
    place, logit = scored.matches.first << 32 | scored.matches.last, scored.logit.copy()
    rivals = np.isin(place[scored.leader], place[exact])
    rivals[scored.group[spared]] = False
    exact = exact[np.argsort(place[exact], kind="stable")]
    groups, places = scored.group[exact], place[scored.leader[rivals]]
    starts = np.searchsorted(place[exact], places, "left").tolist()
    ends = np.searchsorted(place[exact], places, "right").tolist()
    for rival, start, end in zip(np.flatnonzero(rivals).tolist(), starts, ends, strict=True):
        own = groups[start:end]
        best = own[logit[own].argmax()]
        if logit[rival] > logit[best]:
            logit[best], logit[rival] = logit[rival], logit[best]
        logit[rival] = min(logit[rival], _OUTRANKED, logit[best] - 0.1)
    return logit


def competition_inputs(scored: Scored, catalogue: Catalogue) -> Matrix:
    return np.hstack((scored.features[scored.row[scored.leader]], _rivals(scored, catalogue)))


def _rivals(scored: Scored, catalogue: Catalogue) -> Matrix:
    field = competition(scored.matches, scored.match_logit, catalogue, scored.leader)
    return np.column_stack((field, scored.match_logit[scored.leader]))


def competition_columns(match_columns: Sequence[str]) -> list[str]:
    """The names of `competition_inputs`."""
    return [*match_columns, *COMPETITION_COLUMNS, "match_logit"]
