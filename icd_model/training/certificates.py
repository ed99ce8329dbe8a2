"""What training adds for certificates: thresholds from dev, an office's habits, and its causes."""

from itertools import batched
from typing import TYPE_CHECKING

from msgspec.structs import replace

from icd_model.causes.chain import Condition, chain_of
from icd_model.causes.connectives import Connectives
from icd_model.causes.selection import in_reading_order
from icd_model.codes.ranges import read_ranges
from icd_model.codes.spelling import System, normalise_code
from icd_model.errors import Option
from icd_model.models.completeness import DEPTH, Tried, fit_completeness
from icd_model.models.protocol import CodingModel, TrainingData
from icd_model.models.thresholds import thresholds_from
from icd_model.pipeline.predictor import Predictor
from icd_model.records.calibration import Calibration
from icd_model.records.passages import is_aligned, passages_of
from icd_model.storage.artifact import TrainedModel
from icd_model.text.analysis import analyse
from icd_model.text.context.cues import load_cues

if TYPE_CHECKING:
    from icd_model.causes.training import Fitted

_ENOUGH_LINES = 500


def with_dev_acceptance(model: CodingModel, data: TrainingData) -> Calibration:
    """A model that had no coded lines to measure itself on, such as a dictionary's, is measured on dev's."""
    lines = passages_of(filter(is_aligned, data.dev), labelled=True)
    if not lines or any(document.lines for document in data.train):
        return model.report
    cues = load_cues(data.language, data.code_set.system is System.PCS)
    ranked = [codes for part in batched(lines, 2000) for codes in model.predict(analyse(part, cues), DEPTH)]
    pairs = [(x, line) for line, codes in zip(lines, ranked, strict=True) for x in codes if x.assigned]
    right = [any(label.code == code.code for label in line.labels) for code, line in pairs]
    found, _ = thresholds_from(
        [x.score for x, _ in pairs], right, sum(len(x.labels) for x in lines), least_accepted=0.5
    )
    tried = [
        Tried(
            line.document,
            len(line.text),
            [(x.score, x.assigned) for x in codes],
            {x.code for x in codes if x.assigned} == {label.code for label in line.labels},
        )
        for line, codes in zip(lines, ranked, strict=True)
    ]
    measured = replace(model.report.lines, acceptance=found.acceptance, completeness=fit_completeness(tried))
    return replace(model.report, lines=measured)


def has_several_a_line(data: TrainingData) -> bool:
    counts = [len(line.labels) for line in passages_of(filter(is_aligned, data.train), labelled=True)]
    return len(counts) < _ENOUGH_LINES or 50 * sum(count > 1 for count in counts) >= len(counts)


def is_taught(data: TrainingData) -> bool:
    return bool(data.dictionary) or any(document.labels for document in data.train if document.lines)


def with_selection(trained: TrainedModel, review_causes: str, data: TrainingData) -> TrainedModel:
    selector, thresholds, figures = _learn_selection(trained, data) if data.history else (None, None, {})
    manifest, review = trained.manifest, read_ranges(review_causes, Option("review_causes"))
    manifest = replace(
        manifest,
        report=replace(manifest.report, causes=thresholds, figures=manifest.report.figures | figures),
        certificates=replace(manifest.certificates, selects_cause=True, review_causes=review),
    )
    return TrainedModel(manifest, trained.code_set, trained.model, selector)


def _learn_selection(trained: TrainedModel, data: TrainingData) -> "Fitted":
    """Where a certificate of the history has no codes on its lines, the model's own stand in."""
    from icd_model.causes.training import Case, fit_selector

    coded = [document for document in data.history if document.labels and is_aligned(document)]
    chains = [chain_of(x, (Condition(y.code, y.line or 0) for y in x.labels or ())) for x in coded]
    others = (document for document in data.history if not (document.labels and is_aligned(document)))
    connectives = Connectives(data.language)
    for document, result in Predictor(trained).stream(others, top=0):
        coded.append(document)
        chains.append(chain_of(document, connectives.unfolded(document, in_reading_order(result))[1]))
    code_set = data.code_set
    causes = (normalise_code(x.primary_cause or "", code_set.system, f"Certificate {x.id}") for x in coded)
    cases = [
        Case(x, code_set.conversions.get(y, y)) for x, y in zip(chains, causes, strict=True) if x.conditions
    ]
    return fit_selector(cases, data.seed, data.device, data.progress)
