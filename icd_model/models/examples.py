"""Labelled texts, for the models that learn from a text and its codes alone."""

import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from icd_model.labels import codes_of
from icd_model.records.documents import Document
from icd_model.records.passages import PassageKind, is_aligned, passages_of

_MOST_HELD_OUT = 2000


class Example(NamedTuple):
    text: str
    codes: tuple[str, ...]
    kind: PassageKind = "lines"
    """A dictionary's term counts as a line."""


def examples(documents: Iterable[Document]) -> list[Example]:
    """Each line of an aligned certificate with its codes in order; any other document whole."""
    found = []
    for document in documents:
        if is_aligned(document):
            for line in passages_of([document], labelled=True):
                found.append(Example(line.text, tuple(label.code for label in line.labels)))
        else:
            codes = tuple(sorted(codes_of(document)))
            found.append(Example(document.text, codes, "lines" if document.lines else "reports"))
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
