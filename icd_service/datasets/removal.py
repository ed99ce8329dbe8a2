"""What forgetting, deleting and expiring documents have in common."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlmodel import Session, col, select

from infra.database import run_sql
from infra.tables.datasets import Dataset
from infra.tables.jobs import Batch, Job

_GIVEN = "ANY(CAST(:documents AS bigint[]))"


class Learner(NamedTuple):
    """A model version that was trained on a document, and so may hold its phrases."""

    coder: str
    number: int
    live: bool

    def __str__(self) -> str:
        return f"{self.coder} version {self.number}{' (live)' if self.live else ''}"


class Holder(NamedTuple):
    batch: int
    job: int
    documents: int
    """How many of those that were sought it has."""


def learners_of(session: Session, documents: Sequence[int]) -> list[Learner]:
    query = f"""
        SELECT name, number, live FROM model_version JOIN coder ON coder.id = coder_id
        WHERE model_version.id IN (SELECT version_id FROM version_document WHERE document_id = {_GIVEN})
        ORDER BY 1, 2
    """
    return [Learner(*row) for row in run_sql(session, query, documents=list(documents))]


def batches_holding(session: Session, dataset: Dataset, documents: Sequence[int]) -> list[Holder]:
    # Matched here, as Postgres joins two long arrays in quadratic time when its statistics are behind.
    wanted = set(documents)
    query = select(Batch.id, Batch.job_id, Batch.document_ids).join(Job).where(Job.dataset_id == dataset.id)
    batches = session.exec(query.order_by(col(Batch.id)).execution_options(yield_per=500))
    return [Holder(row, job, count) for row, job, ids in batches if (count := len(wanted.intersection(ids)))]


def clear_jobs(session: Session, dataset: Dataset, jobs: Iterable[int]) -> None:
    """A title or an account may name the patient, and a key would give this job for the same file again."""
    run_sql(
        session,
        """
        UPDATE job SET title = CASE title WHEN :name THEN title ELSE 'Job ' || id END, account = NULL,
            idempotency_key = NULL
        WHERE id = ANY(CAST(:jobs AS bigint[]))
        """,
        name=dataset.name,
        jobs=list(jobs),
    )


def keep_access_log(session: Session, documents: Sequence[int]) -> None:
    """Gives the entries the user's id in place of the row, with which they would otherwise go."""
    statement = f"""
        UPDATE access SET document_name = document.name, document_id = NULL FROM document
        WHERE document.id = access.document_id AND access.document_id = {_GIVEN}
    """
    run_sql(session, statement, documents=list(documents))


def remove_documents(session: Session, documents: Sequence[int]) -> tuple[int, list[Learner]]:
    """Gives the number of their results, and the versions that learned from them, which are marked.

    Their labels, splits and reviews go with them, by their foreign keys.
    """
    given = {"documents": list(documents)}
    # A version that is being stored either is seen below, or finds its documents gone.
    locking = f"SELECT count(*) FROM (SELECT FROM document WHERE id = {_GIVEN} FOR UPDATE) AS locked"
    run_sql(session, locking, **given)
    learners = learners_of(session, documents)
    marking = f"""
        UPDATE model_version SET holds_removed = true
        WHERE id IN (SELECT version_id FROM version_document WHERE document_id = {_GIVEN})
    """
    run_sql(session, marking, **given)
    results = run_sql(session, f"DELETE FROM result WHERE document_id = {_GIVEN}", **given).rowcount
    run_sql(session, f"DELETE FROM document WHERE id = {_GIVEN}", **given)
    return results, learners
