"""Gives the codes of raw certificates, which were coded as a whole, to their lines."""

from bisect import bisect_right
from itertools import accumulate

from msgspec.structs import replace

from icd_model.models.evidence.settings import EvidenceSettings
from icd_model.models.evidence.training.corpus import ALWAYS, build_corpus
from icd_model.models.evidence.training.fit_index import locate_labels
from icd_model.models.protocol import TrainingData
from icd_model.records.documents import Document, Label
from icd_model.records.passages import Passage, is_aligned

_BETWEEN = "\n\n"


def align_certificates(data: TrainingData) -> list[Document]:
    """The training documents, with each label of a certificate on the line that best supports it."""
    documents = list(data.train)
    raw = {number for number, document in enumerate(documents) if document.lines and not is_aligned(document)}
    passages = [
        Passage(number, _BETWEEN.join(line.text for line in document.lines), labels=document.labels or ())
        for number, document in enumerate(documents)
    ]
    corpus = build_corpus(data, EvidenceSettings(), passages, [ALWAYS] * len(data.dictionary))
    found = iter(locate_labels(corpus).tokens[:, 0].tolist())
    for number, document in enumerate(documents):
        located = [(label, next(found)) for label in document.labels or ()]
        if number in raw:
            starts = [
                (label, corpus.batch.tokens.start[token] if token >= 0 else None) for label, token in located
            ]
            documents[number] = replace(document, labels=_on_lines(document, starts))
    return documents


def _on_lines(document: Document, located: list[tuple[Label, int | None]]) -> tuple[Label, ...]:
    """A label with no evidence goes to the line that has the most text for each code so far."""
    lines = {line.number: line for line in document.lines}
    ends = list(accumulate(len(line.text) + len(_BETWEEN) for line in document.lines))
    numbers = [
        label.line
        if label.line in lines
        else None
        if start is None
        else document.lines[bisect_right(ends, start)].number
        for label, start in located
    ]
    for at, number in enumerate(numbers):
        if number is None:
            numbers[at] = max(lines, key=lambda line: len(lines[line].text) / (numbers.count(line) + 0.1))
    return tuple(replace(label, line=number) for (label, _), number in zip(located, numbers, strict=True))
