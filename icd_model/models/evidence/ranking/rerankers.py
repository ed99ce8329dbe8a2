"""What may change the score of a code once every match in its passage has one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from icd_model.arrays import Floats, Matrix
from icd_model.models.evidence.features.columns import COMPETITION_COLUMNS
from icd_model.models.evidence.features.competition import competition
from icd_model.models.evidence.ranking.network import Network, forward
from icd_model.models.evidence.ranking.prior import code_prior
from icd_model.models.evidence.ranking.scored import Scored
from icd_model.models.evidence.retrieval.candidates import Query
from icd_model.models.evidence.terminology.catalogue import Catalogue


class Reranker(Protocol):
    def rerank(self, query: Query, scored: Scored) -> Floats:
        """New log odds for each code's row.

        `query.passages` has the text, and `query.batch.tokens` the offsets of each match's tokens.
        """


@dataclass(frozen=True)
class PriorReranker:
    """For a kind of passage that had no labels."""

    catalogue: Catalogue

    def rerank(self, query: Query, scored: Scored) -> Floats:
        rivals = competition(scored.matches, scored.match_logit, self.catalogue)[scored.leader]
        return code_prior(scored.logit, rivals, scored.matches.features[scored.leader])


@dataclass(frozen=True)
class CompetitionReranker:
    catalogue: Catalogue
    network: Network
    device: str

    def rerank(self, query: Query, scored: Scored) -> Floats:
        return (
            scored.logit
            + forward(self.network, competition_inputs(scored, self.catalogue), self.device)[:, 0]
        )


def competition_inputs(scored: Scored, catalogue: Catalogue) -> Matrix:
    leader, rivals = scored.leader, competition(scored.matches, scored.match_logit, catalogue)
    return np.hstack((scored.matches.features[leader], rivals[leader], scored.match_logit[leader, None]))


def competition_columns(match_columns: Sequence[str]) -> list[str]:
    """The names of `competition_inputs`."""
    return [*match_columns, *COMPETITION_COLUMNS, "match_logit"]
