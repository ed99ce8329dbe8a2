"""Finding, creating and locking datasets."""

import re
from collections.abc import Iterable

from sqlmodel import Session, col, select

from icd_service.names import UPLOAD_NAME, check_name, unknown
from infra.database import among, lock
from infra.tables.datasets import Dataset, StoredDocument


def dataset_named(session: Session, name: str) -> Dataset | None:
    return session.exec(select(Dataset).where(Dataset.name == name)).first()


def find_dataset(session: Session, name: str) -> Dataset:
    if dataset := dataset_named(session, name):
        return dataset
    known = session.exec(select(Dataset.name).order_by(col(Dataset.name))).all()
    raise unknown("dataset", name, known, "Make one with `icdflow ingest PATH --dataset NAME`.")


def upload_name(digest: str) -> str:
    """Of the dataset that a submitted file gets for itself."""
    return f"upload-{digest[:12]}"


def is_upload(dataset: Dataset) -> bool:
    return re.fullmatch(UPLOAD_NAME, dataset.name) is not None


def named_datasets(session: Session) -> list[Dataset]:
    """Without those of submitted files."""
    is_named = ~col(Dataset.name).regexp_match(f"^{UPLOAD_NAME}$")
    return list(session.exec(select(Dataset).where(is_named).order_by(col(Dataset.name))))


def documents_in(session: Session, dataset_ids: Iterable[int]) -> list[int]:
    """The row of every revision."""
    return list(session.exec(select(StoredDocument.id).where(among(StoredDocument.dataset_id, dataset_ids))))


def lock_dataset(session: Session, name: str) -> None:
    """Makes ingesting, submitting and removing take turns on a dataset."""
    lock(session, f"dataset {name}")


def open_dataset(session: Session, name: str) -> Dataset:
    """The dataset, locked, and created if it is new."""
    check_name("dataset", name)
    lock_dataset(session, name)
    dataset = dataset_named(session, name) or Dataset(name=name)
    session.add(dataset)
    session.flush()
    return dataset
