"""Finds listed phrases in a batch, as whole words within one sentence.

>>> from icd_model.records.passages import Passage
>>> from icd_model.text.analysis import analyse
>>> finder = PhraseFinder([("sulfa", "drug"), ("heart failure", "disease"), ("heart", "organ")])
>>> [x.meaning for x in finder.find(analyse([Passage(0, "Sulfate. Heart failure.")], None))[0]]
['disease', 'organ']
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from icd_model.records.documents import Span
from icd_model.text.analysis import Analysis
from icd_model.text.spellings import are_among
from icd_model.text.tokeniser import SENTENCE, WORD


class Found[T](NamedTuple):
    meaning: T
    span: Span
    first: int
    """With `past`, its place among the passage's words."""
    past: int


class _Node[T](NamedTuple):
    """Of a trie of words."""

    meanings: list[T]
    following: dict[str, "_Node[T]"]


class PhraseFinder[T]:
    def __init__(self, phrases: Iterable[tuple[str, T]], crosses_sentences: bool = False) -> None:
        """Each phrase is folded, and comes with its meaning."""
        self._root, self._crosses = _Node[T]([], {}), crosses_sentences
        for phrase, meaning in phrases:
            node = self._root
            for word in phrase.split():
                node = node.following.get(word) or node.following.setdefault(word, _Node([], {}))
            node.meanings.append(meaning)
        self._openings = frozenset(self._root.following)

    def find(self, analysis: Analysis) -> Mapping[int, list[Found[T]]]:
        """By passage, in order. Of those that start at one word, the longest comes first."""
        tokens, found = analysis.tokens, defaultdict(list)
        spoken = np.flatnonzero(tokens.symbol >= WORD)
        form, starts = tokens.form[spoken], spoken.searchsorted(tokens.starts)
        opening = np.flatnonzero(tokens.spellings.each(are_among, self._openings)[form])
        passages, forms, bounds = starts.searchsorted(opening, "right") - 1, tokens.forms, starts.tolist()
        words, stops = form.tolist(), (tokens.pause[spoken] >= SENTENCE).tolist()
        for at, passage in zip(opening.tolist(), passages.tolist(), strict=True):
            path, first = [self._root.following[forms[words[at]]]], at - bounds[passage]
            for later in range(at + 1, bounds[passage + 1]):
                node = path[-1].following.get(forms[words[later]])
                if not node or (stops[later] and not self._crosses):
                    break
                path.append(node)
            for length in range(len(path), 0, -1):
                for meaning in path[length - 1].meanings:
                    span = Span(int(tokens.start[spoken[at]]), int(tokens.end[spoken[at + length - 1]]))
                    found[passage].append(Found(meaning, span, first, first + length))
        return found


def longest[T](found: Iterable[Found[T]]) -> list[Found[T]]:
    """From the left, each that overlaps none before it."""
    kept: list[Found[T]] = []
    for each in found:
        if not kept or each.first >= kept[-1].past:
            kept.append(each)
    return kept
