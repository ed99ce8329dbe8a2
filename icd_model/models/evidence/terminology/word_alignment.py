"""IBM Model 1 (Brown et al., 1993): which word of one text stands for which word of its parallel text.

Two slots hold the target word 7, and only the source word 1 is beside both:

>>> found = ibm_model_1(np.array([0, 0, 1, 1]), np.array([1, 2, 1, 3]), np.array([7, 7, 7, 7]), 5, 0.3)
>>> int(found.source[found.probability.argmax()])
1
"""

from typing import NamedTuple

import numpy as np

from icd_model.numerics.arrays import Floats, Indexes


class WordAlignment(NamedTuple):
    source: Indexes
    """This and the next two have an item for each distinct pair of words."""
    target: Indexes
    probability: Floats
    """Of the target word, given the source word."""
    pair: Indexes
    """This and `credit` have an item a link."""
    credit: Floats
    """The link's expected count."""


def ibm_model_1(
    slot: Indexes,
    source: Indexes,
    target: Indexes,
    iterations: int,
    smoothing: float,
    *,
    initial: float = 1.0,
    weight: Floats | float = 1.0,
    unexplained: Floats | float = 0.0,
    uses: Floats | None = None,
) -> WordAlignment:
    """A slot is one occurrence of a target word, and a link joins it to a source word that may explain it.

    `weight` and `unexplained`, the mass of the null word, have an item a link. `uses` counts each source
    word; without it, a source word's probabilities sum to nearly 1.
    """
    size = int(target.max(initial=0)) + 1
    pairs, pair = np.unique(source * size + target, return_inverse=True)
    sources, targets = np.divmod(pairs, size)
    probability, credit = np.full(len(pairs), initial), np.zeros(len(slot))
    for _ in range(iterations):
        credit = probability[pair] / (np.bincount(slot, probability[pair])[slot] + unexplained) * weight
        counts = np.bincount(pair, credit, len(pairs))
        probability = counts / ((np.bincount(sources, counts) if uses is None else uses)[sources] + smoothing)
    return WordAlignment(sources, targets, probability, pair, credit)
