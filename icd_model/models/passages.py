"""The unit that a model ranks codes for: a whole report, or one line of a certificate."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from icd_model.documents import Document
from icd_model.labels import codes_of
from icd_model.results import RankedCode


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


def rank_passages(
    documents: Sequence[Document], rank: Callable[[str], list[RankedCode]]
) -> list[list[RankedCode]]:
    """Ranks each passage by itself, so that no result depends on what else the batch holds."""
    results = []
    for document in documents:
        codes: list[RankedCode] = []
        for number, text in passages(document):
            for code in rank(text):
                code.line = number
                codes.append(code)
        results.append(codes)
    return results
