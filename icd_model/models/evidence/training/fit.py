"""Training, from first to last."""

from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

from msgspec.structs import replace

from icd_model.codes.spelling import System
from icd_model.models.devices import cores, one_thread
from icd_model.models.evidence.ranking.decode import Names, decode
from icd_model.models.evidence.ranking.line_context import LineContext
from icd_model.models.evidence.ranking.ranker import Networks
from icd_model.models.evidence.settings import FOLDS_FOR_PROCEDURES, EvidenceSettings, floor_of
from icd_model.models.evidence.storage import Learned
from icd_model.models.evidence.training.calibration import UNCALIBRATED, calibrate
from icd_model.models.evidence.training.fit_encoder import EncoderFitter
from icd_model.models.evidence.training.fit_index import fit_proposer
from icd_model.models.evidence.training.fit_ranker import Ranked, fit_ranker
from icd_model.models.evidence.training.folds import Plan, plan_folds
from icd_model.models.evidence.training.trials import found_right, run_trials
from icd_model.models.protocol import TrainingData
from icd_model.records.calibration import Calibration
from icd_model.records.passages import PASSAGE_KINDS, PassageKind, passages_of

_FEWEST_RIGHT = 40
"""With fewer labels among the candidates, the prior ranks alone."""
_MANY = 2000


def fit_model(data: TrainingData, settings: EvidenceSettings) -> tuple[Learned, Calibration]:
    """The cores share out whole steps. Threads within a step would wait for each other on a busy machine."""
    pool = ThreadPoolExecutor(cores())
    try:
        with one_thread():
            return _fit(data, settings, pool)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _fit(data: TrainingData, settings: EvidenceSettings, pool: Executor) -> tuple[Learned, Calibration]:
    data.progress("Reading terms and descriptions", 0, 1)
    is_worthwhile = (
        len(data.train) >= _MANY
        or any(document.lines for document in data.train)
        or (not data.train and bool(data.dictionary))
    )
    unset = [name for name in ("classifier", "neighbours") if getattr(settings, name) is None]
    learns_procedures = data.code_set.system is System.PCS and bool(data.train)
    settings = replace(
        settings,
        folds=settings.folds or (FOLDS_FOR_PROCEDURES if learns_procedures and not is_worthwhile else None),
        search="wide" if learns_procedures and settings.search == "auto" else settings.search,
        floor=floor_of(settings, data.code_set),
        **dict.fromkeys(unset, is_worthwhile),
    )
    plan = plan_folds(data, settings)
    data.progress("Reading terms and descriptions", 1, 1)
    mainly: PassageKind = "lines" if 2 * plan.is_line[plan.tried].sum() > plan.tried.sum() else "reports"
    networks: dict[PassageKind, Networks] = {}
    thresholds, figures = dict.fromkeys(PASSAGE_KINDS, UNCALIBRATED), {}
    encoder = None if settings.encoder == "none" else EncoderFitter(plan.corpus, data)
    fit = partial(fit_proposer, plan.corpus, encoder=encoder)
    by_kind, last = run_trials(plan, fit, pool, data.progress), partial(fit, plan.taught)
    finished = pool.submit(last).result if cores() > 1 else last
    for kind, trials in by_kind.items():
        if found_right(plan, trials) >= _FEWEST_RIGHT:
            data.progress(f"Training the ranker for {kind}", 0, 1)
            networks[kind], outcome, ranked = fit_ranker(plan.corpus, trials, data.seed, data.device)
            thresholds[kind], figures[kind] = calibrate(plan, trials, outcome)
            if kind == "reports":
                _hand_over(data, plan, ranked, thresholds[kind].assigned)
            data.progress(f"Training the ranker for {kind}", 1, 1)
    data.progress("Learning from every document", 0, 1)
    proposer, entries = finished()
    data.progress("Learning from every document", 1, 1)
    context = LineContext.fit(passages_of(data.train, labelled=True)) if settings.line_context else None
    lexicon = plan.corpus.lexicon
    learned = Learned(
        lexicon.vocabulary, list(data.codes), entries.tolist(), proposer, networks, context, lexicon.known()
    )
    return learned, Calibration(thresholds["reports"], thresholds["lines"], mainly, figures.get(mainly, {}))


def _hand_over(data: TrainingData, plan: Plan, ranked: Ranked, threshold: float) -> None:
    names = Names(data.codes, data.code_set.describe, [])
    for trial, scored in ranked:
        for passage, codes in zip(
            trial.passages.tolist(), decode(trial.query, scored, names, threshold, 0), strict=True
        ):
            if plan.coded[passage]:
                data.held_out.setdefault(plan.corpus.passages[passage].document, []).extend(codes)
