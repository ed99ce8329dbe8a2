"""From scored candidates to ranked codes with their evidence."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise, repeat
from typing import Any

import numpy as np

from icd_model.models.evidence.features.columns import Feature
from icd_model.models.evidence.ranking.scored import Scored, probability
from icd_model.models.evidence.retrieval.candidates import Query
from icd_model.numerics.arrays import (
    Flags,
    Indexes,
    descending,
    pointers,
    stable_order,
)
from icd_model.numerics.compiled import compiled
from icd_model.records.documents import Span
from icd_model.records.results import RankedCode

_ANY_FINDING = 0.02
"""A passage whose best code scores less has no finding, and gets no codes."""
_AS_GOOD = 1.5
_SIBLINGS = 0.75
"""How much the other codes of its category count for a line's code."""


class Names:
    """The words for the numbers of codes and of entries."""

    def __init__(self, codes: Sequence[str], describe: Callable[[str], str], entries: Sequence[str]) -> None:
        self._codes, self.entries = codes, entries
        self._describe, self._is_named = describe, np.zeros(len(codes), bool)
        self._named = np.empty(len(codes), object), np.empty(len(codes), object)

    def of(self, numbers: Indexes) -> list[list[str]]:
        """Their codes, and their descriptions."""
        codes, descriptions = self._named
        for number in np.unique(numbers[~self._is_named[numbers]]).tolist():
            codes[number], descriptions[number] = self._codes[number], self._describe(self._codes[number])
        self._is_named[numbers] = True
        return [codes.take(numbers).tolist(), descriptions.take(numbers).tolist()]


def decode(query: Query, scored: Scored, names: Names, threshold: float, top: int) -> list[list[RankedCode]]:
    """The ranked codes of each passage. They are all reports, or all lines."""
    found, score, tokens = scored.matches, probability(scored.logit), query.batch.tokens
    lines = [passage.line for passage in query.passages]
    passage, code = found.passage[scored.leader], found.code[scored.leader]
    order = np.argsort(passage << 40 | (10_000 * (1 - score)).round().astype(np.int64) << 24 | code)
    starts = pointers(passage, len(lines))[passage[order]]
    listed = (
        (np.arange(len(order)) - starts < top)
        & (score[order] >= scored.floor)
        & (score[order[starts]] >= _ANY_FINDING)
    )
    order = order[listed | (score[order] >= threshold)]

    place = np.full(len(score), -1)
    place[order] = np.arange(len(order))
    rows = np.flatnonzero(place[scored.group] >= 0)
    merit = scored.match_logit[rows] - np.log1p(np.exp(-scored.placement[rows].clip(-80)))
    rows = rows[descending(merit)]
    rows = rows[stable_order(place[scored.group[rows]])]
    rows = rows[_mentions(rows, scored, len(tokens.start))]
    spans = tuple(map(Span, tokens.start[found.first[rows]].tolist(), tokens.end[found.last[rows]].tolist()))
    bounds = pointers(place[scored.group[rows]], len(order))

    (codes, descriptions), passage, score = names.of(code[order]), passage[order], score[order]
    columns: list[Iterable[Any]] = [
        score.tolist(), (score >= threshold).tolist(), repeat("affirmed"),
        [spans[low:high] for low, high in pairwise(bounds.tolist())],
    ]  # fmt: skip
    if lines[0] is not None:
        entries = found.entry[rows[bounds[:-1]]].tolist()
        columns += [np.array(lines)[passage].tolist(), repeat(None), map(names.entries.__getitem__, entries)]
    ranked = list(map(RankedCode, codes, descriptions, *columns))
    return [ranked[low:high] for low, high in pairwise(pointers(passage, len(lines)).tolist())]


def assign_line(codes: Sequence[RankedCode], threshold: float) -> None:
    """People are often sure of a category and split on its last digit. That must not leave a line uncoded."""
    taken: list[RankedCode] = []
    for code in codes:
        # A parent adds nothing to a better reading of the same words.
        code.assigned = code.score >= threshold and not any(
            other.code.startswith(code.code) and other.overlaps(code) for other in taken
        )
        if code.assigned:
            taken.append(code)
    if codes and not (best := codes[0]).assigned:
        support = sum(x.score for x in codes[1:] if x.code[:3] == best.code[:3] and x.overlaps(best))
        best.assigned = best.score + _SIBLINGS * support >= threshold


@compiled
def _mentions(rows: Indexes, scored: Scored, size: int) -> Flags:
    """Of each code's matches, best first, those that are mentions in their own right and do not overlap."""
    kept, taken = np.zeros(len(rows), np.bool_), np.full(size, -1, np.int64)
    features, group, logit, best = scored.features, scored.group, scored.match_logit, -1
    for at, row in enumerate(rows):
        if best < 0 or group[row] != group[best]:
            best = row
        own, theirs = scored.row[row], scored.row[best]
        first, last = scored.matches.first[row], scored.matches.last[row]
        whole = features[own, Feature.EXACT.value] > 0 and logit[row] > logit[best] - 3 * _AS_GOOD
        alike = logit[row] > logit[best] - _AS_GOOD and (
            features[own, Feature.NEAR_COVERAGE.value] >= features[theirs, Feature.NEAR_COVERAGE.value] - 0.1
        )
        alike = alike and (row == best or features[own, Feature.CROSSES_SENTENCE.value] == 0)
        kept[at] = whole or alike
        for token in range(first, last + 1):
            kept[at] &= taken[token] != group[row]
        if kept[at]:
            taken[first : last + 1] = group[row]
    return kept
