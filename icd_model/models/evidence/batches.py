"""Reports and certificate lines, with their circumstances, as arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from icd_model.compiled import Array, runs
from icd_model.documents import Document, Label
from icd_model.text.lexicon import Lexicon, Tokens

_AGE_BANDS = (1, 15, 45, 65, 80)
_CHUNK_TOKENS = 5000


class Passage(NamedTuple):
    document: int
    text: str
    line: int | None = None
    sex: int = 0
    """Like `age_band`, 0 where it is not known."""
    age_band: int = 0
    labels: tuple[Label, ...] = ()


class Batch(NamedTuple):
    tokens: Tokens
    circumstances: Array
    """A row a passage: sex, age band, line number from 1, and a hash of the lines before and after."""


def passages_of(documents: Sequence[Document], labelled: bool = False) -> list[Passage]:
    passages = []
    for number, document in enumerate(documents):
        sex = (None, "male", "female").index(document.sex)
        band = 0 if document.age is None else 1 + sum(document.age >= limit for limit in _AGE_BANDS)
        labels = (document.labels or ()) if labelled else ()
        if not document.lines:
            passages.append(Passage(number, document.text, None, sex, band, labels))
        for line in document.lines:
            own = tuple(label for label in labels if label.line == line.number)
            passages.append(Passage(number, line.text, line.number, sex, band, own))
    return passages


def make_batch(passages: Sequence[Passage], lexicon: Lexicon) -> Batch:
    tokens = lexicon.tokenise([passage.text for passage in passages])
    circumstances = np.zeros((len(passages), 5), np.int64)
    if passages:
        circumstances[:, :3] = [(p.sex, p.age_band, 0 if p.line is None else p.line + 1) for p in passages]
        wording = np.diff(np.concatenate(([0], np.cumsum(tokens.key)))[tokens.starts])
        together = np.diff([passage.document for passage in passages]) == 0
        circumstances[1:, 3] = wording[:-1] * together
        circumstances[:-1, 4] = wording[1:] * together
    return Batch(tokens, circumstances)


def select(batch: Batch, passages: Array) -> Batch:
    """The batch with only some of its passages."""
    tokens = batch.tokens
    kept, starts = runs(tokens.starts, passages)
    columns = (column[kept] for column in tokens[1:-2])
    return Batch(Tokens._make((starts, *columns, *tokens[-2:])), batch.circumstances[passages])


def chunks(batch: Batch, passages: Array) -> list[Array]:
    """The passages in runs of bounded length, so that memory does not grow with the batch."""
    run = np.cumsum(np.diff(batch.tokens.starts)[passages] + 1) // _CHUNK_TOKENS
    return np.split(passages, np.flatnonzero(np.diff(run)) + 1) if len(passages) else []
