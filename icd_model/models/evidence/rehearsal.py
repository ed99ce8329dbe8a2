"""Trains a ranker on candidates found out of fold.

A passage's own terms always match it, so a ranker that saw them would learn that every term is right.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from icd_model.compiled import Array
from icd_model.models.evidence.batches import chunks, select
from icd_model.models.evidence.corpus import Corpus
from icd_model.models.evidence.descent import PARTS, Lesson, Schedule, fit_corrections
from icd_model.models.evidence.gold import labels_of, placement
from icd_model.models.evidence.knowledge import Knowledge, Search, propose
from icd_model.models.evidence.network import Correction, correct
from icd_model.models.evidence.prior import match_prior
from icd_model.models.evidence.ranker import Ranker, judge_matches, probability
from icd_model.models.evidence.rivals import Candidates, keep

_MATCHES = Schedule(ramps=1, hidden=48, epochs=10, batch=512, dropout=0.1, decay=0.1, rate=0.01, penalty=1.0)
_CODES = Schedule(ramps=4, hidden=48, epochs=8, batch=256, dropout=0.15, decay=0.3, rate=0.004, penalty=3.0)


class Trial(NamedTuple):
    """Candidates for passages that the knowledge behind them had not seen."""

    passages: Array
    found: Candidates
    right: Array
    placement: Array


class Outcome(NamedTuple):
    """Each code's score from a member that did not learn from its passage."""

    passage: Array
    code: Array
    score: Array
    right: Array


def try_out(corpus: Corpus, knowledge: Knowledge, passages: Array, search: Search) -> Iterator[Trial]:
    for part in chunks(corpus.batch, passages):
        batch = select(corpus.batch, part)
        found = propose(knowledge, batch, search)[0]
        label = labels_of(corpus.gold, part[found.passage], found.code)
        yield Trial(part, found, label >= 0, placement(corpus.gold, label, found, batch.tokens))


def fit_ranker(corpus: Corpus, trials: list[Trial], seed: int, device: str) -> tuple[Ranker, Outcome]:
    """The second step learns from scores that the first gave out of fold, as it will on new text."""
    part = np.array([passage.document for passage in corpus.passages]) % PARTS
    parts = [part[trial.passages[trial.found.passage]] for trial in trials]
    matches = fit_corrections(_match_lesson(trials, np.concatenate(parts)), _MATCHES, seed, device)
    columns = []
    for trial, own in zip(trials, parts, strict=True):
        judged = judge_matches(
            _unseen(matches, trial.found.features, own, device), trial.found, corpus.catalogue
        )
        best = keep(judged.found, judged.leader)
        columns.append(
            (trial.passages[best.passage], best.code, judged.features, judged.logit[judged.leader])
        )
    passage, code, features, prior = map(np.concatenate, zip(*columns, strict=True))
    right = labels_of(corpus.gold, passage, code) >= 0
    lesson = Lesson(features, prior[:, None], right[:, None], np.ones((len(right), 1)), part[passage])
    codes = fit_corrections(lesson, _CODES, seed, device)
    score = probability(prior + _unseen(codes, features, lesson.part, device)[:, 0])
    return Ranker(matches[-1], codes[-1]), Outcome(passage, code, score, right)


def _unseen(networks: list[Correction], features: Array, part: Array, device: str) -> Array:
    added = np.empty((len(part), len(networks[0].third_bias)), np.float32)
    for number in range(PARTS):
        added[part == number] = correct(networks[number], features[part == number], device)
    return added


def _match_lesson(trials: list[Trial], part: Array) -> Lesson:
    features = np.concatenate([trial.found.features for trial in trials])
    right = np.concatenate([trial.right for trial in trials])
    placed = np.concatenate([trial.placement for trial in trials])
    prior = np.column_stack((match_prior(features), np.zeros(len(right))))
    target = np.column_stack((right & (placed != 0), placed == 2))
    weight = np.column_stack((np.ones(len(right)), 0.5 * (placed >= 0)))
    return Lesson(features, prior, target, weight, part)
