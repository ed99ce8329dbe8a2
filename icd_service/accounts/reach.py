"""The coders and datasets that an account is limited to. What lies beyond them does not exist for it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy import ColumnElement, true
from sqlmodel import Session, col, select

from icd_service.errors import Conflict, NotFound
from icd_service.names import UPLOAD_NAME, some_of, unknown
from infra.tables.accounts import Account, Role
from infra.tables.coders import Coder
from infra.tables.datasets import Dataset
from infra.tables.jobs import Job, JobCoder


@dataclass(frozen=True)
class Reach:
    who: str = ""
    coder_ids: Sequence[int] | None = None
    """None for all, here and in `dataset_ids`."""
    dataset_ids: Sequence[int] | None = None

    @classmethod
    def of(cls, account: Account) -> Self:
        if account.role == Role.ADMIN:
            return cls(account.name)
        return cls(account.name, account.coder_ids, account.dataset_ids)

    @property
    def is_limited(self) -> bool:
        return self.coder_ids is not None or self.dataset_ids is not None

    def coders(self) -> ColumnElement[bool]:
        return true() if self.coder_ids is None else col(Coder.id).in_(self.coder_ids)

    def jobs(self) -> ColumnElement[bool]:
        """Those whose every coder is within reach, of a dataset within reach or of one's own upload."""
        within: ColumnElement[bool] = true()
        if self.coder_ids is not None:
            foreign = select(JobCoder.job_id).where(col(JobCoder.coder_id).not_in(self.coder_ids))
            within &= col(Job.id).not_in(foreign)
        if self.dataset_ids is not None:
            uploads = select(Dataset.id).where(col(Dataset.name).regexp_match(f"^{UPLOAD_NAME}$"))
            own = (col(Job.submitted_by) == self.who) & col(Job.dataset_id).in_(uploads)
            within &= col(Job.dataset_id).in_(self.dataset_ids) | own
        return within

    def check_job(self, session: Session, job_id: int) -> None:
        if self.is_limited and not session.exec(select(Job.id).where(Job.id == job_id, self.jobs())).first():
            raise NotFound(f"There is no job {job_id}.")

    def check_coders(self, session: Session, names: Iterable[str]) -> None:
        if self.coder_ids is None:
            return
        known = session.exec(select(Coder.name).where(self.coders()).order_by(col(Coder.name))).all()
        for name in names:
            if name not in known:
                raise unknown("coder", name, known, "Ask an admin for one.")


EVERYTHING = Reach()


def limits_in_words(session: Session, account: Account) -> str:
    """Empty for an account that has none."""
    reach, parts = Reach.of(account), []
    for noun, names, ids, within in (
        ("coders", Coder.name, Coder.id, reach.coder_ids),
        ("datasets", Dataset.name, Dataset.id, reach.dataset_ids),
    ):
        if within is not None:
            listed = session.exec(select(names).where(col(ids).in_(within)).order_by(names)).all()
            parts.append(f"{noun}: {some_of(listed) or 'none'}")
    return "; ".join(parts)


def set_limits(account: Account, coders: Iterable[Coder] | None, datasets: Iterable[Dataset] | None) -> None:
    """None lifts a limit. Ids are kept, so a new coder or dataset under an old name is not within it."""
    if account.role == Role.ADMIN and (coders is not None or datasets is not None):
        raise Conflict("An admin manages accounts, and so cannot be limited. Make it a reviewer first.")
    account.coder_ids = None if coders is None else [coder.id for coder in coders]
    account.dataset_ids = None if datasets is None else [dataset.id for dataset in datasets]
