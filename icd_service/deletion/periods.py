"""Retention periods: the service's, and those of single datasets."""

from sqlmodel import Session, col, delete, select

from icd_model.errors import UserError
from icd_service.coders.registry import coders_using
from icd_service.datasets.registry import find_dataset
from icd_service.names import counted
from infra.database import lock
from infra.tables.coders import Coder
from infra.tables.datasets import Dataset, Retention

NIGHTLY = "47 3 * * *"
"""When periods are enforced, in UTC: at a minute that nobody picks for a training."""
_LONGEST = 36_500


def set_period(session: Session, dataset: str | None, days: int | None, who: str) -> None:
    """With no dataset it is the service's. With no days, documents are kept for ever."""
    if days is not None and not 1 <= days <= _LONGEST:
        raise UserError(f"A retention period is from 1 to {_LONGEST:,} days.")
    clear_period(session, dataset)
    session.add(Retention(dataset_id=_id_of(session, dataset), days=days, who=who))
    session.flush()


def clear_period(session: Session, dataset: str | None) -> None:
    lock(session, "retention")
    session.exec(delete(Retention).where(col(Retention.dataset_id) == _id_of(session, dataset)))


def list_periods(session: Session) -> list[tuple[Retention, str | None]]:
    """Each with its dataset's name, the service's first."""
    query = select(Retention, col(Dataset.name)).outerjoin(Dataset)
    return list(session.exec(query.order_by(col(Dataset.name).nulls_first())))


def has_period(session: Session) -> bool:
    return any(period.days for period, _ in list_periods(session))


def days_for(session: Session, dataset: Dataset, leaving: Coder | None = None) -> int | None:
    """The service's period passes over what trains or judges a coder, which could otherwise not retrain."""
    periods = {period.dataset_id: period.days for period, _ in list_periods(session)}
    if dataset.id in periods:
        return periods[dataset.id]
    return None if any(x is not leaving for x in coders_using(session, dataset)) else periods.get(None)


def warning_on_leaving(session: Session, dataset: Dataset, coder: Coder) -> str | None:
    """For a dataset that the coder uses, if nothing else spares it from the service's period."""
    if days_for(session, dataset) or not (days := days_for(session, dataset, leaving=coder)):
        return None
    return (
        f"The dataset {dataset.name} falls under the service's retention of {counted(days, 'day')} once "
        f"{coder.name} no longer uses it. `icdflow retention forever --dataset NAME` keeps it."
    )


def leaving_warnings(session: Session, coder: Coder) -> dict[int, str]:
    """By the id of each of the coder's datasets that has one."""
    found = {x: warning_on_leaving(session, session.get_one(Dataset, x), coder) for x in coder.dataset_ids}
    return {dataset: warning for dataset, warning in found.items() if warning}


def _id_of(session: Session, dataset: str | None) -> int | None:
    return None if dataset is None else find_dataset(session, dataset).id
