"""The flow that makes a coder's next version."""

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed
from sqlmodel import Session

from flows.steps import ProgressBars, run_id, show_tables, skipped, step, tell, with_clean_errors
from icd_model.records.calibration import Calibration
from icd_model.records.passages import PASSAGE_KINDS
from icd_service.coders import purging, retraining
from icd_service.coders.registry import find_coder
from icd_service.coders.versions import live_version, outcome_of
from icd_service.coders.vocabulary import vocabulary_of
from icd_service.coders.waiting import judge_waiting
from icd_service.evaluation.tables import Rows, comparison_rows, metric_rows
from icd_service.names import some_of
from infra.database import transaction
from infra.settings import scratch
from infra.tables.coders import ModelVersion


@flow(flow_run_name="train {coder}")
@with_clean_errors
def train(coder: str, who: str = "Prefect", force: bool = False, purge: bool = False) -> State:
    """Trains a coder on its data as it is now. The version goes live if it is no worse than the live one.

    With `purge`, it replaces and deletes the versions that learned from documents which have been removed.
    """
    with transaction() as turn:
        found = find_coder(turn, coder)
        if purge:
            retraining.await_turn(turn, found.id)
        elif not retraining.take_turn(turn, found):
            return skipped(f"{coder} is already being trained.")
        turn.refresh(found)
        must_replace = purge and (live := live_version(turn, found)) is not None and live.holds_removed
        version = None
        if must_replace or force or not purge:
            frozen = step("Freeze the data", retraining.freeze, found)
            if must_replace or force or not frozen.same_as:
                version = _make_version(turn, frozen, who, must_replace)
            elif not (version := step("Judge a version that waits", judge_waiting, turn, frozen, who)):
                return skipped(f"Nothing has changed since version {frozen.same_as} of {coder}.")
    outcomes = [outcome_of(found, version)] if version else []
    if not purge:
        return Completed(message=" ".join(outcomes))
    with transaction() as session:
        deleted, refusals = step("Delete the versions", purging.purge, session, found, who)
    outcomes.append(f"Versions of {coder} deleted: {some_of(deleted) or 'none'}.")
    return (Failed if refusals else Completed)(message=" ".join([*outcomes, *refusals]))


def _make_version(turn: Session, frozen: retraining.Frozen, who: str, replaces_live: bool) -> ModelVersion:
    vocabulary, progress = vocabulary_of(frozen.coder), ProgressBars()
    data = step("Filter the labels", retraining.filter_labels, frozen, vocabulary, progress)
    tell(f"Learning {len(data.codes):,} codes from {len(data.train):,} documents.")
    for notice in retraining.notices(frozen, vocabulary):
        tell(notice)
    progress("Training", 0, 3)
    with scratch() as folder:
        trained = step("Fit", retraining.fit_model, frozen, vocabulary, data, folder)
        if notice := trained.manifest.practice.notice:
            tell(notice)
        progress("Training", 1, 3)
        judged = step("Evaluate", retraining.judge, frozen, trained)
        progress("Training", 2, 3)
        version = step(
            "Store the version",
            retraining.store_version,
            turn,
            frozen,
            trained,
            judged,
            who,
            run_id(),
            replaces_live,
        )
    progress("Training", 3, 3)
    tables = {
        "Training metrics": metric_rows({"Held out": version.measurement}),
        "Codes that can be accepted unseen": _acceptance_rows(version.manifest.report),
        "Documents that skip review": _skipping_rows(version.manifest.report),
        "Deaths by cause": comparison_rows(version.comparison),
    }
    show_tables(frozen.coder.name, tables)
    return version


def _acceptance_rows(report: Calibration) -> Rows:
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


def _skipping_rows(report: Calibration) -> Rows:
    return [
        {"Target": f"{x.target:.0%}", "Share": f"{x.share:.1%}", "Wholly right": f"{x.wholly_right:.1%}"}
        for x in (report.main.completeness.skipping if report.main.completeness else ())
    ]
