"""The unit that a model ranks codes for: a whole report, or one line of a certificate."""

import random
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from icd_model.documents import Document
from icd_model.labels import codes_of
from icd_model.results import RankedCode
from icd_model.text.folding import words

_MOST_HELD_OUT = 2000


class Example(NamedTuple):
    text: str
    codes: tuple[str, ...]


def passages(document: Document) -> list[tuple[int | None, str]]:
    """Each passage's line number (None for a report) and text."""
    if document.lines:
        return [(line.number, line.text) for line in document.lines]
    return [(None, document.text)]


def is_aligned(document: Document) -> bool:
    """Whether it is a certificate whose every label names one of its lines."""
    numbers = {line.number for line in document.lines}
    return bool(numbers) and all(label.line in numbers for label in document.labels or ())


def examples(documents: Iterable[Document]) -> list[Example]:
    """Each line of an aligned certificate with its codes in order; any other document whole."""
    found = []
    for document in documents:
        if is_aligned(document):
            labels = document.labels or ()
            for line in document.lines:
                codes = tuple(label.code for label in labels if label.line == line.number)
                found.append(Example(line.text, codes))
        else:
            found.append(Example(document.text, tuple(sorted(codes_of(document)))))
    return found


def hold_out(
    train: Sequence[Example], dev: Sequence[Example], seed: int
) -> tuple[Sequence[Example], Sequence[Example]]:
    """What to learn from, and what to choose an epoch and a threshold on: dev, or else a tenth of train."""
    if dev or len(train) < 2:
        return train, dev or train
    shuffled = random.Random(seed).sample(train, len(train))
    count = min(len(train) // 10 or 1, _MOST_HELD_OUT)
    return shuffled[count:], shuffled[:count]


def rank_together(
    documents: Sequence[Document], rank: Callable[[Sequence[str]], Iterable[list[RankedCode]]]
) -> list[list[RankedCode]]:
    """Ranks the passages of all the documents in one call, and gives each document its own."""
    found = [(index, *passage) for index, document in enumerate(documents) for passage in passages(document)]
    results: list[list[RankedCode]] = [[] for _ in documents]
    for (index, number, _), codes in zip(found, rank([text for _, _, text in found]), strict=True):
        for code in codes:
            code.line = number
        results[index] += codes
    return results


def folded_words(text: str) -> list[str]:
    return [word for word, _, _ in words(text)]
