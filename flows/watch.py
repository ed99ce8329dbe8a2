"""The flow that looks into a watched folder or bucket prefix."""

import time

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed

from flows.steps import ProgressBars, show_tables, skipped, step, tell, with_clean_errors
from icd_service.watches import watching
from infra.database import transaction, try_lock
from infra.settings import settings
from infra.tables.datasets import Watch, WatchedFile


@flow(flow_run_name="watch {watch_id}")
@with_clean_errors
def watch(watch_id: int) -> State:
    """Ingests each new file once, sets bad ones aside, and submits the rest for coding."""
    with transaction() as turn:
        if not try_lock(turn, f"watch {watch_id}"):
            return skipped("An earlier run is still at work.")
        watched = watching.find_watch(turn, watch_id)
        files = step("Find the files that have settled", _settled, watched)
        outcomes = step("Ingest", _take_all, watched, files) if files else []
        show_tables(f"watch {watch_id}", {"Files": [{"File": x, "Outcome": y} for x, y in outcomes]})
        job = step("Submit", watching.submit_taken, turn, watched)
    submitted = f" Submitted job {job.id}." if job else ""
    if left := [f"{name}: {outcome}" for name, outcome in outcomes if outcome.startswith(watching.LEFT)]:
        return Failed(message=f"{len(left)} of {len(files)} new files were not taken. {left[0]}{submitted}")
    return Completed(message=f"Looked at {len(files)} new files.{submitted}")


def _settled(watched: Watch) -> list[WatchedFile]:
    with transaction() as session:
        ready, settling = watching.look(session, watched)
    if not settling:
        return ready
    # Else a file would wait for the next run, which may be tomorrow's.
    time.sleep(settings().settle_seconds)
    with transaction() as session:
        return watching.look(session, watched)[0]


def _take_all(watched: Watch, files: list[WatchedFile]) -> list[tuple[str, str]]:
    progress, outcomes = ProgressBars(), []
    for done, file in enumerate(files, 1):
        outcomes.append((file.name, watching.take(watched, file)))
        tell(": ".join(outcomes[-1]))
        progress("Files", done, len(files))
    return outcomes
