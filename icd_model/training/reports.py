"""Chooses how a model that has labelled reports will read: by their statements, or by every mention."""

import dataclasses
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from icd_model.codes.spelling import System
from icd_model.models.protocol import TrainingData
from icd_model.records.calibration import Thresholds
from icd_model.records.documents import Term
from icd_model.records.practice import Practice, Record
from icd_model.rules.guidelines.principal import principal_odds
from icd_model.storage.artifact import TrainedModel
from icd_model.training.adaptation import Adaptation, f1_of, with_practice
from icd_model.training.options import TrainOptions
from icd_model.training.practice import MEASURED, contradicted, every_rule, tried_on_mentions, try_rules

type Fit = Callable[[TrainingData, Practice], TrainedModel]

_OUT_OF_REACH = 0.12
"""A lead in F1 over the untrained reader that no adapting of it makes up."""
_AGAINST = "The labels go against the Official Guidelines (the rules {})."
_NOTICES = {
    "learned": "This model follows the labels, so it suits only reports that are coded as they were. For a "
    "hospital's own reports, train with the practice `official`.",
    "official": "This model took only their wordings. It pre-accepts nothing until it is trained on labels "
    "that follow the guidelines.",
}


def fit_with_practice(fit: Fit, data: TrainingData, options: TrainOptions, can_read: bool) -> TrainedModel:
    """`can_read` says whether the kind of model can serve the reader of statements."""
    reports = [x for x in data.train if not x.lines]
    official = Practice(options.guidelines, every_rule(), reads_statements=can_read)
    if not reports:
        return fit(data, official)
    odds = principal_odds((x for x in reports if not x.model_labelled), data.code_set.system)
    official, is_official = replace(official, principal_odds=odds), options.practice == "official"
    by_mentions, f1 = (None, 0.0) if is_official and can_read else _by_mentions(fit, data, options, official)
    if by_mentions and not can_read:
        return by_mentions

    def refit(wordings: Sequence[Term]) -> TrainedModel:
        return fit(dataclasses.replace(data, train=(), foreign=(), dev=(), wordings=wordings), official)

    site = Adaptation(refit, reports[-MEASURED:])
    if by_mentions and site.is_beaten_by(f1 - _OUT_OF_REACH):
        return by_mentions
    if data.code_set.system is System.PCS:
        practice = replace(official, substitutes=site.learn_procedures(follows_labels=not is_official))
        if by_mentions and site.is_beaten_by(f1):
            return by_mentions
        trained = with_practice(refit(site.wordings) if site.wordings else site.untrained.trained, practice)
        return _with_thresholds(trained, site.thresholds(), {"f1": site.f1})
    axes, setting = site.untrained.axes, options.guidelines
    by_people = [x for x in site.reports if not x.model_labelled]
    readings = site.untrained.readings(by_people, setting) if by_people else []
    records = try_rules(by_people, readings, axes, setting).records
    against = contradicted(records) if is_official else []
    site.learn_wordings(data.progress, keeps_known=bool(against))
    practice = replace(official, notice=_notice(against, options))
    if not is_official:
        practice = replace(practice, rules={x: y if y.is_refuted else Record() for x, y in records.items()})
        site.follow(practice.rules)
    if not against:
        site.learn_habits()
    if by_mentions and site.is_beaten_by(f1):
        return by_mentions
    lines = dataclasses.replace(data, train=[x for x in data.train if x.lines], wordings=site.wordings)
    practice = replace(practice, habits=site.habits)
    is_the_same = not (lines.train or lines.wordings)
    trained = with_practice(site.untrained.trained, practice) if is_the_same else fit(lines, practice)
    return trained if against else _with_thresholds(trained, site.thresholds(), {"f1": site.f1})


def _by_mentions(
    fit: Fit, data: TrainingData, options: TrainOptions, official: Practice
) -> tuple[TrainedModel, float]:
    """The model that learns from the labels which mentions to code, and its F1."""
    trained = fit(data, official)
    trial = tried_on_mentions(data, trained.model, options.guidelines)
    against = contradicted(trial.records)
    practice = replace(official, reads_statements=False, notice=_notice(against, options))
    if options.practice == "learned":
        practice = replace(practice, rules=trial.records, is_measured=True)
    elif against:
        trained = _with_thresholds(trained, Thresholds(trained.manifest.report.reports.assigned), {})
    return with_practice(trained, practice), f1_of(trial.reports, trial.given)


def _notice(against: Sequence[str], options: TrainOptions) -> str:
    return f"{_AGAINST.format(', '.join(against))} {_NOTICES[options.practice]}" if against else ""


def _with_thresholds(trained: TrainedModel, reports: Thresholds, figures: dict[str, float]) -> TrainedModel:
    report = trained.manifest.report
    report = replace(report, reports=reports, figures=report.figures | figures)
    return dataclasses.replace(trained, manifest=replace(trained.manifest, report=report))
