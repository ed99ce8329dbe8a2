"""Fits the ranker's networks by cross-fitting: each step learns from scores given out of fold."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from icd_model.models.evidence.ranking.prior import match_prior
from icd_model.models.evidence.ranking.ranker import Networks, make_ranker
from icd_model.models.evidence.ranking.rerankers import competition_inputs
from icd_model.models.evidence.ranking.scored import Scored, probability
from icd_model.models.evidence.ranking.trees import Trees
from icd_model.models.evidence.retrieval.candidates import keep
from icd_model.models.evidence.settings import floor_of
from icd_model.models.evidence.training.boosting import averaged_trees, fit_trees
from icd_model.models.evidence.training.corpus import Corpus
from icd_model.models.evidence.training.gold import labels_of
from icd_model.models.evidence.training.optimise import PARTS, Schedule, TrainingRows, averaged, fit_networks
from icd_model.models.evidence.training.trials import Trial
from icd_model.numerics.arrays import Flags, Floats, Indexes

_MATCHES = Schedule(ramps=1, hidden=48, epochs=10, batch=512, dropout=0.1, decay=0.5, rate=0.01, penalty=1.0)
_WITH_ENCODER = _MATCHES._replace(ramps=3, epochs=6, hidden=64, penalty=0.3)


class Outcome(NamedTuple):
    """Each code's score from networks that did not learn from its passage."""

    passage: Indexes
    code: Indexes
    score: Floats
    right: Flags


type Ranked = list[tuple[Trial, Scored]]


def fit_ranker(
    corpus: Corpus, trials: list[Trial], seed: int, device: str
) -> tuple[Networks, Outcome, Ranked]:
    """The ranker is the one that learned from every passage, or in a thorough model the mean of them all."""
    part = np.array([passage.document for passage in corpus.passages]) % PARTS
    schedule = _MATCHES if corpus.settings.encoder == "none" else _WITH_ENCODER
    members = [Networks(each) for each in fit_networks(_match_rows(trials, part), schedule, seed, device)]
    if corpus.settings.competition:
        columns = [
            (passage, code, scored.logit, competition_inputs(scored, corpus.catalogue))
            for passage, code, scored, _ in _out_of_fold(corpus, trials, part, members)
        ]
        passage, code, logit, inputs = map(np.concatenate, zip(*columns, strict=True))
        right = labels_of(corpus.gold, passage, code) >= 0
        second = fit_trees(inputs, logit, right, part[passage], seed, corpus.is_thorough)
        members = [own._replace(codes=each) for own, each in zip(members, second, strict=True)]
    ranked = list(_out_of_fold(corpus, trials, part, members))
    finished = [(passage, code, scored.logit) for passage, code, scored, _ in ranked]
    passage, code, logit = map(np.concatenate, zip(*finished, strict=True))
    outcome = Outcome(passage, code, probability(logit), labels_of(corpus.gold, passage, code) >= 0)
    networks, trees = members[-1], [own.codes for own in members if isinstance(own.codes, Trees)]
    if corpus.is_thorough:
        networks = Networks(
            averaged([own.matches for own in members]), averaged_trees(trees) if trees else None
        )
    return networks, outcome, [(trial, scored) for _, _, scored, trial in ranked]


def _out_of_fold(
    corpus: Corpus, trials: list[Trial], part: Indexes, members: Sequence[Networks]
) -> Iterator[tuple[Indexes, Indexes, Scored, Trial]]:
    """Ranks each passage as prediction does, with the networks that did not see it."""
    rankers = [
        make_ranker(networks, corpus.catalogue, floor=floor_of(corpus.settings))
        for networks in members[:PARTS]
    ]
    for trial in trials:
        own = part[trial.passages[trial.found.passage]]
        for number, ranker in enumerate(rankers):
            scored = ranker.rank(trial.query, keep(trial.found, np.flatnonzero(own == number)))
            yield (
                trial.passages[scored.matches.passage[scored.leader]],
                scored.matches.code[scored.leader],
                scored,
                trial,
            )


def _match_rows(trials: list[Trial], part: Indexes) -> TrainingRows:
    features = np.concatenate([trial.found.features for trial in trials])
    right = np.concatenate([trial.right for trial in trials])
    placed = np.concatenate([trial.placement for trial in trials])
    passage = np.concatenate([trial.passages[trial.found.passage] for trial in trials])
    prior = np.column_stack((match_prior(features), np.zeros(len(right))))
    target = np.column_stack((right & (placed != 0), placed == 2))
    weight = np.column_stack((np.ones(len(right)), 0.5 * (placed >= 0)))
    return TrainingRows(features, prior, target, weight, part[passage])
