"""The stages that read: a report's findings, and a certificate's lines."""

from icd_model.codes.spelling import System
from icd_model.models.protocol import CodingModel, MatchesPhrases
from icd_model.pipeline.batch import Batch, Stage
from icd_model.pipeline.external import CodeExternal
from icd_model.pipeline.lines import ReadLines
from icd_model.pipeline.scoring import Analyse
from icd_model.reading.axes import Axes
from icd_model.reading.candidates import CandidateFinder
from icd_model.reading.context import contexts_of
from icd_model.reading.line_causes import LineCauses
from icd_model.reading.procedures.reader import ProcedureReader
from icd_model.reading.reader import Preparation, Reader
from icd_model.reading.statement_reader import StatementReader
from icd_model.reading.weights import package_weights
from icd_model.records.practice import Practice
from icd_model.storage.artifact import TrainedModel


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
    stages: list[Stage] = [ReadLines(trained, causes, analyse)]
    if causes and trained.manifest.system is System.WHO:
        stages.append(CodeExternal(trained, causes))
    return stages
