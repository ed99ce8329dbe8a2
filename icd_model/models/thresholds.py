"""From scores on labelled documents to the threshold for `assigned`, and those for accepting unseen."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from icd_model.models.passages import Example
from icd_model.models.protocol import Acceptance, Report

PRECISIONS = (0.90, 0.95, 0.98)

type Ranking = Sequence[tuple[str, float]]
"""A passage's codes with their scores, best first."""


def report_from(
    scores: ArrayLike, right: ArrayLike, gold_count: int, fallback: float = 0.5, least_accepted: float = 0
) -> Report:
    """The threshold of best F1 over (document, code) pairs, or `fallback` if no pair is right."""
    order = np.argsort(-np.asarray(scores, dtype=np.float64), kind="stable")
    falling = np.asarray(scores, dtype=np.float64)[order]
    hits = np.cumsum(np.asarray(right, dtype=bool)[order])
    if not hits.any():
        return Report(fallback)
    # A threshold cannot part equal scores.
    cuts = np.flatnonzero(np.append(falling[1:] < falling[:-1], True))
    thresholds, hits, taken = falling[cuts], hits[cuts], cuts + 1
    f1 = 2 * hits / (taken + gold_count)
    best = int(f1.argmax())
    acceptance = []
    for precision in PRECISIONS:
        # Two errors are assumed, so that a handful of right pairs proves nothing.
        precise = hits >= precision * (taken + 2)
        reached = np.flatnonzero((precise & (thresholds >= least_accepted))[: best + 1])
        if reached.size:
            at = reached[-1]
            shares = float(taken[at] / taken[best]), float(hits[at] / gold_count)
            acceptance.append(Acceptance(precision, float(thresholds[at]), *shares))
    return Report(float(thresholds[best]), tuple(acceptance), {"f1": float(f1[best])})


def report_on(rankings: Iterable[Ranking], gold: Sequence[Example], fallback: float = 0.5) -> Report:
    """As `report_from`, for one ranking of each example."""
    scores, right = [], []
    for ranking, example in zip(rankings, gold, strict=True):
        scores += [score for _, score in ranking]
        right += [code in example.codes for code, _ in ranking]
    return report_from(scores, right, sum(len(example.codes) for example in gold), fallback)


def best_first(scores: NDArray[np.float64], top: int, threshold: float = np.inf) -> NDArray[np.intp]:
    """Where the `top` positive scores and all that reach the threshold stand; ties by position."""
    floor = np.partition(scores, -top)[-top] if 0 < top < len(scores) else 0.0
    kept = np.flatnonzero((scores >= min(floor, threshold)) & (scores > 0))
    kept = kept[np.argsort(-scores[kept], kind="stable")]
    return kept[: max(top, np.count_nonzero(scores[kept] >= threshold))]
