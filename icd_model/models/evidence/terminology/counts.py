"""How common each code and each stem was in training."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from icd_model.arrays import Flags, Floats


class Counts(NamedTuple):
    code: Floats
    """The labels of each code."""
    category: Floats
    coded: Floats
    """For each stem, and last for unknown ones, the log odds that a token of it is part of some evidence."""
    rarity: Floats
    """For each stem, its inverse frequency over passages."""
    used: Flags
    """Whether any entry has the stem."""


type Needs = NDArray[np.uint8]
"""(2, postings): the least coverage worth ranking, out of FULL_COVERAGE, in a report and then in a line."""
FULL_COVERAGE = 100
type Strong = NDArray[np.uint8]
"""By entry, the coverage from which a match in a report is ranked even if its code has a better one."""
