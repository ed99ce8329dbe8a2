"""The stage that codes a certificate's injuries, its substances and their external causes."""

from collections import defaultdict
from collections.abc import Container, Sequence
from functools import cached_property

from icd_model.causes.chain import intent_of
from icd_model.codes.hierarchy import Hierarchy
from icd_model.codes.ranges import covers
from icd_model.codes.spelling import System, parse_code
from icd_model.pipeline.batch import Batch
from icd_model.reading.context import contexts_of
from icd_model.reading.line_causes import LineCauses
from icd_model.records.documents import Circumstances, Document
from icd_model.records.results import NOT_THE_PATIENTS
from icd_model.rules.external.coder import add_external_causes
from icd_model.rules.external.harms import Death, add_harms
from icd_model.rules.external.open_lines import EXTERNAL, OpenLine
from icd_model.rules.external.terms import Kind, Term, Vocabulary, telling_phrases
from icd_model.storage.artifact import TrainedModel
from icd_model.text.phrases import PhraseFinder

_DENIABLE = (Kind.SUBSTANCE, Kind.POISONING, Kind.DRUGS, Kind.NATURE, Kind.MECHANISM, Kind.INTENT)


class CodeExternal:
    def __init__(self, trained: TrainedModel, causes: LineCauses) -> None:
        self._hierarchy, self._language = Hierarchy(trained.code_set), trained.manifest.language
        self._practice, self._causes = trained.manifest.certificates, causes

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._language, self._hierarchy.code_set.descriptions.values())

    @cached_property
    def _signs(self) -> PhraseFinder[None]:
        return PhraseFinder((phrase, None) for phrase in telling_phrases(self._language))

    def __call__(self, batch: Batch) -> None:
        lines = defaultdict[int, list[int]](list)
        for number, coded in enumerate(batch.passages):
            if coded.passage.line is not None:
                lines[coded.passage.document].append(number)
        signs = self._signs.find(batch.analysis) if lines and self._practice.several_a_line else {}
        for place, numbers in lines.items():
            given = batch.documents[place].circumstances
            if (given and (given.injury or intent_of(given.manner))) or self._has_words(
                batch, numbers, signs
            ):
                self._code(batch, batch.documents[place], numbers)

    def _has_words(self, batch: Batch, numbers: Sequence[int], signs: Container[int]) -> bool:
        """With only the lines to go by, an office's own model is left alone unless they name a substance."""
        if not self._practice.taught:
            return any(n in signs or _is_harmed(batch, n) for n in numbers)
        texts = (batch.passages[n].passage.text for n in numbers if n in signs)
        return any(term.has(Kind.SUBSTANCE) for text in texts for term in self._vocabulary.read(text))

    def _code(self, batch: Batch, document: Document, numbers: Sequence[int]) -> None:
        given, is_taught = document.circumstances or Circumstances(), self._practice.taught
        lines = {
            n: OpenLine(
                line.number, self._terms(batch, n), batch.passages[n].codes, self._hierarchy, is_taught
            )
            for n, line in zip(numbers, document.lines, strict=True)
            if not line.codes
        }
        death = Death(list(lines.values()), self._vocabulary.read(given.injury), given.manner)
        mechanism = add_harms(death)
        kept = (parse_code(code, System.WHO) or "" for line in document.lines for code in line.codes)
        if not any(covers(EXTERNAL, code) for code in kept):
            add_external_causes(death, mechanism, self._hierarchy.code_set, is_taught)
        for number, line in lines.items():
            coded = batch.passages[number]
            worded = [code for code in coded.codes if code.evidence or not covers(EXTERNAL, code.code)]
            coded.uncoded = self._causes.unexplained(coded.passage.text, worded, line.explained)

    def _terms(self, batch: Batch, number: int) -> list[Term]:
        terms = self._vocabulary.read(batch.passages[number].passage.text)
        if batch.context != "apply" or not batch.analysis.scopes_of(number):
            return terms
        contexts = contexts_of(batch.analysis, number)
        return [
            x
            for x in terms
            if not x.has(*_DENIABLE) or contexts.mention(x.span).context not in NOT_THE_PATIENTS
        ]


def _is_harmed(batch: Batch, number: int) -> bool:
    """Only the first codes are looked at, since the assigned ones lead."""
    for code in batch.passages[number].codes:
        if not code.assigned:
            break
        if "S" <= code.code < "T80" or "V" <= code.code < "Y40":
            return True
    return False
