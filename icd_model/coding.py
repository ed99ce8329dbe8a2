"""From documents to result records: the one path that files and workers share."""

import copy
import gc
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from math import prod
from typing import Self

import msgspec

from icd_model.artifact import TrainedModel
from icd_model.causes.selection import Selection
from icd_model.codes.spelling import System
from icd_model.documents import Document, Line
from icd_model.local_rules import LocalRule
from icd_model.models.report import DEFAULT_PRECISION
from icd_model.parallel import code_batches
from icd_model.passage_coding import CodedPassage, PassageCoder
from icd_model.passages import passages_of
from icd_model.results import (
    DEFAULT_TOP,
    ContextMode,
    Result,
    Setting,
    Uncoded,
    number_within_lines,
    with_text,
)
from icd_model.rules.acceptance import AcceptancePolicy, needs_person
from icd_model.rules.checks.checker import Checker
from icd_model.rules.checks.edition import edition_notes
from icd_model.rules.line_codes import codes_of_line, in_own_words
from icd_model.rules.local import LocalRules
from icd_model.text.context.cues import missing_cues_notice

_INSTALLED = re.compile(r"ICD-10(-CM)? (\w+ )?\d{4}")
"""The names of the installed tables, whose descriptions are English."""
_BATCH_CHARACTERS = 1_000_000
_A_LINE = 100
"""The characters that a passage counts for besides its own."""


@contextmanager
def _no_collections() -> Iterator[None]:
    """A batch makes many small objects and no cycles, so looking for garbage meanwhile only takes time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Predictor:
    """A model, ready to code. Making one has a cost, so keep it between batches."""

    def __init__(self, trained: TrainedModel, target: float = DEFAULT_PRECISION) -> None:
        self.trained = trained
        manifest, code_set = trained.manifest, trained.code_set
        notice = missing_cues_notice(manifest.language)
        self._notes = (notice,) if notice else ()
        self._passages = PassageCoder(trained)
        self._checker = Checker(code_set)
        self._policy = AcceptancePolicy(report=manifest.report, target_precision=target)
        self._rules = LocalRules(manifest.rules, code_set) if manifest.rules else None
        own = manifest.certificates
        self._selection = (
            Selection(trained.selector, code_set, own.review_causes) if own.selects_cause else None
        )

    def with_rules(self, rules: Sequence[LocalRule]) -> Self:
        """The same model with further rules, which overrule its own. This costs little."""
        if not rules:
            return self
        other = copy.copy(self)
        other._rules = LocalRules((*self.trained.manifest.rules, *rules), self.trained.code_set)
        return other

    @_no_collections()
    def code(
        self,
        documents: Sequence[Document],
        top: int = DEFAULT_TOP,
        context: ContextMode = "apply",
        guidelines: Setting | None = None,
    ) -> list[Result]:
        """Codes the passages, checks what is assigned, selects underlying causes, and gives each a status."""
        # A line that came with codes is still read, as the context of any open line beside it.
        is_open = [not x.lines or not all(map(self._keeps, x.lines)) for x in documents]
        passages = passages_of(x for x, wanted in zip(documents, is_open, strict=True) if wanted)
        coded = iter(self._passages.code(passages, top, context, guidelines, self._rules))
        results = [
            self._result(document, [next(coded) for _ in range(len(document.lines) or 1) if wanted], context)
            for document, wanted in zip(documents, is_open, strict=True)
        ]
        if self._selection:
            self._selection.select(documents, results, self._rules.allowed if self._rules else None)
        for document, result in zip(documents, results, strict=True):
            result.status = "needs-review" if needs_person(document, [result], [self._policy]) else "accepted"
        return results

    def stream(
        self,
        documents: Iterable[Document],
        top: int = DEFAULT_TOP,
        context: ContextMode = "apply",
        guidelines: Setting | None = None,
        processes: int = 1,
    ) -> Iterator[tuple[Document, Result]]:
        """Each document with its result, in order, holding one batch at a time in each process."""
        code = partial(self.code, top=top, context=context, guidelines=guidelines)
        return code_batches(code, _batches(documents), self._usable(processes), Result)

    def stream_json(
        self,
        documents: Iterable[Document],
        top: int,
        context: ContextMode,
        guidelines: Setting | None,
        processes: int,
    ) -> Iterator[tuple[Document, bytes]]:
        """As `stream`, with each result encoded where it was made, so that no process builds it again."""

        @_no_collections()
        def code(batch: Sequence[Document]) -> list[bytes]:
            return list(map(msgspec.json.encode, self.code(batch, top, context, guidelines)))

        return code_batches(code, _batches(documents), self._usable(processes), bytes)

    def _usable(self, processes: int) -> int:
        """The models that gain from a GPU use torch's own threads."""
        return 1 if self.trained.manifest.gains_from_gpu else processes

    def _keeps(self, line: Line) -> bool:
        return bool(line.codes) and self.trained.manifest.system is not System.PCS

    def _result(self, document: Document, coded: list[CodedPassage], context: ContextMode) -> Result:
        manifest, code_set = self.trained.manifest, self.trained.code_set
        if document.lines:
            coded = [
                CodedPassage(codes_of_line(line, code_set, document.id), 1.0)
                if self._keeps(line)
                else coded[n]
                for n, line in enumerate(document.lines)
            ]
        codes = [code for passage in coded for code in passage.codes]
        assigned = [code for code in codes if code.assigned]
        self._checker.check(document, assigned)
        notes = (self._notes if context == "apply" else ()) + edition_notes(document, code_set)
        result = Result(document.id, manifest.name, codes, manifest.system, manifest.edition, notes=notes)
        if all(passage.chance is not None for passage in coded):
            result.chance = round(prod(passage.chance or 0 for passage in coded), 4)
        if document.lines:
            number_within_lines(assigned)
            lines = zip(document.lines, coded, strict=True)
            result.uncoded = tuple(
                Uncoded(line.number, x.start, x.end) for line, own in lines for x in own.uncoded
            )
            result.sex, result.age, result.year = document.sex, document.age, document.year
            if manifest.language != "en" and _INSTALLED.fullmatch(code_set.edition):
                in_own_words(document, codes, code_set)
        return with_text(result, document)


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch: list[Document] = []
    weight = 0
    for document in documents:
        batch.append(document)
        weight += len(document.text) + _A_LINE * (len(document.lines) or 1)
        if weight >= _BATCH_CHARACTERS:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch
