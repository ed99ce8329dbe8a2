"""Whether a new version may replace the live one."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from icd_model.labels import for_system, in_edition
from icd_model.metrics.scores import Estimate, paired_difference, summarise
from icd_model.metrics.tallies import Tally, tally_result
from icd_model.records.calibration import DEFAULT_PRECISION
from icd_model.records.documents import Document, without_line_codes
from icd_model.records.readers import check_read
from icd_model.records.results import ContextMode, RankedCode
from icd_model.storage.artifact import TrainedModel
from icd_model.tabulation.cause_lists import read_list
from icd_model.tabulation.comparison import Comparison, compare_causes
from icd_model.tabulation.counts import Classification
from icd_service.coders.answers import asker_for
from infra.tables.coders import Measurement

FEWEST_JUDGES = 100
MARGIN = 0.01
WAITS = "Waits for promote: "
_JUDGED_LATER = " It is judged when they have arrived."
CAUSE = "underlying_cause_accuracy"
METRIC_NAMES = {
    "map": "MAP",
    "f1": "F1",
    "precision": "Precision",
    "recall": "Recall",
    CAUSE: "Underlying cause",
    "skip_review": "Skip review",
    "skipped_wholly_right": "Of those, wholly right",
}
_SHIFTS_NAMED = 3


class Scored(NamedTuple):
    gold: Document
    assigned: list[RankedCode]
    tally: Tally
    cause: str | None = None


class Verdict(NamedTuple):
    goes_live: bool
    reason: str
    awaits_judges: bool = False
    comparison: tuple[Comparison, ...] = ()


def score(
    trained: TrainedModel,
    documents: Sequence[Document],
    context: ContextMode,
    target: float = DEFAULT_PRECISION,
    stored: Mapping[int, Document] = {},
) -> list[Scored]:
    """Codes labelled documents as a job would, and compares with their labels in the model's own edition.

    The coder's local rules are left out, since every version gets the same. A reader is asked afresh, but
    for what it has answered about the `stored` documents, which are given by their rows.
    """
    # Most commands need only a verdict, and not the compiled loops.
    from icd_model.pipeline.predictor import Predictor

    predictor = Predictor(trained, target).with_asker(asker_for(stored) if trained.manifest.reader else None)
    scored, readers = [], []
    for document, result in predictor.stream(map(without_line_codes, documents), context=context):
        readers.append(result.reader)
        gold = in_edition(for_system(document, trained.code_set.system), trained.code_set)
        cause = result.underlying_cause.code if result.underlying_cause else None
        scored.append(
            Scored(gold, [x for x in result.codes if x.assigned], tally_result(gold, result), cause)
        )
    check_read(readers)
    return scored


def measure(scored: Sequence[Scored], flattered: bool = False) -> Measurement | None:
    return Measurement(len(scored), summarise(x.tally for x in scored), flattered) if scored else None


def too_few(count: int) -> Verdict | None:
    if count >= FEWEST_JUDGES:
        return None
    return Verdict(
        False,
        f"{WAITS}{count} labelled documents played no part in making it or the live version, "
        f"and a comparison needs {FEWEST_JUDGES}.{_JUDGED_LATER}",
        awaits_judges=True,
    )


def compare(new: Sequence[Scored], live: Sequence[Scored], live_number: int) -> Verdict:
    """Reports are judged by MAP, certificates by F1, and those with no text by their underlying cause.

    The other metrics must not be clearly worse, and no common cause of death may clearly shift.
    """
    tallies = [x.tally for x in new], [x.tally for x in live]
    metrics = ["f1", "map"] if all(x.gold.lines for x in new) else ["map", "f1"]
    metrics = metrics if any(x.tally.gold for x in new) else []
    if all(any(x.causes_given and x.primaries for x in own) for own in tallies):
        metrics.append(CAUSE)
    if not metrics:
        return Verdict(False, f"{WAITS}the held-out documents have no codes of its system.")
    first, *others = differences = [paired_difference(*tallies, metric) for metric in metrics]
    passes = first.low > -MARGIN and all(other.high > -MARGIN for other in others)
    reason = (
        f"{'No worse' if passes else 'Not shown to be no worse'} than version {live_number} on {len(new):,} "
        f"held-out documents: {', '.join(map(_change, metrics, differences))}."
    )
    comparison = _by_cause(new, live)
    shifts = [x for x in comparison if x.is_clear_shift(comparison[0].new)]
    if passes and shifts:
        moved = "; ".join(f"{x.cause} from {x.old:,} to {x.new:,}" for x in shifts[:_SHIFTS_NAMED])
        return Verdict(
            False, f"{WAITS}it would shift the deaths by cause: {moved}. {reason}", False, comparison
        )
    return Verdict(passes, reason, False, comparison)


def _by_cause(new: Sequence[Scored], live: Sequence[Scored]) -> tuple[Comparison, ...]:
    """By the European shortlist, less the causes that neither version gives."""
    if not any(x.cause for x in new) or not any(x.cause for x in live):
        return ()
    pairs = [(x.cause, y.cause) for x, y in zip(new, live, strict=True) if x.gold.lines]
    return tuple(x for x in compare_causes(pairs, Classification(read_list("european"))) if x.new or x.old)


def _change(metric: str, difference: Estimate) -> str:
    return f"{METRIC_NAMES[metric]} {difference.value:+.3f} ({difference.low:+.3f} to {difference.high:+.3f})"


def once_promoted(verdict: str) -> str:
    return verdict.replace(WAITS, "Promoted by hand. It had waited: ").replace(_JUDGED_LATER, "")
