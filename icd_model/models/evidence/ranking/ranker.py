"""Scores candidates in steps: each match alone, then each code by every reranker in turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from icd_model.models.evidence.ranking.network import Network, forward
from icd_model.models.evidence.ranking.prior import match_prior, untrained_prior, with_encoder
from icd_model.models.evidence.ranking.rerankers import (
    CompetitionReranker,
    DictionaryReranker,
    NameReranker,
    PriorReranker,
    Reranker,
)
from icd_model.models.evidence.ranking.scored import RIGHT, Scored, score_matches
from icd_model.models.evidence.ranking.trees import Trees
from icd_model.models.evidence.retrieval.candidates import Candidates, Query
from icd_model.models.evidence.settings import FLOOR
from icd_model.models.evidence.terminology.catalogue import Catalogue


class Networks(NamedTuple):
    matches: Network
    codes: Network | Trees | None = None
    """Trees. Earlier releases trained a network."""


@dataclass(frozen=True)
class Ranker:
    network: Network | None
    """With none, the prior scores the matches alone."""
    rerankers: Sequence[Reranker]
    catalogue: Catalogue
    favours_common_codes: bool = False
    """Whether `untrained_prior` ranks. It is for reports, and relies on the everyday vocabulary."""
    floor: float = FLOOR
    columns: Sequence[str] = ()

    def rank(self, query: Query, found: Candidates) -> Scored:
        if self.network:
            added = forward(self.network, found.features)
        else:
            added, prior = np.zeros((len(found.code), 2), np.float32), match_prior(found.features)
            logit = untrained_prior(found.features) if self.favours_common_codes else prior
            added[:, RIGHT] = with_encoder(logit, found.features, self.columns) - prior
        scored = score_matches(found, added, len(self.catalogue.category), self.floor)
        for reranker in self.rerankers:
            scored = scored._replace(logit=reranker.rerank(query, scored))
        return scored


def make_ranker(
    networks: Networks | None,
    catalogue: Catalogue,
    everyday: bool = False,
    floor: float = FLOOR,
    columns: Sequence[str] = (),
) -> Ranker:
    if networks is None:
        names = [] if everyday else [NameReranker()]
        return Ranker(
            None,
            [PriorReranker(catalogue, everyday), *names, DictionaryReranker()],
            catalogue,
            everyday,
            floor,
            columns,
        )
    rerankers = [CompetitionReranker(catalogue, networks.codes)] if networks.codes else []
    return Ranker(networks.matches, [*rerankers, DictionaryReranker()], catalogue, floor=floor)
