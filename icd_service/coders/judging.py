"""Whether a new version may replace the live one."""

from collections.abc import Sequence
from typing import NamedTuple

from icd_model.artifact import TrainedModel
from icd_model.coding import Predictor
from icd_model.documents import Document, without_line_codes
from icd_model.labels import for_system, in_edition
from icd_model.metrics.scores import Estimate, paired_difference, summarise
from icd_model.metrics.tallies import Tally, tally
from icd_model.results import ContextMode, RankedCode
from infra.tables.coders import Measurement

FEWEST_JUDGES = 100
MARGIN = 0.01
WAITS = "Waits for promote: "
METRIC_NAMES = {"map": "MAP", "f1": "F1", "precision": "Precision", "recall": "Recall"}


class Scored(NamedTuple):
    gold: Document
    assigned: list[RankedCode]
    tally: Tally


class Verdict(NamedTuple):
    goes_live: bool
    reason: str
    awaits_judges: bool = False


def score(trained: TrainedModel, documents: Sequence[Document], context: ContextMode) -> list[Scored]:
    """Codes labelled documents as a job would, and compares with their labels in the model's own edition."""
    scored = []
    for document, result in Predictor(trained).stream(map(without_line_codes, documents), context=context):
        gold = in_edition(for_system(document, trained.code_set.system), trained.code_set)
        scored.append(
            Scored(gold, [code for code in result.codes if code.assigned], tally(gold, result.codes))
        )
    return scored


def measure(scored: Sequence[Scored], flattered: bool = False) -> Measurement | None:
    return Measurement(len(scored), summarise(x.tally for x in scored), flattered) if scored else None


def too_few(count: int) -> Verdict | None:
    if count >= FEWEST_JUDGES:
        return None
    return Verdict(
        False,
        f"{WAITS}{count} labelled documents played no part in making it or the live version, "
        f"and a comparison needs {FEWEST_JUDGES}. It is judged when they have arrived.",
        awaits_judges=True,
    )


def compare(new: Sequence[Scored], live: Sequence[Scored], live_number: int) -> Verdict:
    """Reports are judged by MAP and certificates by F1. The other metric must not be clearly worse."""
    main, other = ("f1", "map") if all(x.gold.lines for x in new) else ("map", "f1")
    tallies = [x.tally for x in new], [x.tally for x in live]
    first, second = paired_difference(*tallies, main), paired_difference(*tallies, other)
    if not any(x.gold.labels for x in new):
        return Verdict(False, f"{WAITS}the held-out documents have no codes of its system.")
    passes = first.low > -MARGIN and second.high > -MARGIN
    return Verdict(
        passes,
        f"{'No worse' if passes else 'Not shown to be no worse'} than version {live_number} on {len(new):,} "
        f"held-out documents: {_change(main, first)}, {_change(other, second)}.",
    )


def _change(metric: str, difference: Estimate) -> str:
    return f"{METRIC_NAMES[metric]} {difference.value:+.3f} ({difference.low:+.3f} to {difference.high:+.3f})"
