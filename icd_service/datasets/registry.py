"""Finding, creating and locking datasets."""

from sqlmodel import Session, col, select

from icd_service.names import check_name, unknown
from infra.database import lock
from infra.tables.datasets import Dataset


def dataset_named(session: Session, name: str) -> Dataset | None:
    return session.exec(select(Dataset).where(Dataset.name == name)).first()


def find_dataset(session: Session, name: str) -> Dataset:
    if dataset := dataset_named(session, name):
        return dataset
    known = session.exec(select(Dataset.name).order_by(col(Dataset.name))).all()
    raise unknown("dataset", name, known, "Make one with `icdflow ingest PATH --dataset NAME`.")


def lock_dataset(session: Session, name: str) -> None:
    """Makes ingesting, submitting and forgetting take turns on a dataset."""
    lock(session, f"dataset {name}")


def open_dataset(session: Session, name: str) -> Dataset:
    """The dataset, locked, and created if it is new."""
    check_name("dataset", name)
    lock_dataset(session, name)
    dataset = dataset_named(session, name) or Dataset(name=name)
    session.add(dataset)
    session.flush()
    return dataset
