"""Trains a ranker on candidates found out of fold.

A passage's own terms always match it, so a ranker that saw them would learn that every term is right.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from icd_model.compiled import Array
from icd_model.models.evidence.batches import chunks, select
from icd_model.models.evidence.corpus import Corpus
from icd_model.models.evidence.descent import Lesson, Schedule, fit_correction
from icd_model.models.evidence.gold import labels_of, placement
from icd_model.models.evidence.knowledge import Knowledge, propose
from icd_model.models.evidence.prior import match_prior
from icd_model.models.evidence.ranker import Ranker, judge_matches, probability
from icd_model.models.evidence.rivals import Candidates, keep

MEMBERS = 5
_MATCHES = Schedule(hidden=48, epochs=8, batch=1024, decay=6.0)
_CODES = Schedule(hidden=24, epochs=12, batch=512, decay=12.0)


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


def try_out(corpus: Corpus, knowledge: Knowledge, passages: Array) -> Iterator[Trial]:
    for part in chunks(corpus.batch, passages):
        batch = select(corpus.batch, part)
        found = propose(knowledge, batch)[0]
        label = labels_of(corpus.gold, part[found.passage], found.code)
        yield Trial(part, found, label >= 0, placement(corpus.gold, label, found, batch.tokens))


def fit_ranker(corpus: Corpus, trials: list[Trial], seed: int, device: str) -> tuple[Ranker, Outcome]:
    matches = fit_correction(_match_lesson(trials, seed), _MATCHES, seed, device)
    columns = []
    for trial in trials:
        judged = judge_matches(matches, trial.found, corpus.catalogue)
        best = keep(judged.found, judged.leader)
        columns.append((trial.passages[best.passage], best.code, judged.features, judged.prior))
    passage, code, features, prior = map(np.concatenate, zip(*columns, strict=True))
    right = labels_of(corpus.gold, passage, code) >= 0
    spared = np.array([passage.document for passage in corpus.passages])[passage] % MEMBERS
    weight = (spared != np.arange(MEMBERS)[:, None])[:, :, None]
    codes = fit_correction(Lesson(features, prior[:, None], right[:, None], weight), _CODES, seed, device)
    parts = [codes.apply_to(part)[:, :, 0] for part in np.array_split(features, len(features) // 20_000 + 1)]
    score = probability(prior + np.concatenate(parts, axis=1)[spared, np.arange(len(spared))])
    return Ranker(matches, codes), Outcome(passage, code, score, right)


def _match_lesson(trials: list[Trial], seed: int) -> Lesson:
    features = np.concatenate([trial.found.features for trial in trials])
    right = np.concatenate([trial.right for trial in trials])
    placed = np.concatenate([trial.placement for trial in trials])
    prior = np.column_stack((match_prior(features), np.zeros(len(right))))
    target = np.column_stack((right & (placed != 0), placed == 2))
    # Coders do not mark every mention, so a right code in an unmarked place teaches nothing either way.
    weight = np.column_stack((placed != 0, 0.5 * (placed >= 0)))
    return Lesson(features, prior, target, weight[None])
