"""Carrying out a plan, in the transaction that made it."""

from sqlmodel import Session, col, delete, select

from icd_service.accounts import access_log
from icd_service.coders.purging import delete_version
from icd_service.datasets.registry import documents_in
from icd_service.datasets.removal import keep_access_log, remove_documents
from icd_service.deletion.plans import Plan
from icd_service.errors import Conflict
from icd_service.evaluation.history import reports_prefix
from infra.database import among
from infra.store import bucket
from infra.tables.coders import Coder, ModelVersion
from infra.tables.datasets import Dataset, Source
from infra.tables.jobs import Job, StoredResult
from infra.tables.review import WorkItem


def carry_out(session: Session, plan: Plan, who: str, confirmed: str | None = None) -> None:
    """`confirmed` is the fingerprint of the plan that the user was shown.

    The store is changed last but before the commit, so that a repeat finishes a failed deletion.
    """
    if confirmed not in {None, plan.fingerprint}:
        raise Conflict("That has changed since it was listed, so nothing was deleted. List it again.")
    bucket().check()
    jobs, datasets = [job.id for job in plan.jobs], [dataset.id for dataset in plan.datasets]
    for job in jobs:
        access_log.record(session, who, "deleted", job, [None])
    session.exec(delete(StoredResult).where(among(StoredResult.job_id, jobs)))
    session.exec(delete(WorkItem).where(among(WorkItem.job_id, jobs)))
    session.exec(delete(Job).where(among(Job.id, jobs)))
    prefixes = list(session.exec(select(Source.prefix).where(among(Source.dataset_id, datasets))))
    for coder in plan.coders:
        prefixes += session.exec(select(ModelVersion.prefix).where(ModelVersion.coder_id == coder.id))
        prefixes += [coder.vocabulary, reports_prefix(coder)]
        session.exec(delete(Coder).where(col(Coder.id) == coder.id))
    documents = documents_in(session, datasets)
    keep_access_log(session, documents)
    remove_documents(session, documents)
    session.exec(delete(Dataset).where(among(Dataset.id, datasets)))
    for coder, version in plan.versions:
        delete_version(session, coder, version, who, "Deleted by hand.")
    for prefix in prefixes:
        bucket().delete_folder(prefix)
