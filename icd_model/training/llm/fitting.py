"""Trains a model that has a language model as its reader, or as its teacher."""

import dataclasses
from collections.abc import Callable, Sequence
from math import log

from msgspec.structs import replace

from icd_model.errors import Option, UserError
from icd_model.labels import codes_of, for_system, in_edition
from icd_model.models.kinds import DEFAULT_KIND
from icd_model.models.protocol import Progress, counted
from icd_model.pipeline.predictor import Predictor
from icd_model.reading.llm.asking import Asker
from icd_model.reading.llm.findings import habits_of
from icd_model.reading.llm.prompts import prompt_version
from icd_model.records.calibration import Thresholds
from icd_model.records.documents import Document, Label
from icd_model.records.readers import Teaching, check_read
from icd_model.records.results import Result
from icd_model.storage.artifact import TrainedModel
from icd_model.storage.readers import with_reader, with_record
from icd_model.training.adaptation import FOLDS, f1_of_results, fold_of, thresholds_of
from icd_model.training.habits import Seen, fit_habits
from icd_model.training.llm.trial import tried
from icd_model.training.options import TrainOptions

type Train = Callable[[TrainOptions, Sequence[Document]], TrainedModel]
"""Makes an ordinary model from some labelled documents."""

MEASURED = 500
"""The most labelled reports of each kind, to learn from and held out, that a reader is asked about."""


@dataclasses.dataclass(frozen=True)
class ReaderTraining:
    options: TrainOptions
    train: Train
    documents: Sequence[Document]
    held_out: Sequence[Document]
    """Dev documents or audits. They help to set the thresholds, and change no code."""
    asker: Asker
    progress: Progress

    def as_reader(self) -> TrainedModel:
        """Its agreement is measured with a built-in reader that has not learned from the same reports."""
        sample = _labelled(self.documents)
        taken = set(map(id, sample))
        interim = self._interim([x for x in self.documents if id(x) not in taken]) if sample else None
        interim = self._tried(interim or self.train(self.options, self.documents))
        both = [_as_gold(x, interim) for x in (sample, _labelled(self.held_out))]
        read = self._read(interim, [*both[0], *both[1]], "Measuring the reader")
        learned = [x for x in read[: len(sample)] if x[1]]
        reports, held_out = [x for x, _ in learned], [x for x, result in read[len(sample) :] if result]
        habits, results = self._habits(interim, reports, [x for _, x in learned if x])
        results += self._predictor(interim, habits).code(held_out)
        trained = interim
        if sample:
            trained = with_reader(self.train(self.options, self.documents), self.options.reader)
        assert interim.manifest.reader and trained.manifest.reader
        reader = replace(interim.manifest.reader, habits=habits, built_in=trained.manifest.reader.built_in)
        return with_record(trained, reader, _measured(trained, [*reports, *held_out], results))

    def as_teacher(self, unlabelled: Sequence[Document]) -> TrainedModel:
        """Its labels are not kept, and set no threshold."""
        if not (reports := [x for x in unlabelled if not x.lines and x.text.strip()]):
            raise UserError("A reader teaches from reports, and ", Option("unlabelled"), " has none.")
        read = self._read(self._tried(self._interim(self.documents)), reports, "Labelling by the reader")
        taught = [_with_labels(x, result) for x, result in read if result]
        trained = self.train(self.options, [*taught, *self.documents])
        held_out, report = _as_gold(_labelled(self.held_out), trained), trained.manifest.report
        thresholds = _measured(trained, held_out, Predictor(trained).code(held_out))
        manifest = replace(
            trained.manifest,
            teaching=Teaching(self.options.reader, prompt_version(), len(taught)),
            report=replace(report, reports=thresholds, figures={}),
        )
        return dataclasses.replace(trained, manifest=manifest)

    def _interim(self, documents: Sequence[Document]) -> TrainedModel:
        options = replace(self.options, filter="all", underlying_cause=False)
        if not any(x.labels for x in documents):
            options, documents = replace(options, model=DEFAULT_KIND, settings={}), []
        return self.train(options, documents)

    def _tried(self, trained: TrainedModel) -> TrainedModel:
        self.progress("Trying the reader", 0, 1)
        trained = tried(with_reader(trained, self.options.reader), self.asker)
        self.progress("Trying the reader", 1, 1)
        return trained

    def _read(
        self, trained: TrainedModel, reports: Sequence[Document], step: str
    ) -> list[tuple[Document, Result | None]]:
        """One that the reader could not read has no result."""
        stream = self._predictor(trained, {}).stream(reports, top=0)
        coded = list(counted(stream, step, self.progress, len(reports))) if reports else []
        self.asker.settle()
        check_read(x.reader for _, x in coded)
        return [(x, y if y.reader and not y.reader.failed else None) for x, y in coded]

    def _habits(
        self, trained: TrainedModel, reports: Sequence[Document], plain: list[Result]
    ) -> tuple[dict[str, float], list[Result]]:
        """With the reports' results out of fold. Habits that do not help there are not taken."""
        predictor, folds = self._predictor(trained, {}), list(map(fold_of, reports))
        seen = [
            Seen(
                habits_of(x, coded.built_in), log(x.score / (1 - x.score)), x.code in codes_of(report), 1, at
            )
            for report, at, coded in zip(reports, folds, predictor.passages(reports), strict=True)
            for x in (coded.reading.findings if coded.reading else ())
            if x.context != "negated" and x.assigned == (x.score >= 0.5)
        ]
        *others, every = fit_habits(seen, FOLDS)
        if not every:
            return {}, plain
        by_fold = [
            iter(
                self._predictor(trained, own).code(
                    [x for x, at in zip(reports, folds, strict=True) if at == n]
                )
            )
            for n, own in enumerate(others)
        ]
        results = [next(by_fold[x]) for x in folds]
        return (
            (every, results)
            if f1_of_results(reports, results) >= f1_of_results(reports, plain)
            else ({}, plain)
        )

    def _predictor(self, trained: TrainedModel, habits: dict[str, float]) -> Predictor:
        assert trained.manifest.reader
        reader = replace(trained.manifest.reader, habits=habits)
        return Predictor(with_record(trained, reader, trained.manifest.report.reports)).with_asker(self.asker)


def _labelled(documents: Sequence[Document]) -> list[Document]:
    return [x for x in documents if x.labels is not None and not x.lines][-MEASURED:]


def _as_gold(documents: Sequence[Document], trained: TrainedModel) -> list[Document]:
    return [in_edition(for_system(x, trained.code_set.system), trained.code_set) for x in documents]


def _measured(trained: TrainedModel, reports: Sequence[Document], results: Sequence[Result]) -> Thresholds:
    return replace(thresholds_of(reports, results), assigned=trained.manifest.report.reports.assigned)


def _with_labels(report: Document, result: Result) -> Document:
    codes = [x for x in result.codes if x.assigned]
    labels = tuple(Label(x.code, result.system, tuple((y,) for y in x.evidence[:1])) for x in codes)
    principal = next((x.code for x in codes if x.principal), None)
    return replace(report, labels=labels, primary_cause=principal, model_labelled=True)
