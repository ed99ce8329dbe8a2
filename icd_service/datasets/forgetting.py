"""Removing every trace of some documents."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlmodel import Session, col, func, select, update

from icd_service.datasets.registry import find_dataset, lock_dataset
from icd_service.datasets.removal import Learner, batches_holding, clear_jobs, remove_documents
from icd_service.datasets.sources import keep_documents
from icd_service.errors import NotFound
from infra.backups import lock_removal
from infra.database import among, transaction
from infra.tables.coders import ModelVersion, VersionDocument
from infra.tables.datasets import Dataset, Source, SourceDocument, StoredDocument
from infra.tables.jobs import Batch, BatchState


@dataclass
class Forgotten:
    names: set[str] = field(default_factory=set)
    """Those of the ids that were found."""
    datasets: list[str] = field(default_factory=list)
    results: int = 0
    sources: set[int] = field(default_factory=set)
    learners: set[Learner] = field(default_factory=set)
    also_in: list[str] = field(default_factory=list)
    """The other datasets that have a document of one of the ids."""


def forget(session: Session, names: Sequence[str], dataset: str | None) -> Forgotten:
    """Removes all revisions of the documents with these ids, from one dataset or from every one."""
    forgotten = Forgotten(sources=_replace_originals())
    lock_removal(session)
    if dataset is not None:
        find_dataset(session, dataset)
    holders = select(Dataset).join(StoredDocument).where(among(StoredDocument.name, names)).distinct()
    for holder in session.exec(holders.order_by(col(Dataset.name))).all():
        if dataset in {None, holder.name}:
            _forget_in(session, holder, names, forgotten)
        else:
            forgotten.also_in.append(holder.name)
    if not forgotten.names:
        subject = "The service" if dataset is None else f"The dataset {dataset}"
        which = repr(names[0][:70]) if len(names) == 1 else "with any of these ids"
        remedy = f"Look in: {', '.join(forgotten.also_in)}." if forgotten.also_in else "Check the id."
        raise NotFound(f"{subject} has no document {which}. {remedy}")
    return forgotten


def _forget_in(session: Session, dataset: Dataset, names: Sequence[str], forgotten: Forgotten) -> None:
    lock_dataset(session, dataset.name)
    named = select(StoredDocument.id, StoredDocument.name).where(among(StoredDocument.name, names))
    found = dict(session.exec(named.where(StoredDocument.dataset_id == dataset.id)).all())
    ids = list(found)
    holding = select(SourceDocument.source_id).where(among(SourceDocument.document_id, ids))
    sources = session.exec(select(Source).where(col(Source.id).in_(holding))).all()
    _take_out_of_jobs(session, dataset, ids)
    # A version that learned from them must not go live by itself later.
    trained = select(VersionDocument.version_id).where(among(VersionDocument.document_id, ids))
    session.exec(update(ModelVersion).where(col(ModelVersion.id).in_(trained)).values(awaits_judges=False))
    results, learners = remove_documents(session, ids)
    # The store is changed before the commit, so that after any failure `forget` still finds the document.
    for source in sources:
        # A file is often named after its patient.
        source.name, source.account = f"Source {source.id}", None
        if not keep_documents(session, source):
            session.delete(source)
    forgotten.names.update(found.values())
    forgotten.datasets.append(dataset.name)
    forgotten.results += results
    forgotten.sources.update(source.id for source in sources)
    forgotten.learners.update(learners)


def _replace_originals() -> set[int]:
    """An original file can hold any document, in a hidden sheet or a part that was not read.

    Each gets a transaction of its own, so that it is gone even if no dataset has the document.
    """
    with transaction() as session:
        found = session.exec(select(Source.id, Dataset.name).join(Dataset).where(Source.is_original)).all()
    for source_id, dataset in found:
        with transaction() as session:
            lock_removal(session)
            lock_dataset(session, dataset)
            if (source := session.get(Source, source_id)) and not keep_documents(session, source):
                session.delete(source)
    return {source_id for source_id, _ in found}


def _take_out_of_jobs(session: Session, dataset: Dataset, documents: list[int]) -> None:
    """A worker that has one of the documents loses its claim, and so can store no result for it."""
    gone = set(documents)
    # A batch that is split meanwhile hands a document to a row that only the next statement sees.
    while holders := batches_holding(session, dataset, documents):
        clear_jobs(session, dataset, {holder.job for holder in holders})
        held = select(Batch).where(among(Batch.id, [holder.batch for holder in holders])).with_for_update()
        for batch in session.exec(held.execution_options(populate_existing=True)).all():
            batch.size -= len(gone.intersection(batch.document_ids))
            batch.document_ids = [0 if row in gone else row for row in batch.document_ids]
            batch.due = func.now()  # type: ignore[assignment]
            if batch.state == BatchState.RUNNING:
                batch.state = BatchState.QUEUED
        session.flush()
