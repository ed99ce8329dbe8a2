"""Removing the documents whose retention period is over."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from sqlmodel import Session, col, delete, func, select

from icd_service.coders.purging import purge
from icd_service.coders.registry import list_coders
from icd_service.coders.retraining import await_turn
from icd_service.coders.versions import earlier_live, live_version
from icd_service.datasets.registry import lock_dataset
from icd_service.datasets.removal import batches_holding, clear_jobs, keep_access_log, remove_documents
from icd_service.deletion.periods import days_for, list_periods
from icd_service.errors import Conflict
from icd_service.jobs.control import find_job
from icd_service.names import some_of
from infra.backups import lock_removal
from infra.database import among, run_sql, transaction
from infra.store import bucket
from infra.tables.coders import Split
from infra.tables.datasets import Dataset, Source
from infra.tables.jobs import JobState
from infra.tables.review import WorkItem

# A revision can have lost its source to a later one. It is as old as the rows that were stored around it.
_EXPIRED = """
    SELECT id FROM document
    WHERE dataset_id = :dataset
        AND id <= (SELECT max(document_id) FROM source_document WHERE source_id = ANY(CAST(:old AS bigint[])))
        AND NOT EXISTS (
            SELECT FROM source_document
            WHERE document_id = document.id AND source_id <> ALL(CAST(:old AS bigint[]))
        )
"""


@dataclass
class Expiry:
    documents: dict[str, int] = field(default_factory=dict)
    """By dataset."""
    versions: dict[str, list[int]] = field(default_factory=dict)
    """By coder."""
    postponed: list[str] = field(default_factory=list)


def overdue(session: Session) -> dict[str, int]:
    """By dataset, how many documents the next run will remove."""
    counts = {x.name: len(_expired(session, x)[1]) for x in _candidates(session)}
    return {name: count for name, count in counts.items() if count}


def newly_overdue(session: Session, change: Callable[[], object]) -> dict[str, int]:
    """Makes a change of period, and counts what the next run will remove in each dataset that loses more."""
    before = overdue(session)
    change()
    return {name: count for name, count in overdue(session).items() if count > before.get(name, 0)}


def enforce() -> Expiry:
    """Each dataset has a transaction of its own, so that one which is in use holds up no other."""
    expiry = Expiry()
    with transaction() as session:
        datasets, coders = _candidates(session), list_coders(session)
    for dataset in datasets:
        try:
            with transaction() as session:
                if count := _expire(session, dataset):
                    expiry.documents[dataset.name] = count
        except Conflict as reason:
            expiry.postponed.append(str(reason))
    for coder in coders:
        with transaction() as session:
            # The live version, the one that a rollback would choose, and any later one are still of use.
            of_use = [x.number for x in (live_version(session, coder), earlier_live(session, coder)) if x]
            if deleted := purge(session, coder, "retention", below=min(of_use, default=0)).deleted:
                expiry.versions[coder.name] = deleted
    return expiry


def _candidates(session: Session) -> Sequence[Dataset]:
    """The datasets with a source that is older than the shortest period."""
    if not (periods := [period.days for period, _ in list_periods(session) if period.days]):
        return []
    old = select(Source.dataset_id).where(col(Source.arrived_at) < func.now() - timedelta(min(periods)))
    return session.exec(select(Dataset).where(col(Dataset.id).in_(old)).order_by(col(Dataset.name))).all()


def _expired(session: Session, dataset: Dataset) -> tuple[Sequence[Source], list[int]]:
    """The sources that are too old, and the documents that no later one has brought again."""
    if (days := days_for(session, dataset)) is None:
        return [], []
    too_old = col(Source.arrived_at) < func.now() - timedelta(days)
    sources = session.exec(select(Source).where(Source.dataset_id == dataset.id, too_old)).all()
    rows = run_sql(session, _EXPIRED, dataset=dataset.id, old=[source.id for source in sources])
    return sources, list(rows.scalars())


def _expire(session: Session, dataset: Dataset) -> int:
    sources, documents = _expired(session, dataset)
    if not sources:
        return 0
    # A training that lost one of its documents would be discarded.
    training = select(Split.coder_id).where(among(Split.document_id, documents)).distinct()
    for coder_id in sorted(session.exec(training)):
        await_turn(session, coder_id)
    lock_removal(session)
    lock_dataset(session, dataset.name)
    sources, documents = _expired(session, dataset)
    _count_in_jobs(session, dataset, documents)
    keep_access_log(session, documents)
    remove_documents(session, documents)
    session.exec(delete(Source).where(among(Source.id, [source.id for source in sources])))
    for source in sources:
        bucket().delete_folder(source.prefix)
    return len(documents)


def _count_in_jobs(session: Session, dataset: Dataset, documents: Sequence[int]) -> None:
    held = Counter[int]()
    for holder in batches_holding(session, dataset, documents):
        held[holder.job] += holder.documents
    jobs = {job_id: find_job(session, job_id, locked=True) for job_id in sorted(held)}
    if running := [job.id for job in jobs.values() if job.state == JobState.RUNNING]:
        raise Conflict(f"{dataset.name} waits for the next run, as jobs are running: {some_of(running)}.")
    states = {job_id: Counter[str]() for job_id in jobs}
    items = select(WorkItem.job_id, WorkItem.state, func.count()).where(
        among(WorkItem.document_id, documents)
    )
    for job_id, state, count in session.exec(items.group_by(col(WorkItem.job_id), col(WorkItem.state))):
        states[job_id][state] = count
    for job in jobs.values():
        states[job.id]["uncoded"] = held[job.id] - states[job.id].total()
        job.expired = dict(Counter(job.expired) + states[job.id])
    session.flush()
    clear_jobs(session, dataset, jobs)
