"""What deleting something would take with it. A plan holds its locks until the transaction ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256

from sqlmodel import Session, col, func, select

from icd_service.coders.purging import check_deletable, jobs_pinning
from icd_service.coders.registry import coders_using, find_coder, unlabelled_name
from icd_service.coders.retraining import take_turn
from icd_service.coders.versions import find_version, lock_live, versions_of
from icd_service.datasets.registry import documents_in, find_dataset, is_upload, lock_dataset
from icd_service.datasets.removal import learners_of
from icd_service.deletion.periods import warning_on_leaving
from icd_service.errors import Conflict
from icd_service.jobs.control import find_job
from icd_service.names import counted, some_of
from icd_service.watches.watching import list_watches
from infra.backups import lock_removal
from infra.database import among
from infra.tables.coders import Coder, ModelVersion
from infra.tables.datasets import Dataset, StoredDocument
from infra.tables.jobs import Job, JobCoder, JobState
from infra.tables.review import Review


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    datasets: list[Dataset] = field(default_factory=list)
    versions: list[tuple[Coder, ModelVersion]] = field(default_factory=list)
    coders: list[Coder] = field(default_factory=list)
    goes: list[str] = field(default_factory=list)
    """What is removed, in words."""
    notes: list[str] = field(default_factory=list)
    """What depends on it, and stays."""

    @property
    def fingerprint(self) -> str:
        """Tells it from a plan for anything else, even of the same name."""
        rows = [x.id for x in self.jobs], [x.id for x in self.datasets], [x.id for x in self.coders]
        return sha256(ascii((rows, [x.id for _, x in self.versions], self.goes)).encode()).hexdigest()


def for_jobs(session: Session, job_ids: Sequence[int]) -> Plan:
    lock_removal(session)
    plan = Plan()
    _add_jobs(session, plan, [find_job(session, job_id) for job_id in dict.fromkeys(job_ids)])
    _add_uploads(session, plan)
    return plan


def for_dataset(session: Session, name: str) -> Plan:
    lock_removal(session)
    lock_dataset(session, name)
    plan, dataset = Plan(), find_dataset(session, name)
    if users := [coder.name for coder in coders_using(session, dataset)]:
        raise Conflict(
            f"The dataset {name} trains or judges these coders: {some_of(users)}. "
            "Give them another, or delete them first. `icdflow coder edit` changes a coder's datasets."
        )
    _add_jobs(session, plan, _jobs_of(session, dataset))
    _add_datasets(session, plan, [dataset])
    return plan


def for_versions(session: Session, name: str, numbers: Sequence[int]) -> Plan:
    lock_removal(session)
    plan, coder = Plan(), find_coder(session, name)
    for number in dict.fromkeys(numbers):
        version = find_version(session, coder, number)
        check_deletable(session, coder, version)
        plan.versions.append((coder, version))
        plan.goes.append(f"Version {number} of {name}.")
        if jobs := [job.id for job in jobs_pinning(session, version)]:
            plan.notes.append(
                f"The jobs that version {number} coded keep their results, but cannot be retried: "
                f"{some_of(jobs)}."
            )
    return plan


def for_coder(session: Session, name: str) -> Plan:
    lock_removal(session)
    coder = find_coder(session, name)
    if not take_turn(session, coder):
        raise Conflict(f"{name} is being trained. Wait, or cancel its run in Prefect.")
    lock_live(session, coder)
    session.refresh(coder, with_for_update=True)
    if places := [watch.location for watch, _ in list_watches(session) if name in watch.coders]:
        raise Conflict(
            f"{name} codes what arrives in {some_of(places)}. "
            "Give that watch another coder, or end it. `icdflow ingest PATH --watch off` ends one."
        )
    own = select(JobCoder.job_id).where(JobCoder.coder_id == coder.id)
    others = select(JobCoder.job_id).where(col(JobCoder.job_id).in_(own), JobCoder.coder_id != coder.id)
    if shared := sorted(set(session.exec(others))):
        raise Conflict(
            f"{name} shares jobs with other coders, whose results would go too: {some_of(shared)}. "
            "Delete those jobs first."
        )
    reviews = session.exec(
        select(func.count(col(Review.document_id).distinct())).where(Review.coder_id == coder.id)
    )
    plan = Plan(coders=[coder])
    plan.goes.append(
        f"The coder {name}, with {counted(len(versions_of(session, coder)), 'version')}, its schedules and "
        f"reports, and its reviews of {counted(reviews.one(), 'document')}."
    )
    _add_jobs(
        session, plan, session.exec(select(Job).where(col(Job.id).in_(own)).order_by(col(Job.id))).all()
    )
    _add_uploads(session, plan)
    for dataset in session.exec(select(Dataset).where(among(Dataset.id, coder.dataset_ids))).all():
        lock_dataset(session, dataset.name)
        if dataset.name == unlabelled_name(name) and not _users_left(session, plan, dataset):
            _add_datasets(session, plan, [dataset])
        elif dataset not in plan.datasets:
            warning = warning_on_leaving(session, dataset, coder)
            plan.notes.append(warning or f"The dataset {dataset.name} stays.")
    return plan


def _add_jobs(session: Session, plan: Plan, jobs: Sequence[Job]) -> None:
    plan.jobs = [find_job(session, job.id, locked=True) for job in jobs]
    if running := [job.id for job in plan.jobs if job.state == JobState.RUNNING]:
        raise Conflict(f"These jobs are still running: {some_of(running)}. Wait, or cancel them.")
    if jobs:
        listed = some_of([f"job {job.id}" for job in jobs])
        plan.goes.append(f"{counted(len(jobs), 'job')}, with all results: {listed}.")


def _add_uploads(session: Session, plan: Plan) -> None:
    """A submitted file's dataset goes with the last job that has it."""
    uploads = []
    of_jobs = select(Dataset).where(among(Dataset.id, {job.dataset_id for job in plan.jobs}))
    for dataset in session.exec(of_jobs.order_by(col(Dataset.name))).all():
        if not is_upload(dataset):
            plan.notes.append(f"The documents stay in the dataset {dataset.name}.")
            continue
        lock_dataset(session, dataset.name)
        if need := _users_left(session, plan, dataset):
            plan.notes.append(f"The documents stay in the upload {dataset.name}, for {need}.")
        else:
            uploads.append(dataset)
    _add_datasets(session, plan, uploads)


def _users_left(session: Session, plan: Plan, dataset: Dataset) -> str:
    """What the plan leaves that uses the dataset, in words."""
    going = {job.id for job in plan.jobs}
    return some_of(
        [f"job {job.id}" for job in _jobs_of(session, dataset) if job.id not in going]
        + [f"the coder {x.name}" for x in coders_using(session, dataset) if x not in plan.coders]
        + [f"the watch on {x.location}" for x, _ in list_watches(session) if x.dataset_id == dataset.id]
    )


def _add_datasets(session: Session, plan: Plan, datasets: Sequence[Dataset]) -> None:
    if not datasets:
        return
    plan.datasets += datasets
    ids = [dataset.id for dataset in datasets]
    inside = among(StoredDocument.dataset_id, ids)
    documents = session.exec(select(func.count()).where(inside, StoredDocument.current)).one()
    reviewed = select(func.count(col(Review.document_id).distinct())).join(StoredDocument).where(inside)
    plan.goes.append(
        f"{counted(documents, 'document')}, {session.exec(reviewed).one():,} of them reviewed, "
        f"in {some_of([dataset.name for dataset in datasets])}."
    )
    plan.goes += [f"The watch on {x.location}." for x, _ in list_watches(session) if x.dataset_id in ids]
    deleted = {coder.name for coder in plan.coders}
    if learners := [x for x in learners_of(session, documents_in(session, ids)) if x.coder not in deleted]:
        plan.notes.append(
            "These versions learned from the documents, and keep their phrases until they are purged: "
            f"{some_of(learners)}. `icdflow retrain CODER --purge` does that."
        )


def _jobs_of(session: Session, dataset: Dataset) -> Sequence[Job]:
    return session.exec(select(Job).where(Job.dataset_id == dataset.id).order_by(col(Job.id))).all()
