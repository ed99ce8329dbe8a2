"""The flow that scores a coder's live model again."""

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed

from flows.steps import run_id, show_tables, skipped, step, tell, with_clean_errors
from icd_service.coders.artifacts import load_version
from icd_service.coders.registry import find_coder
from icd_service.coders.retraining import freeze, take_turn
from icd_service.coders.versions import live_version, outcome_of
from icd_service.coders.waiting import judge_waiting, waiting_version
from icd_service.evaluation.findings import collect, examine
from icd_service.evaluation.report import store_findings
from icd_service.evaluation.tables import tables_of
from infra.database import read_one_snapshot, transaction


@flow(flow_run_name="evaluate {coder}")
@with_clean_errors
def evaluate(coder: str) -> State:
    """Scores the live model on its dev set and on the labels since training. A real drop fails the run.

    A version that waits for documents to judge it is judged first, if they have arrived.
    """
    news = _judge_waiting(coder)
    with transaction() as session:
        read_one_snapshot(session)
        found = find_coder(session, coder)
        if (version := live_version(session, found)) is None:
            return skipped(f"{coder} has no live model yet.")
        material = step("Collect the labels", collect, session, found, version)
    trained = step("Load and check the model", load_version, version, found.options.device)
    if not material.subsets and not material.recent:
        return skipped(f"{news}{coder} has no labels that it was not trained on, and has coded nothing.")
    findings = step("Score", examine, trained, material)
    with transaction() as session:
        report = step("Store the report", store_findings, session, found, version, findings, run_id())
    tell(f"The report with plots is {report} in the object store.")
    show_tables(coder, tables_of(findings))
    if drops := findings.drops():
        return Failed(message=f"{news}Version {version.number} of {coder} has got worse. {' '.join(drops)}")
    return Completed(message=f"{news}Version {version.number} of {coder} shows no real drop.")


def _judge_waiting(name: str) -> str:
    """What became of a version that waited, as the start of the run's message."""
    with transaction() as turn:
        coder = find_coder(turn, name)
        if not (waiting_version(turn, coder) and take_turn(turn, coder)):
            return ""
        frozen = step("Freeze the data", freeze, coder)
        judged = step("Judge a version that waits", judge_waiting, turn, frozen, "Prefect")
    return f"{outcome_of(coder, judged)} " if judged else ""
