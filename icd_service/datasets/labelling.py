"""Reading an input for a dataset, whose documents its labels may name."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from sqlmodel import Session, col, select

from icd_model.formats.detect import read_documents
from icd_model.formats.input_account import InputAccount
from icd_model.formats.options import ReadOptions
from icd_model.records.documents import Document
from icd_service.datasets.registry import dataset_named, lock_dataset
from icd_service.datasets.stays import Ledger
from icd_service.names import check_name
from infra.database import among
from infra.tables.datasets import StoredDocument


def read_for(
    session: Session,
    dataset: str | None,
    path: Path,
    reading: ReadOptions,
    account: InputAccount,
    ledger: Ledger,
) -> Iterator[Document]:
    """The input's documents, and then those of the dataset that it only labels."""
    if dataset is None:
        return read_documents(path, reading, account)
    check_name("dataset", dataset)
    found = dataset_named(session, dataset)

    def stored(ids: Sequence[str]) -> Sequence[Document]:
        assert found
        # A document that was forgotten in the meantime would otherwise come back with its labels.
        lock_dataset(session, found.name)
        current = select(col(StoredDocument.content)).where(
            StoredDocument.dataset_id == found.id, StoredDocument.current, among(StoredDocument.name, ids)
        )
        return session.exec(current.order_by(col(StoredDocument.place))).all()

    documents = read_documents(path, reading, account, stored if found else None, ledger)
    # The queries come before the first document, and the session is busy copying after it.
    return chain(list(islice(documents, 1)), documents)
