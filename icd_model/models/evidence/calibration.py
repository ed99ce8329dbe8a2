"""The thresholds, and what training reports, from scores given out of fold."""

import numpy as np
from msgspec.structs import replace

from icd_model.compiled import Array, pointers
from icd_model.models.evidence.fitting import Plan
from icd_model.models.evidence.rehearsal import Outcome, Trial
from icd_model.models.protocol import Report
from icd_model.models.thresholds import report_from

PRIOR_THRESHOLD = 0.5
_LOWEST_THRESHOLD = 0.2


def report_out_of_fold(plan: Plan, trials: list[Trial], outcome: Outcome) -> Report:
    tried = np.concatenate([trial.passages for trial in trials])
    measured = plan.coded[tried].any()
    if measured:
        tried, outcome = (
            tried[plan.coded[tried]],
            Outcome._make(c[plan.coded[outcome.passage]] for c in outcome),
        )
    gold = np.bincount(plan.corpus.gold.passage, minlength=len(plan.fold))
    total = int(gold[tried].sum())
    best = report_from(outcome.score, outcome.right, total, least_accepted=0.5)
    # With calibrated scores F1 peaks at a threshold of half its value, and that estimate varies far less
    # than the place of the measured peak.
    threshold = round(max(best.figures.get("f1", 1.0) / 2, _LOWEST_THRESHOLD), 4)
    if not measured:
        # Invented lines say nothing of the precision on real ones, so nothing may be accepted on their word.
        return Report(threshold)
    assigned = outcome.score >= threshold
    acceptance = tuple(
        replace(level, share_of_assigned=float((outcome.score >= level.threshold).sum() / assigned.sum()))
        for level in best.acceptance
    )
    figures = {
        "map": float(_average_precisions(outcome, gold)[tried].mean()),
        "f1": float(2 * outcome.right[assigned].sum() / max(assigned.sum() + total, 1)),
        "gold_among_candidates": float(outcome.right.sum() / max(total, 1)),
    }
    return Report(threshold, acceptance, figures)


def _average_precisions(outcome: Outcome, gold: Array) -> Array:
    order = np.lexsort((-outcome.score, outcome.passage))
    passage, right = outcome.passage[order], outcome.right[order]
    first, hits = pointers(passage, len(gold))[passage], np.concatenate(([0], np.cumsum(right)))
    precision = (hits[1:] - hits[first]) / (np.arange(len(order)) - first + 1)
    return np.asarray(np.bincount(passage, precision * right, len(gold)) / np.maximum(gold, 1))
