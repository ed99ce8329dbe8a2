"""The rows that the feature functions fill, one a match."""

from typing import NamedTuple

import numpy as np

from icd_model.models.evidence.features.columns import KEYS
from icd_model.numerics.arrays import Hashes, Indexes, Matrix

TOKENS_KEPT = 8


class Described(NamedTuple):
    features: Matrix
    """A column a `Feature`, and then room for the others."""
    keys: Hashes
    """A column a `Key`, with 0 where it does not apply."""
    tokens: Indexes
    """The first few of the match's tokens in order, then -1."""
    first: Indexes
    last: Indexes


def empty_rows(rows: int, columns: int) -> Described:
    return Described(
        np.zeros((rows, columns), np.float32),
        np.zeros((rows, KEYS), np.int64),
        np.full((rows, TOKENS_KEPT), -1, np.int32),
        np.empty(rows, np.int64),
        np.empty(rows, np.int64),
    )
