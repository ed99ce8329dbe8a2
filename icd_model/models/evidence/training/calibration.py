"""The thresholds, and the figures that training reports, from scores given out of fold."""

from statistics import fmean

import numpy as np
from msgspec.structs import replace

from icd_model.metrics.ranking import average_precision
from icd_model.models.completeness import Tried, fit_completeness
from icd_model.models.evidence.training.fit_ranker import Outcome
from icd_model.models.evidence.training.folds import Plan
from icd_model.models.evidence.training.trials import Trial
from icd_model.models.thresholds import thresholds_from
from icd_model.numerics.arrays import Indexes, pointers
from icd_model.records.calibration import Thresholds

UNCALIBRATED = Thresholds(0.5)
"""For a kind of passage that the prior ranks alone."""
_LOWEST_THRESHOLD = 0.2


def calibrate(plan: Plan, trials: list[Trial], outcome: Outcome) -> tuple[Thresholds, dict[str, float]]:
    tried = np.concatenate([trial.passages for trial in trials])
    measured = plan.coded[tried].any()
    if measured:
        tried = tried[plan.coded[tried]]
        outcome = Outcome._make(column[plan.coded[outcome.passage]] for column in outcome)
    total = int(np.isin(plan.corpus.gold.passage, tried).sum())
    best, f1 = thresholds_from(outcome.score, outcome.right, total, least_accepted=0.5)
    # With calibrated scores F1 peaks at a threshold of half its value, and that estimate varies far less
    # than the place of the measured peak.
    threshold = round(max((f1 or 1.0) / 2, _LOWEST_THRESHOLD), 4)
    if not measured:
        # Invented lines say nothing of the precision on real ones, so nothing may be accepted on their word.
        return Thresholds(threshold), {}
    assigned = outcome.score >= threshold
    acceptance = tuple(
        replace(level, share_of_assigned=float((outcome.score >= level.threshold).sum() / assigned.sum()))
        for level in best.acceptance
    )
    figures = {
        "map": _mean_average_precision(plan, tried, outcome),
        "f1": 2 * int(outcome.right[assigned].sum()) / max(int(assigned.sum()) + total, 1),
        "gold_among_candidates": float(outcome.right.sum() / max(total, 1)),
    }
    return Thresholds(
        threshold, acceptance, fit_completeness(_tried(plan, tried, outcome, threshold))
    ), figures


def _tried(plan: Plan, tried: Indexes, outcome: Outcome, threshold: float) -> list[Tried]:
    count, order = len(plan.fold), np.lexsort((-outcome.score, outcome.passage))
    assigned, starts = outcome.score >= threshold, pointers(outcome.passage, count).tolist()
    scores = list(zip(outcome.score[order].tolist(), assigned[order].tolist(), strict=True))
    given, right, gold = (
        np.bincount(own, minlength=count)
        for own in (
            outcome.passage[assigned],
            outcome.passage[assigned & outcome.right],
            plan.corpus.gold.passage,
        )
    )
    is_right, passages = ((given == right) & (right == gold)).tolist(), plan.corpus.passages
    return [
        Tried(
            passages[at].document, len(passages[at].text), scores[starts[at] : starts[at + 1]], is_right[at]
        )
        for at in tried.tolist()
    ]


def _mean_average_precision(plan: Plan, tried: Indexes, outcome: Outcome) -> float:
    gold, count = plan.corpus.gold, len(plan.fold)
    ranked, wanted = outcome.code[np.lexsort((-outcome.score, outcome.passage))].tolist(), gold.code.tolist()
    rankings, labels = pointers(outcome.passage, count), pointers(gold.passage, count)
    return fmean(
        average_precision(ranked[rankings[at] : rankings[at + 1]], set(wanted[labels[at] : labels[at + 1]]))
        for at in tried.tolist()
    )
