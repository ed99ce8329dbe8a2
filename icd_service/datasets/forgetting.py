"""Removing every trace of a document."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session, col, delete, select

from icd_service.datasets.registry import find_dataset, lock_dataset
from icd_service.datasets.sources import keep_documents
from icd_service.errors import NotFound
from infra.database import run_sql, transaction
from infra.tables.coders import Coder, ModelVersion, VersionDocument
from infra.tables.datasets import Dataset, Source, SourceDocument, StoredDocument
from infra.tables.jobs import StoredResult


@dataclass(frozen=True)
class Forgotten:
    results: int
    sources: int
    versions: Sequence[tuple[str, int, bool]]
    """Those trained on it: the coder, the number, and whether it is live."""
    also_in: Sequence[str]
    """The other datasets that have a document of that id."""


def forget(session: Session, name: str, dataset_name: str) -> Forgotten:
    """Removes all its revisions. Their labels, splits and reviews go with them, by their foreign keys."""
    originals = _replace_originals()
    lock_dataset(session, dataset_name)
    dataset = find_dataset(session, dataset_name)
    named = StoredDocument.name == name
    ids = list(session.exec(select(StoredDocument.id).where(named, StoredDocument.dataset_id == dataset.id)))
    others = select(Dataset.name).join(StoredDocument).where(named, Dataset.id != dataset.id)
    also_in = sorted(session.exec(others.distinct()))
    if not ids:
        remedy = f"It is in: {', '.join(also_in)}." if also_in else "Check its id."
        raise NotFound(f"The dataset {dataset.name} has no document {name[:70]!r}. {remedy}")
    versions = session.exec(
        select(Coder.name, ModelVersion.number, ModelVersion.live)
        .join(ModelVersion)
        .join(VersionDocument)
        .where(col(VersionDocument.document_id).in_(ids))
        .distinct()
    ).all()
    holding = select(Source).join(SourceDocument).where(col(SourceDocument.document_id).in_(ids))
    sources = session.exec(holding.distinct()).all()
    for document_id in ids:
        _clear_jobs(session, dataset, document_id)
        _take_out_of_batches(session, dataset, document_id)
    results = session.exec(delete(StoredResult).where(col(StoredResult.document_id).in_(ids))).rowcount
    session.exec(delete(StoredDocument).where(col(StoredDocument.id).in_(ids)))
    # The store is changed before the commit, so that after any failure `forget` still finds the document.
    for source in sources:
        # A file is often named after its patient.
        source.name, source.account = f"Source {source.id}", None
        if not keep_documents(session, source):
            session.delete(source)
    return Forgotten(results, len(originals | {source.id for source in sources}), sorted(versions), also_in)


def _replace_originals() -> set[int]:
    """An original file can hold any document, in a hidden sheet or a part that was not read.

    Each gets a transaction of its own, so that it is gone even if no dataset has the document.
    """
    with transaction() as session:
        found = session.exec(select(Source.id, Dataset.name).join(Dataset).where(Source.is_original)).all()
    for source_id, dataset in found:
        with transaction() as session:
            lock_dataset(session, dataset)
            if (source := session.get(Source, source_id)) and not keep_documents(session, source):
                session.delete(source)
    return {source_id for source_id, _ in found}


def _clear_jobs(session: Session, dataset: Dataset, document_id: int) -> None:
    """A title or an account may name the patient, and a key would give this job for the same file again."""
    run_sql(
        session,
        """
        UPDATE job SET title = CASE title WHEN :name THEN title ELSE 'Job ' || id END, account = NULL,
            idempotency_key = NULL
        WHERE dataset_id = :dataset
            AND EXISTS (SELECT FROM batch WHERE job_id = job.id AND :document = ANY(document_ids))
        """,
        name=dataset.name,
        dataset=dataset.id,
        document=document_id,
    )


def _take_out_of_batches(session: Session, dataset: Dataset, document_id: int) -> None:
    """A worker that has the document loses its claim, and so can store no result for it."""
    holding = "job_id IN (SELECT id FROM job WHERE dataset_id = :dataset) AND :document = ANY(document_ids)"
    values = {"dataset": dataset.id, "document": document_id}
    # A batch that is split meanwhile hands the document to a row that only the next statement sees.
    while run_sql(session, f"SELECT 1 FROM batch WHERE {holding} LIMIT 1", **values).first():
        run_sql(
            session,
            f"""
            UPDATE batch SET document_ids = array_replace(document_ids, CAST(:document AS bigint), 0),
                size = size - 1, due = now(), state = CASE state WHEN 'running' THEN 'queued' ELSE state END
            WHERE {holding}
            """,
            **values,
        )
