"""From documents to result records: the one path that files and workers share."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, groupby
from operator import attrgetter

from icd_model.artifact import TrainedModel
from icd_model.codes.spelling import System
from icd_model.documents import Document
from icd_model.models.report import DEFAULT_PRECISION
from icd_model.passages import passages_of
from icd_model.results import (
    DEFAULT_TOP,
    ContextMode,
    RankedCode,
    Result,
    Setting,
    number_within_lines,
    with_text,
)
from icd_model.rules.acceptance import AcceptancePolicy, weigh
from icd_model.rules.checks.checker import Checker
from icd_model.rules.checks.edition import edition_notes
from icd_model.rules.context import Contexts
from icd_model.rules.guidelines.rulebook import Rulebook
from icd_model.rules.line_codes import codes_of_line
from icd_model.text.analysis import analyse
from icd_model.text.context.cues import load_cues, missing_cues_notice

_BATCH = 64


class Predictor:
    """A model, ready to code. Making one has a cost, so keep it between batches."""

    def __init__(self, trained: TrainedModel) -> None:
        self.trained = trained
        manifest = trained.manifest
        notice = missing_cues_notice(manifest.language)
        self._notes = (notice,) if notice else ()
        self._cues = load_cues(manifest.language, manifest.system is System.PCS)
        self._checker = Checker(trained.code_set)
        self._rulebook = Rulebook(trained.code_set, manifest.language) if manifest.practice.rules else None
        self._policy = AcceptancePolicy(report=manifest.report, target_precision=DEFAULT_PRECISION)

    def code(
        self,
        documents: Sequence[Document],
        top: int = DEFAULT_TOP,
        context: ContextMode = "apply",
        guidelines: Setting | None = None,
    ) -> list[Result]:
        """Analyses the passages, scores them, applies the rules, and checks what is still assigned."""
        analysis = analyse(passages_of(documents), self._cues)
        practice = self.trained.manifest.practice
        found: list[list[RankedCode]] = [[] for _ in documents]
        for number, codes in enumerate(self.trained.model.predict(analysis, top)):
            passage = analysis.passages[number]
            if context == "apply" and self._rulebook and passage.line is None:
                codes = self._rulebook.decide(
                    analysis, number, codes, practice, guidelines or practice.setting
                )
            elif context == "apply":
                codes = Contexts(
                    passage.text, analysis.scopes_of(number), analysis.sections_of(number)
                ).apply(codes)
            if passage.line is not None:
                for code in codes:
                    code.line = passage.line
            found[passage.document] += codes
        return [self._result(*pair, context) for pair in zip(documents, found, strict=True)]

    def stream(
        self,
        documents: Iterable[Document],
        top: int = DEFAULT_TOP,
        context: ContextMode = "apply",
        guidelines: Setting | None = None,
    ) -> Iterator[tuple[Document, Result]]:
        """Each document with its result, in order, holding one batch at a time."""
        for batch in batched(documents, _BATCH):
            yield from zip(batch, self.code(batch, top, context, guidelines), strict=True)

    def _result(self, document: Document, codes: list[RankedCode], context: ContextMode) -> Result:
        if any(line.codes for line in document.lines) and self.trained.manifest.system is not System.PCS:
            codes = self._with_line_codes(document, codes)
        assigned = [code for code in codes if code.assigned]
        if document.lines:
            number_within_lines(assigned)
        self._checker.check(document, assigned)
        manifest = self.trained.manifest
        notes = (self._notes if context == "apply" else ()) + edition_notes(document, self.trained.code_set)
        result = Result(document.id, manifest.name, codes, manifest.system, manifest.edition, notes=notes)
        result.status = "needs-review" if weigh(document, [result], [self._policy])[0] else "accepted"
        return with_text(result, document)

    def _with_line_codes(self, document: Document, codes: list[RankedCode]) -> list[RankedCode]:
        by_line = {number: list(own) for number, own in groupby(codes, attrgetter("line"))}
        return [
            code
            for line in document.lines
            for code in codes_of_line(line, self.trained.code_set, document.id)
            or by_line.get(line.number, [])
        ]
