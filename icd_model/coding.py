"""From documents to result records: the one path that files and workers share."""

import re
from collections.abc import Iterable, Iterator, Sequence

from icd_model.artifact import TrainedModel
from icd_model.causes.selection import Selection
from icd_model.codes.spelling import System
from icd_model.documents import Document
from icd_model.models.report import DEFAULT_PRECISION
from icd_model.passages import Passage, passages_of
from icd_model.results import (
    DEFAULT_TOP,
    ContextMode,
    RankedCode,
    Result,
    Setting,
    Uncoded,
    number_within_lines,
    with_text,
)
from icd_model.rules.acceptance import AcceptancePolicy, weigh
from icd_model.rules.checks.checker import Checker
from icd_model.rules.checks.edition import edition_notes
from icd_model.rules.context import Contexts
from icd_model.rules.guidelines.rulebook import Rulebook
from icd_model.rules.line_causes import LineCauses, add_cause, is_apart
from icd_model.rules.line_codes import codes_of_line, in_own_words
from icd_model.text.analysis import analyse
from icd_model.text.context.cues import load_cues, missing_cues_notice

type _ByPassage = dict[tuple[int, int | None], list[RankedCode]]
"""By the place of the document, and the line."""

_INSTALLED = re.compile(r"ICD-10(-CM)? (\w+ )?\d{4}")
"""The names of the installed tables, whose descriptions are English."""
_BATCH = 1024
_REPORT = 16
"""How many certificates a report counts for in a batch."""


class Predictor:
    """A model, ready to code. Making one has a cost, so keep it between batches."""

    def __init__(self, trained: TrainedModel) -> None:
        self.trained = trained
        manifest, code_set = trained.manifest, trained.code_set
        notice = missing_cues_notice(manifest.language)
        self._notes = (notice,) if notice else ()
        self._cues = load_cues(manifest.language, manifest.system is System.PCS)
        self._checker = Checker(code_set)
        self._rulebook = Rulebook(code_set, manifest.language) if manifest.practice.rules else None
        self._policy = AcceptancePolicy(report=manifest.report, target_precision=DEFAULT_PRECISION)
        self._codes_causes = manifest.system is not System.PCS
        self._lines = LineCauses(manifest.language)
        own = manifest.certificates
        self._selection = (
            Selection(trained.selector, code_set, own.review_causes) if own.selects_cause else None
        )

    def code(
        self,
        documents: Sequence[Document],
        top: int = DEFAULT_TOP,
        context: ContextMode = "apply",
        guidelines: Setting | None = None,
    ) -> list[Result]:
        """Scores the passages, applies the rules, checks what is assigned, and selects underlying causes."""
        passages = passages_of(documents)
        given = self._given(documents)
        # A line that came with codes is still read, as the context of the lines beside it.
        open_documents = {x.document for x in passages if (x.document, x.line) not in given}
        passages = [passage for passage in passages if passage.document in open_documents]
        ranked = dict(
            zip(
                ((x.document, x.line) for x in passages),
                self._ranked(passages, top, context, guidelines),
                strict=True,
            )
        )
        lines = [x for x in passages if x.line is not None and (x.document, x.line) not in given]
        uncoded = self._complete(lines, ranked, context) if self._codes_causes else {}
        ranked |= given
        results = []
        for number, document in enumerate(documents):
            numbers: list[int | None] = [line.number for line in document.lines]
            codes = [code for line in numbers or [None] for code in ranked[number, line]]
            results.append(self._result(document, codes, uncoded.get(number, []), context))
        if self._selection:
            self._selection.select(documents, results)
        for document, result in zip(documents, results, strict=True):
            result.status = "needs-review" if weigh(document, [result], [self._policy])[0] else "accepted"
        return results

    def stream(
        self,
        documents: Iterable[Document],
        top: int = DEFAULT_TOP,
        context: ContextMode = "apply",
        guidelines: Setting | None = None,
    ) -> Iterator[tuple[Document, Result]]:
        """Each document with its result, in order, holding one batch at a time."""
        for batch in _batches(documents):
            yield from zip(batch, self.code(batch, top, context, guidelines), strict=True)

    def _given(self, documents: Sequence[Document]) -> _ByPassage:
        return {
            (number, line.number): codes_of_line(line, self.trained.code_set, document.id)
            for number, document in enumerate(documents)
            for line in document.lines
            if line.codes and self._codes_causes
        }

    def _ranked(
        self, passages: Sequence[Passage], top: int, context: ContextMode, guidelines: Setting | None = None
    ) -> list[list[RankedCode]]:
        if not passages:
            return []
        analysis, practice = analyse(passages, self._cues), self.trained.manifest.practice
        found = []
        for number, codes in enumerate(self.trained.model.predict(analysis, top)):
            passage = passages[number]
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
                self._lines.abstain(passage.text, codes)
            found.append(codes)
        return found

    def _complete(
        self, lines: Sequence[Passage], ranked: _ByPassage, context: ContextMode
    ) -> dict[int, list[Uncoded]]:
        """Codes alone the words of each line that no code explains, and gives those that still have none."""
        left = {line: self._lines.unexplained(line.text, ranked[line.document, line.line]) for line in lines}
        if self.trained.manifest.certificates.several_a_line:
            parts = [
                (line, span)
                for line, spans in left.items()
                for span in spans
                if is_apart(line.text, span, ranked[line.document, line.line])
            ]
            alone = [Passage(n, x.text[span.start : span.end], *x[2:]) for n, (x, span) in enumerate(parts)]
            for (line, span), codes in zip(parts, self._ranked(alone, 0, context), strict=True):
                own = ranked[line.document, line.line]
                add_cause(own, codes, span)
                left[line] = self._lines.unexplained(line.text, own)
        uncoded: dict[int, list[Uncoded]] = {}
        for line, spans in left.items():
            uncoded.setdefault(line.document, []).extend(
                Uncoded(line.line or 0, x.start, x.end) for x in spans
            )
        return uncoded

    def _result(
        self, document: Document, codes: list[RankedCode], uncoded: list[Uncoded], context: ContextMode
    ) -> Result:
        manifest, code_set = self.trained.manifest, self.trained.code_set
        assigned = [code for code in codes if code.assigned]
        self._checker.check(document, assigned)
        notes = (self._notes if context == "apply" else ()) + edition_notes(document, code_set)
        result = Result(document.id, manifest.name, codes, manifest.system, manifest.edition, notes=notes)
        if document.lines:
            number_within_lines(assigned)
            result.uncoded, result.sex, result.age, result.year = (
                tuple(uncoded),
                document.sex,
                document.age,
                document.year,
            )
            if manifest.language != "en" and _INSTALLED.fullmatch(code_set.edition):
                in_own_words(document, codes, code_set)
        return with_text(result, document)


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Certificates are short, so many more of them make a batch."""
    batch: list[Document] = []
    weight = 0
    for document in documents:
        batch.append(document)
        weight += 1 if document.lines and len(document.text) < 1000 else _REPORT
        if weight >= _BATCH:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch
