"""The flow that makes a coder's next version."""

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Completed

from flows.steps import ProgressBars, run_id, show_tables, skipped, step, tell, with_clean_errors
from icd_model.models.report import Report
from icd_model.passages import PASSAGE_KINDS
from icd_service.coders import retraining
from icd_service.coders.registry import find_coder
from icd_service.coders.vocabulary import vocabulary_of
from icd_service.evaluation.tables import Rows, metric_rows
from infra.database import transaction
from infra.settings import scratch


@flow(flow_run_name="train {coder}")
@with_clean_errors
def train(coder: str, who: str = "Prefect", force: bool = False) -> State:
    """Trains a coder on its data as it is now. The version goes live if it is no worse than the live one."""
    with transaction() as turn, scratch() as folder:
        found = find_coder(turn, coder)
        if not retraining.take_turn(turn, found):
            return skipped(f"{coder} is already being trained.")
        frozen = step("Freeze the data", retraining.freeze, found)
        if frozen.same_as and not force:
            return skipped(f"Nothing has changed since version {frozen.same_as} of {coder}.")
        vocabulary, progress = vocabulary_of(found), ProgressBars()
        data = step("Filter the labels", retraining.filter_labels, frozen, vocabulary, progress)
        tell(f"Learning {len(data.codes):,} codes from {len(data.train):,} documents.")
        for notice in retraining.notices(frozen, vocabulary):
            tell(notice)
        progress("Training", 0, 3)
        trained = step("Fit", retraining.fit_model, frozen, vocabulary, data, folder)
        progress("Training", 1, 3)
        judged = step("Evaluate", retraining.judge, frozen, trained)
        progress("Training", 2, 3)
        version = step(
            "Store the version", retraining.store_version, turn, frozen, trained, judged, who, run_id()
        )
    progress("Training", 3, 3)
    tables = {
        "Training metrics": metric_rows({"Held out": version.measurement}),
        "Codes that can be accepted unseen": _acceptance_rows(version.manifest.report),
    }
    show_tables(coder, tables)
    outcome = "is live" if version.live else "is stored, but not live"
    return Completed(message=f"Version {version.number} of {coder} {outcome}. {version.verdict}")


def _acceptance_rows(report: Report) -> Rows:
    return [
        {
            "In": kind,
            "Precision": f"{x.precision:.0%}",
            "From score": f"{x.threshold:.3f}",
            "Of gold": f"{x.share_of_gold:.1%}",
        }
        for kind in PASSAGE_KINDS
        for x in report.of(kind).acceptance
    ]
