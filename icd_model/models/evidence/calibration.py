"""The thresholds, and what training reports, from scores given out of fold."""

import numpy as np
from msgspec.structs import replace

from icd_model.compiled import Array, pointers
from icd_model.models.evidence.fitting import Plan
from icd_model.models.evidence.rehearsal import Outcome, Trial
from icd_model.models.protocol import Report
from icd_model.models.thresholds import report_from

PRIOR_THRESHOLD = 0.5


def report_out_of_fold(plan: Plan, trials: list[Trial], outcome: Outcome) -> Report:
    tried = np.concatenate([trial.passages for trial in trials])
    gold = np.bincount(plan.corpus.gold.passage, minlength=len(plan.fold))
    report = report_from(outcome.score, outcome.right, int(gold[tried].sum()), PRIOR_THRESHOLD)
    # With calibrated scores the best threshold is never above a half; only an easy corpus puts it there.
    report = replace(report, threshold=min(report.threshold, 0.5))
    if not plan.taught.all():
        # Invented lines say nothing of the precision on real ones, so nothing may be accepted on their word.
        return Report(report.threshold)
    figures = {
        "map": float(_average_precisions(outcome, gold)[tried].mean()),
        "gold_among_candidates": float(outcome.right.sum() / gold[tried].sum()),
    }
    return replace(report, figures=report.figures | figures)


def _average_precisions(outcome: Outcome, gold: Array) -> Array:
    order = np.lexsort((-outcome.score, outcome.passage))
    passage, right = outcome.passage[order], outcome.right[order]
    first, hits = pointers(passage, len(gold))[passage], np.concatenate(([0], np.cumsum(right)))
    precision = (hits[1:] - hits[first]) / (np.arange(len(order)) - first + 1)
    return np.asarray(np.bincount(passage, precision * right, len(gold)) / np.maximum(gold, 1))
