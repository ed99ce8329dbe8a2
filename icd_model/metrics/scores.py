"""Metrics over many documents, with 95% intervals from resampling the documents."""

from array import array
from collections.abc import Iterable
from itertools import chain

import msgspec
import numpy as np
from numpy.typing import NDArray

from icd_model.codes.spelling import System
from icd_model.labels import for_system
from icd_model.metrics.tallies import Tally, tally_result
from icd_model.records.documents import Document
from icd_model.records.results import Result

RESAMPLES = 1000

type _Counts = NDArray[np.float64]

# Each metric is a factor, times one sum, over the sum of some others.
_RATIOS = {
    "map": (1, "average_precision", ["rankings"]),
    "precision": (1, "right", ["assigned"]),
    "recall": (1, "right", ["gold"]),
    "f1": (2, "right", ["assigned", "gold"]),
    "first_code_accuracy": (1, "first_right", ["rankings_with_gold"]),
    "primary_cause_recall": (1, "primary_found", ["primaries"]),
    "underlying_cause_accuracy": (1, "cause_right", ["primaries"]),
    "skip_review": (1, "skipped", ["documents"]),
    "skipped_wholly_right": (1, "skipped_right", ["skipped"]),
    "evidence_precision": (1, "evidence_right", ["evidence_given"]),
    "evidence_recall": (1, "evidence_right", ["evidence_gold"]),
    "evidence_f1": (2, "evidence_right", ["evidence_given", "evidence_gold"]),
}
_WIDTH = len(Tally._fields)


class Estimate(msgspec.Struct, frozen=True):
    value: float
    low: float
    high: float


def summarise(tallies: Iterable[Tally], resamples: int = RESAMPLES) -> dict[str, Estimate]:
    """The metrics by name. Those of causes, skipping and evidence come only where there is any to score."""
    counts = _matrix(tallies)
    total = Tally(*counts.sum(axis=0))
    sums = _resampled_sums(counts, resamples)
    absent: tuple[str, ...] = () if total.primaries else ("primary",)
    absent += () if total.primaries and total.causes_given else ("underlying",)
    if total.causes_given and not total.rankings and not total.gold:
        absent += ("map", "precision", "recall", "f1", "first", "primary")
    absent += () if total.skipped else ("skipped",) if total.documents else ("skip",)
    absent += () if total.evidence_gold and total.evidence_given else ("evidence",)
    return {name: _estimate(_metric(name, sums)) for name in _RATIOS if not name.startswith(absent)}


def score_results(coded: Iterable[tuple[Document, Result]], system: System) -> dict[str, Estimate]:
    """Scores what `Predictor.stream` gives against the documents' own labels, where they have any."""
    labelled = ((document, result) for document, result in coded if document.is_coded)
    return summarise(tally_result(for_system(document, system), result) for document, result in labelled)


def paired_difference(
    new: Iterable[Tally], old: Iterable[Tally], metric: str = "map", resamples: int = RESAMPLES
) -> Estimate:
    """`new` less `old`, which tally the same documents in the same order and are resampled together."""
    sums = _resampled_sums(np.hstack([_matrix(new), _matrix(old)]), resamples)
    return _estimate(_metric(metric, sums[:, :_WIDTH]) - _metric(metric, sums[:, _WIDTH:]))


def _matrix(tallies: Iterable[Tally]) -> _Counts:
    return np.array(array("d", chain.from_iterable(tallies))).reshape(-1, _WIDTH)


def _resampled_sums(counts: _Counts, resamples: int) -> _Counts:
    """The true sums, then those of each resample. Equal rows are drawn together, which suits certificates."""
    sums = np.tile(counts.sum(axis=0), (resamples + 1, 1))
    if len(counts):
        rows, repeats = np.unique(counts, axis=0, return_counts=True)
        random = np.random.default_rng(0)
        for index in range(1, resamples + 1):
            sums[index] = random.multinomial(len(counts), repeats / len(counts)) @ rows
    return sums


def _metric(name: str, sums: _Counts) -> _Counts:
    factor, above, below = _RATIOS[name]
    divisor = sums[:, [Tally._fields.index(field) for field in below]].sum(axis=1)
    ratios: _Counts = factor * sums[:, Tally._fields.index(above)] / np.maximum(divisor, 1)
    return ratios


def _estimate(values: _Counts) -> Estimate:
    low, high = np.percentile(values[1:] if len(values) > 1 else values, [2.5, 97.5])
    return Estimate(float(values[0]), float(low), float(high))
