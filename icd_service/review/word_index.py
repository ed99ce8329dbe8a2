"""Ranks codes by how well one of their wordings fits some typed words."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from icd_model.languages.folding import fold_phrase
from icd_model.languages.language import load_language
from icd_service.review.wordings import Wording

_MOST_WORDS = 8
_BEGUN, _INFLECTED, _MISTYPED = 0.9, 0.8, 0.7
"""What a word counts for when it is not the very one that was typed."""
_TERM = 0.15
_CANDIDATES = 400


class WordIndex:
    def __init__(self, wordings: Iterable[Wording], standing: Mapping[str, float], language: str) -> None:
        """`standing` is added to the score of each of a code's wordings."""
        spoken = load_language(language)
        self._function_words = set(spoken.function_words.split())
        unspecified = re.compile(spoken.unspecified)
        holders: dict[str, list[int]] = defaultdict(list)
        self._codes: list[str] = []
        lengths, bonuses = [], []
        for number, (text, code, is_term, share) in enumerate(wordings):
            folded = fold_phrase(text)
            for word in set(folded.split()):
                holders[word].append(number)
            self._codes.append(code)
            lengths.append(len(self._telling(unspecified.sub(" ", folded))) or 1)
            bonuses.append(standing.get(code, 0) + _TERM * (2 * share - 1) * is_term - len(folded) / 10_000)
        self._words = sorted(holders)
        self._holders = [np.array(holders[word], np.int32) for word in self._words]
        self._lengths, self._bonuses = np.array(lengths, np.float32), np.array(bonuses, np.float32)

    def ranked(self, phrases: Iterable[str]) -> dict[str, float]:
        """The codes of the wordings with the most words of a folded phrase, best first, and their scores."""
        best = np.zeros(len(self._codes), np.float32)
        for phrase in phrases:
            np.maximum(best, self._scores(self._telling(phrase) or phrase.split()), out=best)
        found = np.flatnonzero(best > 0)
        if len(found) > _CANDIDATES:
            found = found[np.argpartition(-best[found], _CANDIDATES)[:_CANDIDATES]]
        ranked: dict[str, float] = {}
        for at in found[np.argsort(-best[found], kind="stable")]:
            ranked.setdefault(self._codes[at], float(best[at]))
        return ranked

    def _telling(self, phrase: str) -> list[str]:
        return [x for x in dict.fromkeys(phrase.split()) if len(x) == 1 or x not in self._function_words]

    def _scores(self, words: Sequence[str]) -> NDArray[np.float32]:
        words = words[:_MOST_WORDS]
        fit, count = np.zeros((2, len(self._codes)), np.float32)
        for word in words:
            own = self._fits(word)
            fit += own
            count += own > 0
        score = 1 + 2 * fit / len(words) + np.minimum(count / self._lengths, 1) + self._bonuses
        enough = count >= max(float(count.max(initial=0)), len(words) / 2)
        return np.where(enough, score, 0).astype(np.float32)

    def _fits(self, word: str) -> NDArray[np.float32]:
        fits = np.zeros(len(self._codes), np.float32)
        begun = self._beginning(word)
        alike = [(at, _MISTYPED) for at in self._near(word, is_known=bool(begun))]
        if len(word) > 4:
            root = self._beginning(word.removesuffix("s")[:-1])
            alike += [(at, _INFLECTED) for at in root if len(self._words[at]) <= len(word) + 2]
        alike += [(at, 1 if self._words[at] == word else _BEGUN) for at in begun]
        for at, fit in alike:
            fits[self._holders[at]] = fit
        return fits

    def _beginning(self, start: str) -> range:
        return range(bisect_left(self._words, start), bisect_left(self._words, f"{start}\U0010ffff"))

    def _near(self, word: str, is_known: bool) -> list[int]:
        """A known word may be a typo that was learned, but two letters already part `hyper` from `hypo`."""
        if len(word) < (7 if is_known else 4):
            return []
        edits = 1 if is_known or len(word) < 8 else 2
        near = process.extract(word, self._words, scorer=OSA.distance, score_cutoff=edits, limit=20)
        return [at for _, distance, at in near if is_known or distance == near[0][1]]
