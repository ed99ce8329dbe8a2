"""From documents to result records: the one path that files and workers share."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import Literal

from icd_model.artifact import TrainedModel
from icd_model.documents import Document
from icd_model.results import DEFAULT_TOP, RankedCode, Result

type ContextMode = Literal["apply", "ignore"]

_BATCH = 64


class Predictor:
    """A model, ready to code. Making one has a cost, so keep it between batches."""

    def __init__(self, trained: TrainedModel) -> None:
        self.trained = trained

    def code(
        self, documents: Sequence[Document], top: int = DEFAULT_TOP, context: ContextMode = "apply"
    ) -> list[Result]:
        manifest = self.trained.manifest
        results = []
        for document, codes in zip(documents, self.trained.model.predict(documents, top), strict=True):
            if document.lines:
                _number_within_lines(codes)
            results.append(Result(document.id, manifest.name, codes, manifest.system, manifest.edition))
        return results

    def stream(
        self, documents: Iterable[Document], top: int = DEFAULT_TOP, context: ContextMode = "apply"
    ) -> Iterator[tuple[Document, Result]]:
        """Each document with its result, in order, holding one batch at a time."""
        for batch in batched(documents, _BATCH):
            yield from zip(batch, self.code(batch, top, context), strict=True)


def _number_within_lines(codes: Iterable[RankedCode]) -> None:
    counts: dict[int | None, int] = {}
    assigned = [code for code in codes if code.assigned]
    for code in sorted(assigned, key=lambda code: code.evidence[0].start if code.evidence else 0):
        code.position = counts[code.line] = counts.get(code.line, 0) + 1
