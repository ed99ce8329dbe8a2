"""The chance that a passage's assigned codes are wholly right: none wrong, and none missed."""

from collections.abc import Iterable, Sequence
from math import exp, log, sumprod
from typing import NamedTuple

import numpy as np

from icd_model.numerics.arrays import Floats
from icd_model.records.calibration import PRECISIONS, Completeness, Skipping

DEPTH = 20
"""How many of a passage's codes the chance looks at."""
_FAINT = 0.02
"""Models list lower scores or not, as they please."""
_FEWEST = 10
_START = np.array([0.0, 1.0, 0.0, 0.0, 0.0])
"""The weights with which the chance is the plain product of the scores, from which the fit is held back."""


class Tried(NamedTuple):
    """A passage that was coded by a model which had not learned from it."""

    document: int
    characters: int
    scores: Sequence[tuple[float, bool]]
    """Each code's score, best first, and whether it was assigned."""
    is_right: bool


def chance_of(completeness: Completeness, scores: Iterable[tuple[float, bool]], characters: int) -> float:
    logit = sumprod(completeness.weights, _features(scores, characters))
    return min(1 / (1 + exp(-max(logit, -30))), completeness.ceiling)


def fit_completeness(tried: Sequence[Tried]) -> Completeness | None:
    """A logistic regression, which may promise no more than its surest passages have shown."""
    from scipy.optimize import minimize
    from scipy.special import expit

    if len(tried) < _FEWEST:
        return None
    features = np.array([_features(x.scores, x.characters) for x in tried])
    right = np.array([x.is_right for x in tried])

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, moved = features @ weights, weights - _START
        value = np.logaddexp(0, np.where(right, -logits, logits)).sum() + moved @ moved / 2
        return value, features.T @ (expit(logits) - right) + moved

    weights = minimize(loss, _START, jac=True, method="L-BFGS-B").x.round(4)
    logits = features @ weights
    order = np.argsort(-logits, kind="stable")
    # Two errors are assumed, so that a handful of right passages proves nothing.
    rates = np.cumsum(right[order]) / (np.arange(len(order)) + 3)
    ceiling = float(rates[np.append(np.diff(logits[order]) < 0, True)].max())
    _, document = np.unique([x.document for x in tried], return_inverse=True)
    chances = np.exp(np.bincount(document, np.log(np.minimum(expit(logits), ceiling) + 1e-12)))
    wholly = np.bincount(document, ~right) == 0
    skipping = (
        Skipping(target, float(skips.mean()), float(wholly[skips].mean()))
        for target in PRECISIONS
        if (skips := chances >= target).any()
    )
    return Completeness(tuple(weights.tolist()), ceiling, tuple(skipping))


def _features(scores: Iterable[tuple[float, bool]], characters: int) -> tuple[float, ...]:
    """The odds if the scores were independent, what the assigned codes cost of them, and the length."""
    sure = unsure = 1.0
    for rank, (score, is_assigned) in enumerate(scores):
        if is_assigned:
            sure *= score
        elif rank < DEPTH and score >= _FAINT:
            unsure *= 1 - score
    together = min(max(sure * unsure, 1e-4), 0.999)
    odds, length = log(together / (1 - together)), log(1 + characters / 50)
    return 1.0, odds, log(max(sure, 1e-4)), length, odds * length
