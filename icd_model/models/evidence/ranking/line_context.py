"""Lets the rest of a certificate choose among the codes that people give to one wording.

`COVID-19` is U07.1 beside some lines and U07.2 beside others. A conditional logit (McFadden 1974) learns how
each circumstance shifts a code's odds from those that its wording has alone.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from icd_model.languages.folding import fold_phrase
from icd_model.numerics.arrays import ODD, Flags, Floats, Hashes, Indexes, owners_of, runs
from icd_model.records.passages import Passage
from icd_model.records.results import RankedCode

_FILE = "line_context.npz"
_RIVALS = 6
_COMMON = 5
"""The lines that a wording needs before it is learned from."""
_FEWEST, _MOST = 1000, 100_000
_WORDS = 40
_PENALTY = 25.0
_NEGLIGIBLE = 0.02
_SIEVE = 1 << 19


class LineContext(NamedTuple):
    keys: Hashes
    """Sorted. Each stands for a code with a circumstance, or for those two with a wording."""
    weights: Floats

    @classmethod
    def fit(cls, passages: Sequence[Passage]) -> Self | None:
        """None unless many lines share a wording and differ in their code."""
        from scipy import sparse
        from scipy.optimize import minimize

        lines = [x for x, own in enumerate(passages) if own.line is not None and len(own.labels) == 1]
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for line in lines:
            counts[_folded(passages[line].text)][passages[line].labels[0].code] += 1
        rivals = {
            x: dict(own.most_common(_RIVALS))
            for x, own in counts.items()
            if len(own) > 1 and own.total() >= _COMMON
        }
        lines = [x for x in lines if passages[x].labels[0].code in rivals.get(_folded(passages[x].text), ())][
            -_MOST:
        ]
        if len(lines) < _FEWEST:
            return None
        rows = [(x, *pair) for x in lines for pair in rivals[_folded(passages[x].text)].items()]
        keys, row = _keys(passages, [(line, code) for line, code, _ in rows])
        known, column = np.unique(keys, return_inverse=True)
        design = sparse.csr_array((np.ones(len(row)), (row, column)), (len(rows), len(known)))
        alone, right = (
            np.log([n for *_, n in rows]),
            np.array([passages[x].labels[0].code == y for x, y, _ in rows]),
        )
        group = np.searchsorted(lines, [line for line, *_ in rows])

        def loss(weights: Floats) -> tuple[float, Floats]:
            odds = np.exp(alone + (design @ weights).clip(-30, 30))
            shares = odds / np.bincount(group, odds)[group]
            value = _PENALTY * (weights @ weights) / 2 - np.log(shares[right]).sum()
            return value, design.T @ (shares - right) + _PENALTY * weights

        found = minimize(
            loss, np.zeros(len(known)), jac=True, method="L-BFGS-B", options={"maxiter": 40, "maxcor": 4}
        )
        kept = np.abs(found.x) > _NEGLIGIBLE
        return cls(known[kept], found.x[kept]) if kept.any() else None

    def rescore(self, passages: Sequence[Passage], ranked: Sequence[list[RankedCode]]) -> None:
        """The rivals for the words of a line's first code share out their scores anew."""
        groups = [
            (line, rivals, total)
            for line, codes in enumerate(ranked)
            if len(codes) > 1 and passages[line].line is not None
            if len(rivals := [code for code in codes[:_RIVALS] if code.overlaps(codes[0])]) > 1
            # Scores that add up to more than one are of codes that go together, and not of rivals.
            if (total := sum(code.score for code in rivals)) <= 1.1
        ]
        pairs = [(line, code.code) for line, codes, _ in groups for code in codes]
        if not pairs:
            return
        keys, row = _keys(passages, pairs)
        is_known = self._may_hold(keys)
        keys, row = keys[is_known], row[is_known]
        place = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        shifts = iter(
            np.exp(np.bincount(row, self.weights[place] * (self.keys[place] == keys), len(pairs))).tolist()
        )
        for line, codes, total in groups:
            odds = [code.score * next(shifts) for code in codes]
            whole = sum(odds)
            for code, own in zip(codes, odds, strict=True):
                code.score = round(min(total * own / whole, max(code.score, 0.99)), 4)
            ranked[line].sort(key=lambda code: -code.score)

    def _may_hold(self, keys: Hashes) -> Flags:
        """Most keys have no weight, and their last bits show that sooner than a search."""
        held = np.zeros(_SIEVE, bool)
        held[self.keys & (_SIEVE - 1)] = True
        return np.asarray(held[keys & (_SIEVE - 1)])

    def save(self, folder: Path) -> None:
        np.savez(folder / _FILE, keys=self.keys, weights=self.weights)

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        if not (folder / _FILE).exists():
            return None
        with np.load(folder / _FILE) as saved:
            return cls(saved["keys"], saved["weights"])


def _keys(passages: Sequence[Passage], pairs: Sequence[tuple[int, str]]) -> tuple[Hashes, Indexes]:
    """Every key of each passage with a code, and the place among the pairs that each key is of."""
    circumstances = _circumstances(passages)
    line = np.array([line for line, _ in pairs])
    items, starts = runs(np.cumsum([0, *map(len, circumstances)]), line)
    row = owners_of(starts)
    around = np.array([each for own in circumstances for each in own], np.int64)[items]
    wording = np.array([_hash(_folded(passage.text)) for passage in passages], np.int64)[line]
    plain = np.array([_hash(code) for _, code in pairs], np.int64)[row] * ODD + around
    return np.concatenate((plain, plain * ODD + wording[row])), np.concatenate((row, row))


def _circumstances(passages: Sequence[Passage]) -> list[list[int]]:
    found: list[list[int]] = []
    for _, group in groupby(passages, lambda passage: passage.document):
        lines = list(group)
        marks = [_marks(line.text) if line.line is not None else () for line in lines]
        for place, (_, text, number, sex, age, *_) in enumerate(lines):
            band = age if age is None else -1 if age < 1 else int(age // 15)
            own = (
                f"own {text[:200]}",
                f"line {number}",
                f"{number} of {len(lines)}",
                f"sex {sex}",
                f"age {band}",
            )
            near = marks[max(place - _RIVALS, 0) : place] + marks[place + 1 : place + _RIVALS]
            found.append([*map(_hash, own), *dict.fromkeys(mark for other in near for mark in other)])
    return found


@lru_cache(maxsize=20_000)
def _marks(text: str) -> tuple[int, ...]:
    """A line as its neighbours see it: just as it was typed, which tells of its writer, and word by word."""
    return _hash(f"other {text[:200]}"), *map(_hash, _folded(text).split()[:_WORDS])


def _folded(text: str) -> str:
    return _short_folded(text[:200])


_short_folded = lru_cache(maxsize=20_000)(fold_phrase)


@lru_cache(maxsize=100_000)
def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)
