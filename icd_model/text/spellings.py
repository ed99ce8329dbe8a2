"""Numbers each distinct spelling of a word, so that what depends on it alone is worked out once."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from icd_model.arrays import Flags, Hashes, Indexes, Offsets, mix
from icd_model.compiled import compiled
from icd_model.text.folding import fold

_WITHIN_A_WORD = re.compile(r"-\r?\n|\.")
_HEAD = 3
"""The length of the shortest beginning."""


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

    def each(self, work: Callable[..., ArrayLike], *arguments: Hashable) -> NDArray[Any]:
        """What `work(forms, *arguments)` gives each form, and a last 0 for punctuation."""
        return self._remembered((work, arguments), lambda forms: work(forms, *arguments))

    def beginning(self, beginnings: Iterable[str]) -> Flags:
        """As `each`: whether a form starts with any of them."""
        wanted, heads = tuple(beginnings), self.each(_hashed_heads)

        def begin(forms: Sequence[str]) -> Flags:
            found = np.isin(heads[-1 - len(forms) : -1], _hashed_heads(wanted))
            found[found] = [forms[at].startswith(wanted) for at in np.flatnonzero(found).tolist()]
            return found

        return self._remembered(wanted, begin)

    def _remembered(self, name: Hashable, work: Callable[[Sequence[str]], ArrayLike]) -> NDArray[Any]:
        known = self._worked_out.get(name, np.zeros(1, bool))
        if (forms := self.forms[len(known) - 1 :]) or not self.forms:
            known = self._worked_out[name] = np.concatenate((known[:-1], work(forms), known[-1:]))
        return known


def _hashed_heads(forms: Sequence[str]) -> Hashes:
    return np.array([hash(form[:_HEAD]) for form in forms], np.int64)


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
