"""Deleting model versions, above all those that hold phrases of documents which have been removed."""

from typing import NamedTuple

from sqlmodel import Session, col, delete, func, select

from icd_service.coders.artifacts import delete_model
from icd_service.coders.versions import lock_live, versions_of
from icd_service.errors import Conflict
from icd_service.names import some_of
from infra.backups import lock_removal
from infra.tables.coders import Coder, ModelVersion, Promotion, VersionDocument
from infra.tables.jobs import Job, JobCoder, JobState


class Purged(NamedTuple):
    deleted: list[int]
    refusals: list[str]


def jobs_pinning(session: Session, version: ModelVersion) -> list[Job]:
    query = select(Job).join(JobCoder).where(JobCoder.version_id == version.id)
    return list(session.exec(query.order_by(col(Job.id)).execution_options(populate_existing=True)))


def check_deletable(session: Session, coder: Coder, version: ModelVersion) -> None:
    """Also keeps it from being promoted or pinned until the transaction ends."""
    lock_removal(session)
    lock_live(session, coder)
    session.refresh(version, with_for_update=True)
    subject = f"Version {version.number} of {coder.name}"
    if version.live:
        raise Conflict(f"{subject} is live. Promote another first, or delete the coder.")
    if running := [job.id for job in jobs_pinning(session, version) if job.state == JobState.RUNNING]:
        raise Conflict(f"{subject} is in use by running jobs: {some_of(running)}. Wait, or cancel them.")


def delete_version(session: Session, coder: Coder, version: ModelVersion, who: str, why: str) -> None:
    """The row stays, for the coder's history and for the jobs that name it. It holds no phrases."""
    check_deletable(session, coder, version)
    session.exec(delete(VersionDocument).where(col(VersionDocument.version_id) == version.id))
    version.deleted_at, version.awaits_judges = session.scalar(func.now()), False
    session.add(Promotion(coder_id=coder.id, version_id=version.id, action="delete", who=who, why=why))
    session.flush()
    delete_model(version, keep_code_set=bool(jobs_pinning(session, version)))


def purge(session: Session, coder: Coder, who: str, below: int | None = None) -> Purged:
    """Deletes each version that learned from a document since removed, or only those below a number."""
    purged = Purged([], [])
    lock_removal(session)
    for version in reversed(versions_of(session, coder)):
        if version.holds_removed and (below is None or version.number < below):
            try:
                delete_version(session, coder, version, who, "It learned from documents that were removed.")
                purged.deleted.append(version.number)
            except Conflict as refusal:
                purged.refusals.append(str(refusal))
    return purged
