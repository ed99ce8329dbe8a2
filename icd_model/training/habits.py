"""Fits a site's habits: how much likelier than usual its coders are to report each kind of finding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from icd_model.numerics.arrays import Floats

_SPREADS = (0.3, 0.6, 1.0, 1.7)
"""How far a habit may be expected to move the log odds."""
_LEAST = 0.02


class Seen(NamedTuple):
    """One possible finding of a labelled report."""

    keys: tuple[str, ...]
    log_odds: float
    right: float
    weight: float
    fold: int


def fit_habits(seen: Sequence[Seen], folds: int) -> list[dict[str, float]]:
    """For each fold those of the others, and last those of all. All are empty if they do not help."""
    if not seen:
        return [{}] * (folds + 1)
    names = {name: n for n, name in enumerate(dict.fromkeys(x for own in seen for x in own.keys))}
    places = np.array([(row, names[x]) for row, own in enumerate(seen) for x in own.keys]).T
    has = sparse.csr_array((np.ones(places.shape[1]), tuple(places)), (len(seen), len(names)))
    odds, right, weight, fold = np.array([x[1:] for x in seen]).T

    def loss(moves: Floats, counted: Floats, spread: float = np.inf) -> tuple[float, Floats]:
        own = odds + has @ moves
        value = counted @ np.logaddexp(0, np.where(right > 0, -own, own)) + moves @ moves / 2 / spread**2
        return value, has.T @ (counted * (expit(own) - right)) + moves / spread**2

    def fitted(spread: float) -> list[Floats]:
        arguments = ((weight * (fold != x), spread) for x in range(folds + 1))
        return [minimize(loss, np.zeros(len(names)), x, jac=True, method="L-BFGS-B").x for x in arguments]

    tried: list[list[Floats]] = [[np.zeros(len(names))] * (folds + 1), *map(fitted, _SPREADS)]
    losses = [sum(loss(own[x], weight * (fold == x))[0] for x in range(folds)) for own in tried]
    best = tried[losses.index(min(losses))]
    return [
        {name: round(x, 2) for name, x in zip(names, own.tolist(), strict=True) if abs(x) >= _LEAST}
        for own in best
    ]
