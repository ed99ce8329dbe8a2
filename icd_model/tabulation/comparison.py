"""Comparability ratios between two codings of the same deaths (Anderson et al. 2001)."""

from collections import Counter
from collections.abc import Hashable, Iterable
from math import exp, sqrt

import msgspec

from icd_model.tabulation.counts import Rows

_COMMON = 0.01
_FEWEST = 20
_TOLERANCE = 1.05
_CLEAR = 3.0
"""In standard errors. A list has some thirty common causes, and at 1.96 chance alone would move one."""


class Comparison(msgspec.Struct, frozen=True):
    cause: str
    new: int
    old: int
    moved: int
    """The deaths that only one of the two runs counts here."""

    @property
    def ratio(self) -> float | None:
        return self.new / self.old if self.old else None

    def interval(self, errors: float = 1.96) -> tuple[float, float]:
        """Of the ratio. The runs share their deaths, so only those that moved add to its variance."""
        new, old = self.new or 0.5, self.old or 0.5
        spread = exp(errors * sqrt(self.moved / (new * old)))
        return self.new / old / spread, new / old * spread

    def is_clear_shift(self, deaths: int) -> bool:
        """Whether a common cause has surely changed by more than a twentieth."""
        if max(self.new, self.old) < max(_FEWEST, _COMMON * deaths):
            return False
        low, high = self.interval(_CLEAR)
        return not self.new or not self.old or low > _TOLERANCE or high < 1 / _TOLERANCE


def compare_causes[Key: Hashable](
    pairs: Iterable[tuple[Key, Key]], classification: Rows[Key]
) -> list[Comparison]:
    """For each death, its new cause and its old. Gives an item for each of the classification's rows."""
    new, old, moved = Counter[int](), Counter[int](), Counter[int]()
    for (first, second), number in Counter(pairs).items():
        now, before = set(classification.rows_of(first)), set(classification.rows_of(second))
        for counts, rows in ((new, now), (old, before), (moved, now ^ before)):
            counts.update(dict.fromkeys(rows, number))
    return [Comparison(x.name, new[row], old[row], moved[row]) for row, x in enumerate(classification.groups)]
