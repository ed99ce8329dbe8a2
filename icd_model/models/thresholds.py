"""From scores on labelled documents to the threshold for `assigned`, and those for accepting unseen."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike, NDArray

from icd_model.models.completeness import Tried, fit_completeness
from icd_model.models.examples import Example
from icd_model.records.calibration import PRECISIONS, Acceptance, Calibration, Thresholds
from icd_model.records.passages import PASSAGE_KINDS

type Ranking = Sequence[tuple[str, float]]
"""A passage's codes with their scores, best first."""


def thresholds_from(
    scores: ArrayLike, right: ArrayLike, gold_count: int, fallback: float = 0.5, least_accepted: float = 0
) -> tuple[Thresholds, float | None]:
    """The threshold of best F1 over (passage, code) pairs and that F1, or `fallback` if no pair is right."""
    order = np.argsort(-np.asarray(scores, dtype=np.float64), kind="stable")
    falling = np.asarray(scores, dtype=np.float64)[order]
    hits = np.cumsum(np.asarray(right, dtype=bool)[order])
    if not hits.any():
        return Thresholds(fallback), None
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
    return Thresholds(float(thresholds[best]), tuple(acceptance)), float(f1[best])


def report_on(rankings: Iterable[Ranking], gold: Sequence[Example], fallback: float = 0.5) -> Calibration:
    """From one ranking of each example. A kind with no examples is assigned as the other is."""
    scores: dict[str, list[float]] = {kind: [] for kind in PASSAGE_KINDS}
    right: dict[str, list[bool]] = {kind: [] for kind in PASSAGE_KINDS}
    pairs = list(zip(rankings, gold, strict=True))
    for ranking, example in pairs:
        scores[example.kind] += [score for _, score in ranking]
        right[example.kind] += [code in example.codes for code, _ in ranking]
    mainly, other = sorted(PASSAGE_KINDS, key=lambda kind: -sum(example.kind == kind for example in gold))
    found, figures = {}, {}
    for kind in (mainly, other):
        count = sum(len(example.codes) for example in gold if example.kind == kind)
        found[kind], f1 = thresholds_from(scores[kind], right[kind], count, fallback)
        fallback = found[kind].assigned
        tried = [_tried(n, *pair, fallback) for n, pair in enumerate(pairs) if pair[1].kind == kind]
        found[kind] = replace(found[kind], completeness=fit_completeness(tried))
        if kind == mainly and f1 is not None:
            figures["f1"] = f1
    return Calibration(found["reports"], found["lines"], mainly, figures)


def _tried(number: int, ranking: Ranking, example: Example, threshold: float) -> Tried:
    scores = sorted(((float(score), bool(score >= threshold)) for _, score in ranking), reverse=True)
    is_right = {code for code, score in ranking if score >= threshold} == set(example.codes)
    return Tried(number, len(example.text), scores, is_right)


def best_first(scores: NDArray[np.floating], top: int, threshold: float = np.inf) -> NDArray[np.intp]:
    """Where the `top` positive scores and all that reach the threshold stand; ties by position."""
    floor = np.partition(scores, -top)[-top] if 0 < top < len(scores) else 0.0
    kept = np.flatnonzero((scores >= min(floor, threshold)) & (scores > 0))
    kept = kept[np.argsort(-scores[kept], kind="stable")]
    return kept[: max(top, np.count_nonzero(scores[kept] >= threshold))]
