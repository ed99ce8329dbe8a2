"""The copy of each ingested input in the object store."""

from pathlib import Path

import msgspec
from msgspec.structs import replace
from sqlmodel import Session, col, select

from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import storable
from icd_model.formats.sources import storable_copy
from infra.settings import scratch
from infra.store import bucket
from infra.tables.datasets import Source, SourceDocument, StoredDocument


def keep_file(source: Source, path: Path, reading: ReadOptions) -> None:
    with scratch() as folder:
        copy = storable_copy(path, folder, reading)
        bucket().upload(source.prefix + storable(copy.name), copy)


def keep_documents(session: Session, source: Source) -> bool:
    """Replaces whatever is kept of a source with the JSONL of its documents. False if it has none left."""
    rows = session.exec(
        select(col(StoredDocument.content), col(StoredDocument.labels))
        .join(SourceDocument)
        .where(SourceDocument.source_id == source.id)
        .order_by(col(SourceDocument.position))
        .execution_options(yield_per=500)
    )
    key = f"{source.prefix}documents.jsonl"
    with scratch() as folder:
        copy = folder / "documents.jsonl"
        with copy.open("wb") as file:
            file.writelines(
                msgspec.json.encode(replace(content, labels=labels)) + b"\n" for content, labels in rows
            )
        if has_documents := copy.stat().st_size > 0:
            bucket().upload(key, copy)
    for item in bucket().objects(source.prefix):
        if item.key != key or not has_documents:
            bucket().delete(item.key)
    return has_documents
