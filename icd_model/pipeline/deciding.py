"""The stage that decides: the guidelines, and then the site's own rules."""

from collections.abc import Iterable

from icd_model.pipeline.batch import Batch, CodedPassage
from icd_model.reading.axes import Axes
from icd_model.reading.context import contexts_of
from icd_model.reading.line_causes import LineCauses
from icd_model.records.findings import finding_of
from icd_model.records.practice import Practice
from icd_model.records.results import assigned_codes
from icd_model.rules.edits import Findings
from icd_model.rules.guidelines.principal import principal_of
from icd_model.rules.guidelines.rulebook import Rulebook
from icd_model.rules.local import Wordings


class Decide:
    def __init__(self, axes: Axes, practice: Practice, causes: LineCauses | None) -> None:
        self._axes, self._odds = axes, practice.principal_odds
        self._is_measured_with_rules = practice.reads_statements
        self._rulebook, self._causes = Rulebook(axes, practice), causes

    def __call__(self, batch: Batch, only: Iterable[int] | None = None) -> None:
        wordings = batch.local_rules.wordings(batch.analysis) if batch.local_rules else {}
        for number in range(len(batch.passages)) if only is None else only:
            coded = batch.passages[number]
            if coded.reading or batch.local_rules:
                self._decide(batch, number, coded, wordings.get(number, ()))
            else:
                coded.is_as_measured = assigned_codes(coded.codes) == coded.measured

    def _decide(self, batch: Batch, number: int, coded: CodedPassage, wordings: Wordings) -> None:
        if case := coded.reading and self._rulebook.decide(coded.reading, batch.setting):
            findings = case.findings
        else:
            findings = Findings([finding_of(x) for x in coded.codes if x.assigned], self._axes)
        if case and self._is_measured_with_rules:
            coded.measured = assigned_codes(findings.all)
        coded.is_as_measured = assigned_codes(findings.all) == coded.measured
        if batch.local_rules:
            contexts = contexts_of(batch.analysis, number) if wordings and batch.context == "apply" else None
            findings.apply(batch.local_rules.edits(findings, wordings, contexts), as_given=True)
        if case:
            findings.apply(principal_of(case, self._odds))
        if case or findings.is_edited:
            coded.codes = findings.ranked(coded.codes, coded.passage.line)
        if coded.reading:
            taken = [*(x.span for x in wordings), *(y for x in findings.assigned() for y in x.evidence)]
            coded.uncoded = [x for x in coded.reading.uncoded if not any(map(x.overlaps, taken))]
        if self._causes and coded.passage.line is not None and (wordings or findings.is_edited):
            ignored = [x.span for x in wordings if x.meaning.action == "ignore"]
            coded.uncoded = self._causes.unexplained(coded.passage.text, coded.codes, ignored)
