"""How common each code and each stem was in training."""

from typing import NamedTuple

from icd_model.numerics.arrays import Flags, Floats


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
