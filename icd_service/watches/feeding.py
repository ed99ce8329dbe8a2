"""Messages that a hospital's systems post to a dataset, and the jobs for what they bring."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sqlmodel import Session, col, select, update

from icd_model.errors import UserError
from icd_model.formats.options import ReadOptions
from icd_service.accounts.reach import Reach
from icd_service.coders.registry import language_for
from icd_service.coders.versions import live_versions
from icd_service.datasets.ingestion import Ingested, ingest_path
from icd_service.datasets.registry import dataset_named, is_upload, lock_dataset
from icd_service.errors import NotFound
from icd_service.jobs.submission import Order, submit_sources
from infra.database import among
from infra.tables.datasets import Dataset, SourceDocument, StoredDocument, StoredStay
from infra.tables.jobs import Job


def check_open(session: Session, name: str, reach: Reach, is_admin: bool) -> None:
    """Messages carry labels, so a sender must not reach the documents that an admin gave for training."""
    dataset = dataset_named(session, name)
    if reach.dataset_ids is not None:
        if dataset is None or dataset.id not in reach.dataset_ids:
            raise NotFound(f"There is no dataset {name[:70]!r}. Ask an admin for one.")
    elif dataset and not is_admin:
        inside = select(StoredDocument.id).where(StoredDocument.dataset_id == dataset.id).limit(1)
        if is_upload(dataset) or (
            session.exec(inside).first() and not session.exec(inside.join(StoredStay)).first()
        ):
            raise UserError(
                f"The dataset {name} was not made by messages. "
                "Name another, or have this account limited to it."
            )


def take_post(session: Session, path: Path, dataset: str, order: Order) -> tuple[Ingested, Job | None]:
    if order.coders:
        live_versions(session, order.coders)
    reading = ReadOptions(language=language_for(session, dataset, order.coders))
    ingested = ingest_path(session, path, dataset, reading)
    title = f"Posted to {dataset}"
    job = submit_news(session, ingested.dataset, [ingested.source.id], title, order) if order.coders else None
    return ingested, job


def submit_news(
    session: Session, dataset: Dataset, sources: Sequence[int], title: str, order: Order
) -> Job | None:
    """A stay is coded once for each text, however many messages name it. None if nothing is left to code."""
    lock_dataset(session, dataset.name)
    listed = select(SourceDocument.document_id).where(among(SourceDocument.source_id, sources))
    news = select(StoredDocument.id).outerjoin(StoredStay).where(col(StoredStay.awaits_job).is_not(False))
    if not session.exec(
        news.where(col(StoredDocument.id).in_(listed), StoredDocument.current).limit(1)
    ).first():
        return None
    job = submit_sources(session, dataset, sources, title, replace(order, only_news=True))
    session.exec(update(StoredStay).where(col(StoredStay.document_id).in_(listed)).values(awaits_job=False))
    return job
