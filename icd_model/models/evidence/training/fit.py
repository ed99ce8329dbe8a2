"""Training, from first to last."""

from icd_model.models.evidence.ranking.decode import Names, decode
from icd_model.models.evidence.ranking.line_context import LineContext
from icd_model.models.evidence.ranking.ranker import Networks
from icd_model.models.evidence.settings import EvidenceSettings
from icd_model.models.evidence.storage import Learned
from icd_model.models.evidence.training.calibration import UNCALIBRATED, calibrate
from icd_model.models.evidence.training.fit_index import fit_proposer
from icd_model.models.evidence.training.fit_ranker import Ranked, fit_ranker
from icd_model.models.evidence.training.folds import Plan, plan_folds
from icd_model.models.evidence.training.trials import found_right, run_trials
from icd_model.models.protocol import TrainingData
from icd_model.models.report import Report
from icd_model.passages import PASSAGE_KINDS, PassageKind, passages_of

_FEWEST_RIGHT = 40
"""With fewer labels among the candidates, the prior ranks alone."""


def fit_model(data: TrainingData, settings: EvidenceSettings) -> tuple[Learned, Report]:
    data.progress("Reading terms and descriptions", 0, 1)
    plan = plan_folds(data, settings)
    data.progress("Reading terms and descriptions", 1, 1)
    mainly: PassageKind = "lines" if 2 * plan.is_line.sum() > len(plan.is_line) else "reports"
    networks: dict[PassageKind, Networks] = {}
    thresholds, figures = dict.fromkeys(PASSAGE_KINDS, UNCALIBRATED), {}
    for kind, trials in run_trials(plan, data.progress).items():
        if found_right(plan, trials) >= _FEWEST_RIGHT:
            data.progress(f"Training the ranker for {kind}", 0, 1)
            networks[kind], outcome, ranked = fit_ranker(plan.corpus, trials, data.seed, data.device)
            thresholds[kind], figures[kind] = calibrate(plan, trials, outcome)
            if kind == "reports":
                _hand_over(data, plan, ranked, thresholds[kind].assigned)
            data.progress(f"Training the ranker for {kind}", 1, 1)
    data.progress("Learning from every document", 0, 1)
    proposer, entries = fit_proposer(plan.corpus, plan.taught)
    data.progress("Learning from every document", 1, 1)
    context = LineContext.fit(passages_of(data.train, labelled=True)) if settings.line_context else None
    learned = Learned(
        plan.corpus.lexicon.vocabulary, list(data.codes), entries.tolist(), proposer, networks, context
    )
    return learned, Report(thresholds["reports"], thresholds["lines"], mainly, figures.get(mainly, {}))


def _hand_over(data: TrainingData, plan: Plan, ranked: Ranked, threshold: float) -> None:
    names = Names(data.codes, [data.code_set.describe(code) for code in data.codes], [])
    for trial, scored in ranked:
        for passage, codes in zip(
            trial.passages.tolist(), decode(trial.query, scored, names, threshold, 0), strict=True
        ):
            if plan.coded[passage]:
                data.held_out.setdefault(plan.corpus.passages[passage].document, []).extend(codes)
