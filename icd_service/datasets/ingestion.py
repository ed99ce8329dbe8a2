"""From a file to a dataset's rows, in one transaction and constant memory."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import UUID

import msgspec
from msgspec.structs import replace
from sqlmodel import Session, select

from icd_model.documents import Document
from icd_model.errors import UserError
from icd_model.formats.detect import read_documents
from icd_model.formats.options import DEFAULT_READING, ReadOptions
from icd_model.formats.problems import storable
from icd_service.datasets.registry import open_dataset
from icd_service.datasets.sources import keep_documents, keep_file
from icd_service.names import check_name
from infra.database import copy_rows, run_sql, undo_on_failure
from infra.store import bucket
from infra.tables.datasets import Dataset, Source

_LINE_WEIGHT = 300
"""What a report, or a certificate's line, costs to code and store beyond its characters."""
_LONGEST_ID = 500
_LARGE = 1000

type Counter = Callable[[int], object]
"""Told how many documents have been read."""


@dataclass(frozen=True)
class Ingested:
    dataset: Dataset
    source: Source
    is_new_source: bool
    documents: int
    added: int
    changed: int
    relabelled: int

    def summary(self) -> str:
        unchanged = self.documents - self.added - self.changed - self.relabelled
        return (
            f"{self.documents:,} documents read into {self.dataset.name}: {self.added:,} new, "
            f"{self.changed:,} changed, {self.relabelled:,} with new labels, {unchanged:,} as they were."
        )


def ingest_path(
    session: Session,
    path: Path,
    dataset: str | None,
    reading: ReadOptions = DEFAULT_READING,
    counter: Counter | None = None,
) -> Ingested:
    """With no dataset named, the documents get one of their own, which the same input finds again."""
    ingested = _ingest(session, read_documents(path, reading), dataset, path.resolve().name, counter)
    if ingested.changed:
        # Row numbers may stand in for ids, but must never replace another file's documents.
        for _ in read_documents(path, replace(reading, needs_ids=True)):
            pass
    if ingested.is_new_source:
        # The rest of a file that was read in part holds documents that `forget` could never find.
        if reading.years or reading.sheet:
            keep_documents(session, ingested.source)
        else:
            keep_file(ingested.source, path, reading)
    return ingested


def ingest_documents(
    session: Session, documents: Iterable[Document], dataset: str | None, name: str
) -> Ingested:
    ingested = _ingest(session, documents, dataset, name, None)
    if ingested.is_new_source:
        keep_documents(session, ingested.source)
    return ingested


def _ingest(
    session: Session, documents: Iterable[Document], into: str | None, name: str, counter: Counter | None
) -> Ingested:
    if into is not None:
        check_name("dataset", into)
    bucket().check()
    count, digest = _stage(session, documents, counter)
    dataset = open_dataset(session, into or f"upload-{digest[:12]}")
    added, changed, relabelled = _merge(session, dataset, count)
    known = session.exec(
        select(Source).where(Source.dataset_id == dataset.id, Source.digest == digest)
    ).first()
    prefix = f"sources/{dataset.id}/{digest}/"
    source = known or Source(dataset_id=dataset.id, name=storable(name), digest=digest, prefix=prefix)
    if not known:
        session.add(source)
        session.flush()
        undo_on_failure(session, lambda: bucket().delete_folder(prefix))
    run_sql(
        session,
        """
        INSERT INTO source_document (source_id, position, document_id)
        SELECT :source, position, id FROM placed ORDER BY position
        ON CONFLICT (source_id, position) DO UPDATE SET document_id = excluded.document_id
        WHERE source_document.document_id <> excluded.document_id
        """,
        source=source.id,
    )
    run_sql(session, "DROP TABLE incoming, known, placed")
    run_sql(session, "RESET enable_nestloop")
    return Ingested(dataset, source, not known, count, added, changed, relabelled)


def _stage(session: Session, documents: Iterable[Document], counter: Counter | None) -> tuple[int, str]:
    """Fills the temporary table `incoming`, and gives the documents' number and digest."""
    whole, count = hashlib.sha256(), 0

    def rows() -> Iterator[tuple[Any, ...]]:
        nonlocal count
        for document in documents:
            if not 0 < len(document.id) <= _LONGEST_ID or "\0" in document.id:
                raise UserError(
                    f"Document number {count + 1} needs an id of 1 to {_LONGEST_ID} printable characters."
                )
            content = msgspec.json.encode(replace(document, labels=None))
            labels = None if document.labels is None else msgspec.json.encode(document.labels)
            digest = _digest(content)
            whole.update(digest.bytes + (labels or b""))
            weight = len(document.text) + _LINE_WEIGHT * (len(document.lines) or 1)
            yield count, document.id, content, digest, likeness(document), weight, labels
            count += 1
            if counter and count % 200 == 0:
                counter(count)

    columns = "position int, name text, content json, digest uuid, likeness uuid, weight int, labels json"
    run_sql(session, f"CREATE TEMPORARY TABLE incoming ({columns})")
    copy_rows(session, "incoming", ["int4", "text", "bytea", "uuid", "uuid", "int4", "bytea"], rows())
    if not count:
        raise UserError("There are no documents. Give at least one.")
    if twice := run_sql(
        session, "SELECT name FROM incoming GROUP BY name HAVING count(*) > 1 LIMIT 1"
    ).scalar():
        raise UserError(f"Two documents have the id {twice[:40]!r}. Change one.")
    return count, whole.hexdigest()


def likeness(document: Document) -> UUID:
    """A report is known by its words. Many certificates share theirs, so they are known by id as well."""
    words = " ".join(document.text.split())
    return _digest(f"{document.id}\n{words}".encode() if document.lines else words.encode())


def _digest(content: bytes) -> UUID:
    return UUID(bytes=hashlib.sha256(content).digest()[:16])


def _merge(session: Session, dataset: Dataset, count: int) -> tuple[int, int, int]:
    """Fills `placed` with each incoming document's row, and counts the added, changed and relabelled."""
    run_sql(session, "ANALYZE incoming (position)")
    if count > _LARGE:
        # Statistics know nothing of a dataset that has just grown, and a nested loop over it is quadratic.
        run_sql(session, "SET LOCAL enable_nestloop = off")
    known = run_sql(
        session,
        """
        CREATE TEMPORARY TABLE known AS SELECT i.position, d.id, d.place, d.digest = i.digest AS same
        FROM incoming i JOIN document d ON d.name = i.name AND d.dataset_id = :dataset AND d.current
        """,
        dataset=dataset.id,
    ).rowcount
    run_sql(session, "ANALYZE known")
    changed = run_sql(
        session, "UPDATE document d SET current = false FROM known k WHERE d.id = k.id AND NOT k.same"
    ).rowcount
    # A copy without labels, as for coding, leaves a document its labels while its text is the same.
    run_sql(
        session,
        """
        UPDATE incoming i SET labels = d.labels FROM known k JOIN document d USING (id)
        WHERE i.position = k.position AND NOT k.same AND i.labels IS NULL
            AND (i.likeness, i.weight) = (d.likeness, d.weight)
        """,
    )
    relabelled = run_sql(
        session,
        """
        UPDATE document d SET labels = i.labels, labelled_at = now()
        FROM known k JOIN incoming i USING (position)
        WHERE d.id = k.id AND k.same AND i.labels IS NOT NULL
            AND d.labels::text IS DISTINCT FROM i.labels::text
        """,
    ).rowcount
    run_sql(
        session,
        """
        CREATE TEMPORARY TABLE placed AS
        SELECT position, CASE WHEN same THEN id ELSE nextval('document_id_seq') END AS id, place, same
        FROM incoming LEFT JOIN known USING (position) ORDER BY position
        """,
    )
    run_sql(
        session,
        """
        INSERT INTO document
            (id, dataset_id, name, place, current, content, digest, likeness, weight, labels, labelled_at)
        SELECT p.id, :dataset, name, coalesce(p.place, :end + position), true, content, digest, likeness,
            weight, labels, CASE WHEN labels IS NOT NULL THEN now() END
        FROM incoming JOIN placed p USING (position) WHERE p.same IS NOT TRUE
        """,
        dataset=dataset.id,
        end=_end_of(session, dataset),
    )
    if count > _LARGE:
        run_sql(session, "ANALYZE (SKIP_LOCKED) document (id, dataset_id, current)")
    return count - known, changed, relabelled


def _end_of(session: Session, dataset: Dataset) -> int:
    """A place after every document's, those that are being replaced included."""
    end: int = run_sql(
        session,
        """
        SELECT 1 + greatest(-1, (SELECT max(place) FROM known),
            (SELECT max(place) FROM document WHERE dataset_id = :dataset AND current))
        """,
        dataset=dataset.id,
    ).scalar_one()
    return end
