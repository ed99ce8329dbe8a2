"""Moves the untrained reader of statements as far towards a site's labels as they justify, out of fold."""

from collections.abc import Callable, Iterator, Sequence
from math import log, sqrt
from zlib import crc32

from msgspec.structs import replace

from icd_model.labels import codes_of
from icd_model.languages.folding import fold
from icd_model.models.completeness import Tried, fit_completeness
from icd_model.models.protocol import Progress
from icd_model.models.thresholds import thresholds_from
from icd_model.pipeline.predictor import Predictor
from icd_model.reading import admission
from icd_model.reading.statement_reader import LEANING, StatementReader
from icd_model.records.calibration import Thresholds
from icd_model.records.documents import Document, Term
from icd_model.records.practice import Practice, Record
from icd_model.records.results import Result, assigned_codes
from icd_model.storage.artifact import TrainedModel
from icd_model.training.habits import Seen, fit_habits
from icd_model.training.procedures import learned_names, learned_substitutes
from icd_model.training.targets import admission_targets
from icd_model.training.wordings import agreed, marked_wordings, open_words, paired_wordings, recurring

FOLDS = 3
_LEAST_F1 = 0.4

type Refit = Callable[[Sequence[Term]], TrainedModel]
"""Makes the untrained model, with some further wordings."""


class Adaptation:
    """Each step keeps `results` up to date: the reports' codes, from models that did not learn from them."""

    def __init__(self, refit: Refit, reports: Sequence[Document]) -> None:
        self._refit, self.reports, self.untrained = refit, reports, Predictor(refit(()))
        self._folds = list(map(fold_of, reports))
        self._predictors = [self.untrained] * FOLDS
        """One for each fold, which has learned from the others."""
        self.results = self.untrained.code(reports)
        self.wordings: list[Term] = []
        self.habits: dict[str, float] = {}

    def learn_wordings(self, progress: Progress, keeps_known: bool) -> None:
        """If it `keeps_known` names, the labels cannot judge the wordings, and only add new ones."""
        reader, readings = _reader(self.untrained), self.untrained.readings(self.reports)
        finder, phrases = reader.finder, map(reader.listed_phrases, readings)
        own = list(zip(self.reports, self.results, phrases, strict=True))
        marked = [list(marked_wordings(*x[:2])) for x in own]
        paired = [list(paired_wordings(*x, finder.axes, finder.usage)) for x in own]
        unexplained = [open_words(*x) for x in own]

        def uses(without: int | None) -> list[Term]:
            kept = [n for n, at in enumerate(self._folds) if at != without]
            listed = [x for n in kept for x in (*marked[n], *paired[n])]
            return listed + recurring([unexplained[n] for n in kept])

        every = uses(None)
        texts = sorted({x.text.lower() for x in every if x.codes})
        coded = self.untrained.code([Document(str(n), x) for n, x in enumerate(texts)])
        known = {x for x, y in zip(texts, coded, strict=True) if assigned_codes(y.codes)}
        # One report is enough only where a person marked the words, and the reader has no code for them.
        doubted = known | (set(texts) - {x.text.lower() for terms in marked for x in terms})
        wordings = agreed(every, doubted)
        if keeps_known or not wordings:
            self.wordings = [x for x in wordings if x.text not in known]
            return
        predictors = []
        for number in range(FOLDS):
            progress("Trying the wordings out of fold", number, FOLDS)
            predictors.append(Predictor(self._refit(agreed(uses(number), doubted)), axes=finder.axes))
        progress("Trying the wordings out of fold", FOLDS, FOLDS)
        if self._adopt(predictors):
            self.wordings = wordings

    def learn_habits(self) -> None:
        """With true log odds, F1 is best where a code is given at a chance of half that F1."""
        seen = [x for number in range(FOLDS) for x in self._seen(number)]
        leaning = log(2 / max(self.f1, _LEAST_F1) - 1) - LEANING
        *habits, every = (
            x and x | {"any": round(x.get("any", 0) + leaning, 2)} for x in fit_habits(seen, FOLDS)
        )
        if every and self._adopt([_with(x, habits=y) for x, y in zip(self._predictors, habits, strict=True)]):
            self.habits = every

    def learn_procedures(self, follows_labels: bool) -> dict[str, str]:
        """Takes the site's names for operations, and gives its substitutes if they do no harm."""
        coded = list(zip(self.reports, self.results, strict=True))
        self.wordings, predictors = agreed(x for pair in coded for x in learned_names(*pair)), []
        if not (every := learned_substitutes(coded) if follows_labels else {}):
            return {}
        for number in range(FOLDS):
            others = learned_substitutes(x for x, at in zip(coded, self._folds, strict=True) if at != number)
            predictors.append(_with(self.untrained, substitutes=others))
        return every if self._adopt(predictors) else {}

    def follow(self, rules: dict[str, Record]) -> None:
        if not all(x.is_followed for x in rules.values()):
            self._predictors = [_with(x, rules=rules) for x in self._predictors]
            self.results = self._coded(self._predictors)

    def thresholds(self) -> Thresholds:
        return thresholds_of(self.reports, self.results)

    @property
    def f1(self) -> float:
        return f1_of_results(self.reports, self.results)

    def is_beaten_by(self, f1: float) -> bool:
        """By more than chance would give with this many labels."""
        return f1 - self.f1 > 0.5 / sqrt(sum(len(codes_of(x)) for x in self.reports) + 1)

    def _adopt(self, predictors: list[Predictor]) -> bool:
        results = self._coded(predictors)
        if is_better := f1_of_results(self.reports, results) >= self.f1:
            self._predictors, self.results = predictors, results
        return is_better

    def _coded(self, predictors: Sequence[Predictor]) -> list[Result]:
        by_fold = [iter(x.code(self._held_out(number))) for number, x in enumerate(predictors)]
        return [next(by_fold[x]) for x in self._folds]

    def _held_out(self, number: int) -> list[Document]:
        return [x for x, at in zip(self.reports, self._folds, strict=True) if at == number]

    def _seen(self, number: int) -> Iterator[Seen]:
        predictor, reports = (
            self._predictors[number],
            [x for x in self._held_out(number) if not x.model_labelled],
        )
        if not reports:
            return iter(())
        reader, setting = _reader(predictor), predictor.trained.manifest.practice.setting
        possible, features = reader.possible(predictor.readings(reports), setting)
        odds = reader.log_odds(possible, features)
        targets = admission_targets(
            possible, [(codes_of(x), ()) for x in reports], reader.finder.axes, setting
        )
        keys = (admission.habits_of(x) for own in possible for x in own)
        return (Seen(*x, number) for x in zip(keys, odds, *targets, strict=True))


def fold_of(report: Document) -> int:
    """Copies stay together."""
    return crc32(fold(report.text).encode(errors="replace")) % FOLDS


def thresholds_of(reports: Sequence[Document], results: Sequence[Result]) -> Thresholds:
    """From the results of reports that played no part in making them."""
    gold, tried = list(map(codes_of, reports)), []
    pairs = [(x, own) for y, own in zip(results, gold, strict=True) for x in y.codes if x.assigned]
    scores, right = [x.score for x, _ in pairs], [x.code in own for x, own in pairs]
    found, _ = thresholds_from(scores, right, sum(map(len, gold)), least_accepted=0.5)
    for number, (report, result) in enumerate(zip(reports, results, strict=True)):
        listed = [(x.score, x.assigned) for x in result.codes if x.assigned or not x.reason]
        tried.append(Tried(number, len(report.text), listed, assigned_codes(result.codes) == gold[number]))
    return Thresholds(0.5, found.acceptance, fit_completeness(tried))


def f1_of_results(reports: Sequence[Document], results: Sequence[Result]) -> float:
    return f1_of(reports, [assigned_codes(x.codes) for x in results])


def f1_of(reports: Sequence[Document], given: Sequence[set[str]]) -> float:
    pairs = list(zip(map(codes_of, reports), given, strict=True))
    return 2 * sum(len(x & y) for x, y in pairs) / max(sum(len(x) + len(y) for x, y in pairs), 1)


def with_practice(trained: TrainedModel, practice: Practice) -> TrainedModel:
    return TrainedModel(replace(trained.manifest, practice=practice), trained.code_set, trained.model)


def _with(predictor: Predictor, **changes: object) -> Predictor:
    trained = predictor.trained
    return Predictor(
        with_practice(trained, replace(trained.manifest.practice, **changes)), axes=predictor.axes
    )


def _reader(predictor: Predictor) -> StatementReader:
    assert isinstance(predictor.reader, StatementReader)
    return predictor.reader
