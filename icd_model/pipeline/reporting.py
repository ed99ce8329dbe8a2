"""The last stages: each document's result, its checks, its underlying cause and its status."""

import re
from collections import defaultdict
from math import prod

from icd_model.causes.selection import Selection
from icd_model.models.completeness import DEPTH, chance_of
from icd_model.pipeline.batch import Batch, CodedPassage
from icd_model.reading.line_codes import codes_of_line, in_own_words, keeps_codes
from icd_model.records.documents import Document
from icd_model.records.results import RankedCode, Result, Uncoded, number_within_lines, with_text
from icd_model.rules.acceptance import AcceptancePolicy, needs_person
from icd_model.rules.checks.checker import Checker
from icd_model.rules.checks.edition import edition_notes
from icd_model.storage.artifact import TrainedModel
from icd_model.storage.provenance import made_with
from icd_model.text.context.cues import missing_cues_notice

_INSTALLED = re.compile(r"ICD-10(-CM)? (\w+ )?\d{4}")
"""The names of the installed tables, whose descriptions are English."""
_SCANNED = "This report was read from a scan by OCR, so a person must check it against the original."
_UNMEASURED = 0.5
"""The most chance of a code set that later steps have changed since the one that training measured."""


class Assemble:
    def __init__(self, trained: TrainedModel) -> None:
        self.manifest, self._code_set = trained.manifest, trained.code_set
        self._notes = tuple(filter(None, [missing_cues_notice(trained.manifest.language)]))

    def __call__(self, batch: Batch) -> None:
        by_document = defaultdict(list)
        for coded in batch.passages:
            by_document[coded.passage.document].append(coded)
        batch.results = [self._result(batch, x, by_document[n]) for n, x in enumerate(batch.documents)]

    def _result(self, batch: Batch, document: Document, passages: list[CodedPassage]) -> Result:
        manifest, code_set = self.manifest, self._code_set
        codes, uncoded, chances = list[RankedCode](), list[Uncoded](), []
        for n, line in enumerate(document.lines or [None]):
            if line and keeps_codes(line, manifest.system):
                codes += codes_of_line(line, code_set, document.id)
                continue
            codes += self._listed(passages[n], batch.top)
            uncoded += [Uncoded(passages[n].passage.line, x.start, x.end) for x in passages[n].uncoded]
            chances.append(self._chance(passages[n]))
        notes = (self._notes if batch.context == "apply" else ()) + edition_notes(document, code_set)
        notes += (_SCANNED,) * document.scanned
        result = Result(document.id, manifest.name, codes, manifest.system, manifest.edition, notes=notes)
        result.made_with = made_with()
        if None not in chances:
            result.chance = round(prod((x or 0 for x in chances), start=1.0), 4)
        if document.lines or passages[0].reading:
            result.uncoded = tuple(uncoded)
        if document.lines:
            number_within_lines(x for x in codes if x.assigned)
            result.sex, result.age, result.year = document.sex, document.age, document.year
            if manifest.language != "en" and _INSTALLED.fullmatch(code_set.edition):
                in_own_words(document, codes, code_set)
        return with_text(result, document)

    def _listed(self, coded: CodedPassage, top: int) -> list[RankedCode]:
        for code in coded.codes if coded.passage.line is not None else ():
            code.line = coded.passage.line
        if top >= DEPTH:
            return coded.codes
        least = self.manifest.report.of(coded.passage.kind).assigned
        return [x for n, x in enumerate(coded.codes) if n < top or x.assigned or x.score >= least > 0]

    def _chance(self, coded: CodedPassage) -> float | None:
        passage, thresholds = coded.passage, self.manifest.report.of(coded.passage.kind)
        if passage.line is not None and not passage.text.strip():
            return 1.0
        if thresholds.completeness is None:
            return None
        scores = [(code.score, code.assigned) for code in coded.codes if code.assigned or not code.reason]
        chance = chance_of(thresholds.completeness, scores, len(passage.text))
        return chance if coded.is_as_measured else min(chance, _UNMEASURED)


def check(checker: Checker, batch: Batch) -> None:
    for document, result in zip(batch.documents, batch.results, strict=True):
        checker.check(document, [code for code in result.codes if code.assigned])


def select(selection: Selection, batch: Batch) -> None:
    selection.select(batch.documents, batch.results, batch.local_rules.allowed if batch.local_rules else None)


def accept(policy: AcceptancePolicy, batch: Batch) -> None:
    for document, result in zip(batch.documents, batch.results, strict=True):
        result.status = "needs-review" if needs_person(document, [result], [policy]) else "accepted"
