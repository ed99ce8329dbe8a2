"""What the object store keeps of each input: the documents that were read, and never the file itself."""

import msgspec
from msgspec.structs import replace
from sqlmodel import Session, col, select

from icd_model.records.documents import Document
from infra.settings import scratch
from infra.store import bucket
from infra.tables.datasets import Dataset, Source, SourceDocument, StoredDocument

KEPT_AS = "documents.jsonl"


def record_of(document: Document) -> bytes:
    return msgspec.json.encode(document) + b"\n"


def latest_sources(session: Session, dataset: Dataset, limit: int) -> list[Source]:
    query = select(Source).where(Source.dataset_id == dataset.id).order_by(col(Source.arrived_at).desc())
    return list(session.exec(query.limit(limit)))


def keep_documents(session: Session, source: Source) -> bool:
    """Replaces whatever is kept of a source with the JSONL of its documents. False if it has none left."""
    rows = session.exec(
        select(col(StoredDocument.content), col(StoredDocument.labels))
        .join(SourceDocument)
        .where(SourceDocument.source_id == source.id)
        .order_by(col(SourceDocument.position))
        .execution_options(yield_per=500)
    )
    key = source.prefix + KEPT_AS
    with scratch() as folder:
        copy = folder / KEPT_AS
        with copy.open("wb") as file:
            file.writelines(record_of(replace(content, labels=labels)) for content, labels in rows)
        if has_documents := copy.stat().st_size > 0:
            bucket().upload(key, copy)
    for item in bucket().objects(source.prefix):
        if item.key != key or not has_documents:
            bucket().delete(item.key)
    source.is_original = False
    return has_documents
