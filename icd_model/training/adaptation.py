"""Moves the untrained reader of statements as far towards a site's labels as they justify, out of fold."""

from collections.abc import Callable, Iterator, Sequence
from math import sqrt
from zlib import crc32

from msgspec.structs import replace

from icd_model.labels import codes_of
from icd_model.languages.folding import fold
from icd_model.models.completeness import Tried, fit_completeness
from icd_model.models.protocol import Progress
from icd_model.models.thresholds import thresholds_from
from icd_model.pipeline.predictor import Predictor
from icd_model.reading import admission
from icd_model.reading.statement_reader import StatementReader
from icd_model.records.calibration import Thresholds
from icd_model.records.documents import Document, Term
from icd_model.records.practice import Practice
from icd_model.records.results import Result, assigned_codes
from icd_model.storage.artifact import TrainedModel
from icd_model.training.habits import Seen, fit_habits
from icd_model.training.procedures import learned_names, learned_substitutes
from icd_model.training.targets import admission_targets
from icd_model.training.wordings import agreed, learned_wordings

FOLDS = 3

type Refit = Callable[[Sequence[Term]], TrainedModel]
"""Makes the untrained model, with some further wordings."""


class Adaptation:
    """Each step keeps `results`, the reports' codes from a model that did not learn from them, up to date."""

    def __init__(self, refit: Refit, reports: Sequence[Document]) -> None:
        self._refit, self.reports, self.untrained = refit, reports, refit(())
        self._folds = [crc32(fold(x.text).encode(errors="replace")) % FOLDS for x in reports]
        self.models = [self.untrained] * FOLDS
        """One for each fold, which has learned from the others."""
        self.predictor = Predictor(self.untrained)
        self.results = self.predictor.code(reports)
        self.wordings: list[Term] = []
        self.habits: dict[str, float] = {}

    def learn_wordings(self, progress: Progress, keeps_known: bool) -> None:
        """If it `keeps_known` names, the labels cannot judge the wordings, and only add new ones."""
        reader, readings = _reader(self.predictor), self.predictor.readings(self.reports)
        finder = reader.finder
        found = [
            list(learned_wordings(x, y, reader.listed_phrases(z), finder.axes, finder.usage))
            for x, y, z in zip(self.reports, self.results, readings, strict=True)
        ]
        wordings = agreed(x for own in found for x in own)
        if keeps_known or not wordings:
            coded = self.predictor.code([Document(str(n), x.text) for n, x in enumerate(wordings)])
            self.wordings = [x for x, y in zip(wordings, coded, strict=True) if not assigned_codes(y.codes)]
            return
        models = []
        for number in range(FOLDS):
            progress("Trying the wordings out of fold", number, FOLDS)
            others = (x for own, at in zip(found, self._folds, strict=True) if at != number for x in own)
            models.append(self._refit(agreed(others)))
        progress("Trying the wordings out of fold", FOLDS, FOLDS)
        if self._adopt(models):
            self.wordings = wordings

    def learn_habits(self) -> None:
        seen = [x for number in range(FOLDS) for x in self._seen(number)]
        *habits, every = fit_habits(seen, FOLDS)
        models = [
            with_practice(x, replace(x.manifest.practice, habits=own))
            for x, own in zip(self.models, habits, strict=True)
        ]
        if every and self._adopt(models):
            self.habits = every

    def learn_procedures(self, follows_labels: bool) -> dict[str, str]:
        """Takes the site's names for operations, and gives its substitutes if they do no harm."""
        coded = list(zip(self.reports, self.results, strict=True))
        self.wordings, models = agreed(x for pair in coded for x in learned_names(*pair)), []
        for number in range(FOLDS) if follows_labels else ():
            others = learned_substitutes(x for x, at in zip(coded, self._folds, strict=True) if at != number)
            models.append(
                with_practice(self.untrained, replace(self.untrained.manifest.practice, substitutes=others))
            )
        return learned_substitutes(coded) if models and self._adopt(models) else {}

    def follow(self, practice: Practice) -> None:
        """Takes other rules."""
        self.models = [
            with_practice(x, replace(x.manifest.practice, rules=practice.rules)) for x in self.models
        ]
        self.results = self._coded(self.models)

    def thresholds(self) -> Thresholds:
        gold, tried = list(map(codes_of, self.reports)), []
        pairs = [(x, own) for y, own in zip(self.results, gold, strict=True) for x in y.codes if x.assigned]
        scores, right = [x.score for x, _ in pairs], [x.code in own for x, own in pairs]
        found, _ = thresholds_from(scores, right, sum(map(len, gold)), least_accepted=0.5)
        for number, (report, result) in enumerate(zip(self.reports, self.results, strict=True)):
            listed = [(x.score, x.assigned) for x in result.codes if x.assigned or not x.reason]
            tried.append(
                Tried(number, len(report.text), listed, assigned_codes(result.codes) == gold[number])
            )
        return Thresholds(0.5, found.acceptance, fit_completeness(tried))

    @property
    def f1(self) -> float:
        return f1_of(self.reports, [assigned_codes(x.codes) for x in self.results])

    def is_beaten_by(self, f1: float) -> bool:
        """By more than chance would give with this many labels."""
        return f1 - self.f1 > 0.5 / sqrt(sum(len(codes_of(x)) for x in self.reports) + 1)

    def _adopt(self, models: list[TrainedModel]) -> bool:
        results = self._coded(models)
        if is_better := f1_of(self.reports, [assigned_codes(x.codes) for x in results]) >= self.f1:
            self.models, self.results = models, results
        return is_better

    def _coded(self, models: Sequence[TrainedModel]) -> list[Result]:
        by_fold = [iter(Predictor(x).code(self._held_out(number))) for number, x in enumerate(models)]
        return [next(by_fold[x]) for x in self._folds]

    def _held_out(self, number: int) -> list[Document]:
        return [x for x, at in zip(self.reports, self._folds, strict=True) if at == number]

    def _seen(self, number: int) -> Iterator[Seen]:
        predictor, reports = Predictor(self.models[number]), self._held_out(number)
        reader, setting = _reader(predictor), predictor.trained.manifest.practice.setting
        possible, features = reader.possible(predictor.readings(reports), setting)
        odds = reader.weights.log_odds("admission", features, admission.COLUMNS)
        targets = admission_targets(
            possible, [(codes_of(x), ()) for x in reports], reader.finder.axes, setting
        )
        keys = (admission.habits_of(x) for own in possible for x in own)
        return (Seen(*x, number) for x in zip(keys, odds, *targets, strict=True))


def f1_of(reports: Sequence[Document], given: Sequence[set[str]]) -> float:
    pairs = list(zip(map(codes_of, reports), given, strict=True))
    return 2 * sum(len(x & y) for x, y in pairs) / max(sum(len(x) + len(y) for x, y in pairs), 1)


def with_practice(trained: TrainedModel, practice: Practice) -> TrainedModel:
    return TrainedModel(replace(trained.manifest, practice=practice), trained.code_set, trained.model)


def _reader(predictor: Predictor) -> StatementReader:
    assert isinstance(predictor.reader, StatementReader)
    return predictor.reader
