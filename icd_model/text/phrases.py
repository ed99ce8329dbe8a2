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


class PhraseFinder[T]:
    def __init__(self, phrases: Iterable[tuple[str, T]], crosses_sentences: bool = False) -> None:
        """Each phrase is folded, and comes with its meaning."""
        self._by_opening: dict[str, list[tuple[list[str], T]]] = defaultdict(list)
        for words, meaning in sorted(((x.split(), y) for x, y in phrases if x), key=lambda x: -len(x[0])):
            self._by_opening[words[0]].append((words[1:], meaning))
        self._openings, self._crosses = frozenset(self._by_opening), crosses_sentences

    def find(self, analysis: Analysis) -> Mapping[int, list[Found[T]]]:
        """By passage, in order. Of those that start at one word, the longest comes first."""
        tokens, found = analysis.tokens, defaultdict(list)
        spoken = np.flatnonzero(tokens.symbol >= WORD)
        form, starts = tokens.form[spoken], spoken.searchsorted(tokens.starts)
        opening = np.flatnonzero(tokens.spellings.each(are_among, self._openings)[form])
        passages, forms, bounds = starts.searchsorted(opening, "right") - 1, tokens.forms, starts.tolist()
        for at, passage in zip(opening.tolist(), passages.tolist(), strict=True):
            following = [forms[x] for x in form[at : min(at + 12, bounds[passage + 1])].tolist()]
            for rest, meaning in self._by_opening[following[0]]:
                past = at + 1 + len(rest)
                if len(rest) >= len(following):
                    following = [forms[x] for x in form[at : min(past, bounds[passage + 1])].tolist()]
                if following[1 : 1 + len(rest)] == rest and (
                    not rest or self._crosses or tokens.pause[spoken[at + 1 : past]].max() < SENTENCE
                ):
                    span = Span(int(tokens.start[spoken[at]]), int(tokens.end[spoken[past - 1]]))
                    found[passage].append(Found(meaning, span, at - bounds[passage], past - bounds[passage]))
        return found


def longest[T](found: Iterable[Found[T]]) -> list[Found[T]]:
    """From the left, each that overlaps none before it."""
    kept: list[Found[T]] = []
    for each in found:
        if not kept or each.first >= kept[-1].past:
            kept.append(each)
    return kept
