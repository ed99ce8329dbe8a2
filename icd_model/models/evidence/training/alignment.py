"""Gives the codes of raw certificates, which were coded as a whole, to their lines."""

from bisect import bisect_right
from itertools import accumulate

from msgspec.structs import replace

from icd_model.documents import Document
from icd_model.models.evidence.settings import EvidenceSettings
from icd_model.models.evidence.training.corpus import ALWAYS, build_corpus
from icd_model.models.evidence.training.fit_index import locate_labels
from icd_model.models.protocol import TrainingData
from icd_model.passages import Passage, is_aligned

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
            ends = list(accumulate(len(line.text) + len(_BETWEEN) for line in document.lines))
            labels = [
                replace(
                    label, line=document.lines[bisect_right(ends, corpus.batch.tokens.start[token])].number
                )
                for label, token in located
                if token >= 0
            ]
            documents[number] = replace(document, labels=tuple(labels))
    return documents
