"""Numbers each distinct spelling of a word, so that what depends on it alone is worked out once."""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from icd_model.languages.folding import fold
from icd_model.numerics.arrays import Flags, Hashes, Indexes, Offsets, mix
from icd_model.numerics.compiled import compiled

_WITHIN_A_WORD = re.compile(r"-\r?\n|\.")


class Spellings:
    """It only grows. To bound its memory, start another."""

    def __init__(self) -> None:
        self.typed: list[str] = []
        self.forms: list[str] = []
        """Those spellings, folded."""
        self._hashes, self._slots = np.zeros(0, np.int64), np.zeros(0, np.int32)
        self._worked_out: dict[Hashable, NDArray[Any]] = {}

    def number(self, text: str, start: Offsets, end: Offsets, hashes: Hashes, is_word: Flags) -> Indexes:
        """For each token of a text, its place in `forms`, or -1 for punctuation."""
        count = len(self.forms)
        if count + len(hashes) >= len(self._slots):
            known, size = self._hashes[:count], 2 << (count + len(hashes)).bit_length()
            self._hashes, self._slots = np.empty(size, np.int64), np.zeros(size, np.int32)
            _number(known, np.ones(count, bool), self._slots, self._hashes, 0)
        form, new = _number(hashes, is_word, self._slots, self._hashes, count)
        typed = [text[x:y] for x, y in zip(start[new].tolist(), end[new].tolist(), strict=True)]
        typed = [x if x.isalnum() else _WITHIN_A_WORD.sub("", x) for x in typed]
        self.typed += typed
        self.forms += map(fold, typed)
        return form

    def each(
        self, work: Callable[..., ArrayLike], *arguments: Hashable, as_typed: bool = False
    ) -> NDArray[Any]:
        """What `work(forms, *arguments)` gives each form, and a last 0 for punctuation."""
        known = self._worked_out.get(name := (work, arguments), np.zeros(1, bool))
        if (forms := (self.typed if as_typed else self.forms)[len(known) - 1 :]) or not self.forms:
            known = self._worked_out[name] = np.concatenate((known[:-1], work(forms, *arguments), known[-1:]))
        return known


def are_capitals(typed: Sequence[str]) -> Flags:
    return np.fromiter(map(str.isupper, typed), bool, len(typed))


def are_among(forms: Sequence[str], words: frozenset[str]) -> Flags:
    return np.fromiter(map(words.__contains__, forms), bool, len(forms))


@compiled
def _number(
    hashes: Hashes, is_word: Flags, slots: Indexes, known: Hashes, count: int
) -> tuple[Indexes, Indexes]:
    """Also gives the first token of each new spelling."""
    form, new, added = np.full(len(hashes), -1, np.int64), np.empty(len(hashes), np.int64), 0
    for token in range(len(hashes)):
        if is_word[token]:
            at = mix(hashes[token], 0) & (len(slots) - 1)
            while slots[at] and known[slots[at] - 1] != hashes[token]:
                at = (at + 1) & (len(slots) - 1)
            if not slots[at]:
                known[count + added], new[added], slots[at] = hashes[token], token, count + added + 1
                added += 1
            form[token] = slots[at] - 1
    return form, new[:added]
