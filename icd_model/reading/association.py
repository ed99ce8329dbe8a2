"""How usual a statement's words are in the wordings of a code, of its subcategory and of its category."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from icd_model.models.usage import Usage
from icd_model.numerics.arrays import Floats, Indexes, Matrix, Pointers, pointers
from icd_model.numerics.compiled import compiled
from icd_model.reading.phrase import Phrase

_LEVELS = ("code", "subcategory", "category")
_MEASURES = ("usual_rest", "unusual_rest", "usual_beyond", "pull", "rest_pull", "beyond_pull", "report_pull")
"""The weight of the words that the wordings have or lack: in the rest of the match's clause, and beyond it.

A word's pull is its weight times the share of its uses that are in those wordings.
"""
COLUMNS = tuple(f"{level}_{measure}" for level in _LEVELS for measure in _MEASURES)
_OF_THE_REPORT = -1


class _Said(NamedTuple):
    starts: Pointers
    """By phrase. The rest have an item for each stem that a word says, word by word."""
    word: Indexes
    stem: Indexes
    weight: Floats


def associations(usage: Usage, phrases: Sequence[Phrase], rows: Indexes) -> Matrix:
    """A row has a candidate's phrase, its words, its clause, and the bounds of the codes of each level."""
    said = np.array([(n, *x) for n, own in enumerate(phrases) for x in _said(usage, own)]).reshape(-1, 4)
    phrase, word, stem = np.ascontiguousarray(said[:, :3].T, np.int64)
    own = _Said(pointers(phrase, len(phrases)), word, stem, said[:, 3].astype(np.float32))
    return _associations(own, rows, usage.starts, usage.code)


def _said(usage: Usage, phrase: Phrase) -> Iterator[tuple[int, int, float]]:
    numbers = usage.numbers
    for at, (stems, weight) in enumerate(zip(phrase.said, phrase.weights, strict=True)):
        yield from ((at, numbers[x], weight) for x in sorted(stems) if x in numbers and weight)
    for stem in sorted(phrase.report.said_in_titles - phrase.all_said):
        if stem in numbers:
            yield _OF_THE_REPORT, numbers[stem], usage.weight_of(stem)


@compiled
def _associations(said: _Said, rows: Indexes, starts: Pointers, code: Indexes) -> Matrix:
    found = np.zeros((len(rows), len(_LEVELS), len(_MEASURES)), np.float32)
    for row in range(len(rows)):
        phrase, words, clause = rows[row, 0], rows[row, 1], rows[row, 2]
        last = said.starts[phrase + 1]
        for level in range(len(_LEVELS)):
            own, share = found[row, level], 0.0
            for at in range(said.starts[phrase], last):
                word, weight = said.word[at], said.weight[at]
                users = code[starts[said.stem[at]] : starts[said.stem[at] + 1]]
                count = np.searchsorted(users, rows[row, 4 + 2 * level])
                count -= np.searchsorted(users, rows[row, 3 + 2 * level])
                share = max(share, count / (len(users) + 1))
                if word == _OF_THE_REPORT:
                    own[6] += weight * share
                elif at + 1 < last and said.word[at + 1] == word:
                    continue
                elif words >> word & 1:
                    own[3] += weight * share
                elif clause >> word & 1:
                    own[0 if share else 1] += weight
                    own[4] += weight * share
                else:
                    own[2] += weight * (share > 0)
                    own[5] += weight * share
                share = 0.0
    return found.reshape(len(rows), len(_LEVELS) * len(_MEASURES))
