"""For each posting, two stems of which the text must have one, or its entry cannot be covered enough.

They take a few bytes, so that matching passes over most postings without reading them.
"""

import numpy as np
from numpy.typing import NDArray

from icd_model.models.evidence.terminology.index import IS_TERM, OTHER_SHARES, OTHER_STEMS, Index

type Gates = NDArray[np.uint32]
"""(postings, 2): places in a table of the stems within reach, first of descriptions and then of terms.

Each half has a further stem that is never there. After them comes one that always is.
"""


def gates_of(index: Index, coverage: float) -> Gates:
    """For the coverage that each posting's entry must exceed."""
    stems, first = len(index.tiers) + 1, 1 - index.payloads[:, OTHER_SHARES]
    gates = index.postings[:, OTHER_STEMS : OTHER_STEMS + 2] + stems * index.postings[:, IS_TERM, None]
    gates[:, 1] = np.where(first < coverage, gates[:, 0], gates[:, 1])
    gates[first - index.payloads[:, OTHER_SHARES + 1] >= coverage] = 2 * stems
    return gates.astype(np.uint32)
