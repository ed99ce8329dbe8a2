"""What forgetting, deleting and expiring documents have in common."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlmodel import Session

from infra.database import run_sql
from infra.tables.datasets import Dataset

GIVEN = "(SELECT unnest(CAST(:documents AS bigint[])))"
"""The rows of the parameter `documents`, in a form that Postgres can join however many they are."""


class Learner(NamedTuple):
    """A model version that was trained on a document, and so may hold its phrases."""

    coder: str
    number: int
    live: bool

    def __str__(self) -> str:
        return f"{self.coder} version {self.number}{' (live)' if self.live else ''}"


def learners_of(session: Session, documents: Sequence[int]) -> list[Learner]:
    query = f"""
        SELECT name, number, live FROM model_version JOIN coder ON coder.id = coder_id
        WHERE model_version.id IN (SELECT version_id FROM version_document WHERE document_id IN {GIVEN})
        ORDER BY 1, 2
    """
    return [Learner(*row) for row in run_sql(session, query, documents=list(documents))]


def jobs_holding(session: Session, dataset: Dataset, documents: Sequence[int]) -> dict[int, int]:
    """By job, how many of the documents it has."""
    query = f"""
        SELECT job_id, count(*) FROM batch, unnest(document_ids) AS member
        WHERE job_id IN (SELECT id FROM job WHERE dataset_id = :dataset) AND member IN {GIVEN} GROUP BY job_id
    """
    return dict(run_sql(session, query, dataset=dataset.id, documents=list(documents)).all())


def clear_jobs(session: Session, dataset: Dataset, jobs: Sequence[int]) -> None:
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
        WHERE document.id = access.document_id AND access.document_id IN {GIVEN}
    """
    run_sql(session, statement, documents=list(documents))


def remove_documents(session: Session, documents: Sequence[int]) -> tuple[int, list[Learner]]:
    """Gives the number of their results, and the versions that learned from them, which are marked.

    Their labels, splits and reviews go with them, by their foreign keys.
    """
    given = {"documents": list(documents)}
    # A version that is being stored either is seen below, or finds its documents gone.
    locking = f"SELECT count(*) FROM (SELECT FROM document WHERE id IN {GIVEN} FOR UPDATE) AS locked"
    run_sql(session, locking, **given)
    learners = learners_of(session, documents)
    marking = f"""
        UPDATE model_version SET holds_removed = true
        WHERE id IN (SELECT version_id FROM version_document WHERE document_id IN {GIVEN})
    """
    run_sql(session, marking, **given)
    results = run_sql(session, f"DELETE FROM result WHERE document_id IN {GIVEN}", **given).rowcount
    run_sql(session, f"DELETE FROM document WHERE id IN {GIVEN}", **given)
    return results, learners
