"""Which words the wordings of each part of the table use."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from icd_model.numerics.arrays import Floats, Indexes, pointers


class Usage:
    def __init__(
        self, stems: Sequence[str], codes: Sequence[str], stem: Indexes, code: Indexes, weight: Floats
    ) -> None:
        """The last three have an item for each stem of each wording. `codes` are sorted."""
        self.numbers, self._codes = {x: n for n, x in enumerate(stems)}, codes
        self.weights = np.zeros(len(stems) + 1, np.float32)
        """How telling each stem is. The last item is for unknown ones."""
        np.maximum.at(self.weights, stem, weight)
        keys = np.sort(stem.astype(np.int64) << 32 | code)
        self.starts, self.code = pointers(keys >> 32, len(stems)), keys.astype(np.int32)
        """By stem, the sorted numbers of the codes whose wordings have it."""

    def numbers_between(self, first: str, last: str) -> tuple[int, int]:
        """The first and past the last of the codes from one to the other, with those below it."""
        return bisect_left(self._codes, first), bisect_left(self._codes, f"{last}~")

    def share_of(self, stem: str, code: str) -> float:
        """Of a stem's uses, those that are in the wordings of a code and of the codes below it."""
        if (number := self.numbers.get(stem)) is None:
            return 0.0
        users = self.code[self.starts[number] : self.starts[number + 1]]
        return float(np.ptp(users.searchsorted(self.numbers_between(code, code))) / (len(users) + 1))

    def weight_of(self, stem: str) -> float:
        return float(self.weights[self.numbers.get(stem, -1)])
