"""From a file to a dataset's rows, in one transaction and constant memory."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace
from sqlmodel import Session, func, select

from icd_model.errors import UserError
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.recognising import format_of_file
from icd_model.formats.options import DEFAULT_READING, ReadOptions
from icd_model.formats.problems import storable
from icd_model.records.documents import Document
from icd_service.datasets.labelling import read_for
from icd_service.datasets.merging import COLUMNS, TYPES, Corrections, Row, merge, row_of
from icd_service.datasets.registry import open_dataset, upload_name
from icd_service.datasets.sources import KEPT_AS, record_of
from icd_service.datasets.stays import Ledger
from icd_service.errors import Conflict
from icd_service.names import check_name
from infra.database import copy_rows, run_sql, undo_on_failure
from infra.settings import scratch
from infra.store import bucket
from infra.tables.datasets import Dataset, Source

_LONGEST_ID = 500

type Counter = Callable[[int], object]
"""Told how many documents have been read."""


@dataclass(frozen=True)
class Ingested:
    dataset: Dataset
    source: Source
    name: str
    """Of the file."""
    is_new_source: bool
    account: InputAccount
    added: int
    changed: int
    relabelled: int
    withdrawn: int = 0
    """The stays whose last note was cancelled."""

    @property
    def has_new_text(self) -> bool:
        """Whether no earlier job can have coded all of it."""
        return bool(self.added or self.changed)

    def summary(self) -> str:
        unchanged = max(self.account.documents - self.added - self.changed - self.relabelled, 0)
        withdrawn = f" {self.withdrawn:,} withdrawn, with no note left." * bool(self.withdrawn)
        return (
            f"{self.account.documents:,} documents read into {self.dataset.name}: {self.added:,} new, "
            f"{self.changed:,} changed, {self.relabelled:,} with new labels, {unchanged:,} as they were."
            + withdrawn
        )


def ingest_path(
    session: Session,
    path: Path,
    dataset: str | None,
    reading: ReadOptions = DEFAULT_READING,
    counter: Counter | None = None,
    corrects: int | None = None,
) -> Ingested:
    """With no dataset named, the documents get one of their own, which the same input finds again.

    `corrects` is the source that was an earlier version of this same file.
    """

    def refuse_row_numbers() -> None:
        """They may stand in for ids, but say nothing of which document a text corrects."""
        if path.is_file() and format_of_file(path):
            return
        with Ledger(session, dataset or "") as unsaved:
            for _ in read_for(
                session, dataset, path, replace(reading, needs_ids=True), InputAccount(), unsaved
            ):
                pass

    with Ledger(session, dataset or "") as ledger:
        account, corrections = InputAccount(), Corrections(reading.update, corrects, ledger)
        documents = read_for(session, dataset, path, reading, account, ledger)
        try:
            ingested = _ingest(
                session, documents, account, dataset, path.resolve().name, corrections, counter
            )
        except Conflict:
            refuse_row_numbers()
            raise
        if ingested.changed:
            refuse_row_numbers()
    return ingested


def ingest_documents(
    session: Session, documents: Iterable[Document], dataset: str | None, name: str, update: bool = False
) -> Ingested:
    account = InputAccount()
    return _ingest(session, account.counting(documents), account, dataset, name, Corrections(update), None)


def _ingest(
    session: Session,
    documents: Iterable[Document],
    account: InputAccount,
    into: str | None,
    name: str,
    corrections: Corrections,
    counter: Counter | None,
) -> Ingested:
    if into is not None:
        check_name("dataset", into)
    bucket().check()
    with scratch() as folder:
        with (folder / KEPT_AS).open("wb", buffering=2**18) as copy:
            digest, count = _stage(session, documents, copy, counter)
        if not count and not (corrections.ledger and corrections.ledger.is_fed):
            raise UserError("There are no documents. Give at least one.")
        dataset = open_dataset(session, into or upload_name(digest))
        known = session.exec(
            select(Source).where(Source.dataset_id == dataset.id, Source.digest == digest)
        ).first()
        prefix = f"sources/{dataset.id}/{digest}/"
        source = known or Source(dataset_id=dataset.id, name="", digest=digest, prefix=prefix)
        if known:
            known.arrived_at = session.exec(select(func.now())).one()
        merged = merge(session, dataset, count, storable(name), corrections)
        # A known source lacks any document that was forgotten, and has now come back.
        if is_kept := not known or merged.added:
            source.name, source.account = storable(name), account
            session.add(source)
        elif source.account:
            source.account = source.account.with_warnings_of(account)
        session.flush()
        _list_documents(session, source, is_known=bool(known))
        if not known:
            undo_on_failure(session, lambda: bucket().delete_folder(prefix))
        # Last of all, so that no text is in the store while the merge can refuse it or be killed.
        if is_kept:
            bucket().upload(prefix + KEPT_AS, folder / KEPT_AS)
    run_sql(session, "DROP TABLE incoming, placed")
    run_sql(session, "RESET enable_nestloop")
    return Ingested(dataset, source, storable(name), not known, account, *merged)


def _list_documents(session: Session, source: Source, is_known: bool) -> None:
    listing = """
        INSERT INTO source_document (source_id, position, document_id)
        SELECT :source, position, id FROM placed ORDER BY position
    """
    if is_known:
        listing += """
            ON CONFLICT (source_id, position) DO UPDATE SET document_id = excluded.document_id
            WHERE source_document.document_id <> excluded.document_id
        """
    run_sql(session, listing, source=source.id)


def _stage(
    session: Session, documents: Iterable[Document], copy: BinaryIO, counter: Counter | None
) -> tuple[str, int]:
    """Fills the temporary table `incoming` and the source's copy. Gives the documents' digest and number."""
    whole, count = hashlib.sha256(), 0

    def rows() -> Iterator[Row]:
        nonlocal count
        for document in documents:
            if not 0 < len(document.id) <= _LONGEST_ID or "\0" in document.id:
                raise UserError(
                    f"Document {count + 1} needs an id of 1 to {_LONGEST_ID} printable characters."
                )
            row = row_of(count, document)
            whole.update(row.digest.bytes + (row.labels or b""))
            copy.write(row.content + b"\n" if document.labels is None else record_of(document))
            yield row
            count += 1
            if counter and count % 200 == 0:
                counter(count)

    run_sql(session, f"CREATE TEMPORARY TABLE incoming ({COLUMNS})")
    copy_rows(session, "incoming", TYPES, rows())
    repeated = (
        "SELECT min(position) + 1, max(position) + 1 FROM incoming GROUP BY name HAVING count(*) > 1 LIMIT 1"
    )
    if twice := run_sql(session, repeated).first():
        raise UserError(f"Documents {twice[0]} and {twice[1]} have the same id. Change one.")
    return whole.hexdigest(), count
