"""The stages that read: a report's findings, and every cause on a certificate's line."""

from icd_model.codes.spelling import System
from icd_model.models.protocol import CodingModel, MatchesPhrases
from icd_model.pipeline.batch import Batch, Stage
from icd_model.pipeline.scoring import Analyse
from icd_model.reading.axes import Axes
from icd_model.reading.candidates import CandidateFinder
from icd_model.reading.context import contexts_of
from icd_model.reading.line_causes import LineCauses, add_cause, is_apart
from icd_model.reading.procedures.reader import ProcedureReader
from icd_model.reading.reader import Preparation, Reader
from icd_model.reading.statement_reader import StatementReader
from icd_model.reading.weights import package_weights
from icd_model.records.practice import Practice
from icd_model.records.results import RankedCode
from icd_model.storage.artifact import TrainedModel
from icd_model.text.analysis import Analysis


def statement_reader(model: CodingModel, axes: Axes, analyse: Analyse, practice: Practice) -> Reader:
    if axes.naming.hierarchy.code_set.system is System.PCS:
        return ProcedureReader(axes.naming)
    assert isinstance(model, MatchesPhrases)
    return StatementReader(CandidateFinder(axes, model, analyse.passages), package_weights(), practice.habits)


class ReadReports:
    def __init__(self, preparation: Preparation, reader: Reader | None) -> None:
        """With no reader, the model's codes only take their contexts."""
        self.preparation, self.reader = preparation, reader

    def __call__(self, batch: Batch) -> None:
        reports = [
            n for n, x in enumerate(batch.passages) if x.passage.line is None and batch.context == "apply"
        ]
        if reports and self.reader:
            readings = self.preparation.readings(batch.analysis, [x.codes for x in batch.passages])
            self.reader.read(list(readings.values()), batch.setting)
            for number, reading in readings.items():
                batch.passages[number].reading = reading
        for number in reports:
            coded = batch.passages[number]
            coded.codes = contexts_of(batch.analysis, number).apply(coded.codes)


def line_stages(trained: TrainedModel, causes: LineCauses | None, analyse: Analyse) -> list[Stage]:
    asks_again = trained.manifest.certificates.several_a_line and trained.model.abilities.codes_part_of_a_line
    return [ReadLines(causes, analyse, trained.model if asks_again else None)]


class ReadLines:
    def __init__(self, causes: LineCauses | None, analyse: Analyse, model: CodingModel | None) -> None:
        """The model, if there is one, is asked again about the words that no code explains."""
        self._causes, self._analyse, self._model = causes, analyse, model

    def __call__(self, batch: Batch) -> None:
        for number, coded in enumerate(batch.passages):
            if coded.passage.line is not None:
                coded.codes = self._in_context(batch, batch.analysis, number, coded.codes)
                if self._causes:
                    coded.uncoded = self._causes.unexplained(coded.passage.text, coded.codes)
        if self._causes and self._model:
            self._add_causes(batch, self._causes, self._model)

    def _in_context(
        self, batch: Batch, analysis: Analysis, number: int, codes: list[RankedCode]
    ) -> list[RankedCode]:
        if batch.context == "apply" and analysis.scopes_of(number):
            codes = contexts_of(analysis, number).apply(codes)
        if self._causes:
            self._causes.abstain(analysis.passages[number].text, codes)
        return codes

    def _add_causes(self, batch: Batch, causes: LineCauses, model: CodingModel) -> None:
        parts = [(x, y) for x in batch.passages for y in x.uncoded if is_apart(x.passage.text, y, x.codes)]
        if not parts:
            return
        analysis = self._analyse.passages(
            [
                x.passage._replace(document=n, text=x.passage.text[y.start : y.end])
                for n, (x, y) in enumerate(parts)
            ]
        )
        for number, found in enumerate(model.predict(analysis, 0)):
            coded, span = parts[number]
            if add_cause(coded.codes, self._in_context(batch, analysis, number, found), span):
                coded.uncoded = causes.unexplained(coded.passage.text, coded.codes)
