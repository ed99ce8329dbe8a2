"""From documents to result records: the one path that files and workers share."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, groupby
from operator import attrgetter
from typing import Literal

from icd_model.artifact import TrainedModel
from icd_model.codes.spelling import System
from icd_model.context.cues import Cues, load_cues, missing_cues_notice
from icd_model.context.judging import apply_context
from icd_model.documents import Document
from icd_model.results import DEFAULT_TOP, RankedCode, Result
from icd_model.rules.checks.checker import Checker

type ContextMode = Literal["apply", "ignore"]

_BATCH = 64
_LINE = attrgetter("line")


class Predictor:
    """A model, ready to code. Making one has a cost, so keep it between batches."""

    def __init__(self, trained: TrainedModel) -> None:
        self.trained = trained
        manifest = trained.manifest
        notice = missing_cues_notice(manifest.language)
        self._notes = (notice,) if notice else ()
        self._cues = load_cues(manifest.language, manifest.system is System.PCS)
        self._checker = Checker(trained.code_set)

    def code(
        self, documents: Sequence[Document], top: int = DEFAULT_TOP, context: ContextMode = "apply"
    ) -> list[Result]:
        rankings = self.trained.model.predict(documents, top)
        return [self.finish(*pair, context) for pair in zip(documents, rankings, strict=True)]

    def stream(
        self, documents: Iterable[Document], top: int = DEFAULT_TOP, context: ContextMode = "apply"
    ) -> Iterator[tuple[Document, Result]]:
        """Each document with its result, in order, holding one batch at a time."""
        for batch in batched(documents, _BATCH):
            yield from zip(batch, self.code(batch, top, context), strict=True)

    def finish(self, document: Document, codes: list[RankedCode], context: ContextMode = "apply") -> Result:
        """What follows the model's scoring: context, then checks on what is still assigned."""
        if context == "apply" and self._cues:
            codes = _in_context(document, codes, self._cues)
        assigned = [code for code in codes if code.assigned]
        if document.lines:
            number_within_lines(assigned)
        self._checker.check(document, assigned)
        manifest = self.trained.manifest
        notes = self._notes if context == "apply" else ()
        return Result(document.id, manifest.name, codes, manifest.system, manifest.edition, notes=notes)


def number_within_lines(codes: Iterable[RankedCode]) -> None:
    counts: dict[int | None, int] = {}
    assigned = [code for code in codes if code.assigned]
    for code in sorted(assigned, key=lambda code: code.evidence[0].start if code.evidence else 0):
        code.position = counts[code.line] = counts.get(code.line, 0) + 1


def _in_context(document: Document, codes: list[RankedCode], cues: Cues) -> list[RankedCode]:
    if not document.lines:
        return apply_context(document.text, codes, cues)
    texts = {line.number: line.text for line in document.lines}
    judged = []
    for number, of_line in groupby(codes, _LINE):
        judged += apply_context(texts[number], list(of_line), cues, open_lists=False)
    return judged
