"""What each job has asked of a language model."""

import msgspec
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Session, select

from icd_model.records.readers import ReaderUsage
from infra.tables.jobs import Job
from infra.tables.readers import JobReading


def add_usage(session: Session, job_id: int, usage: ReaderUsage) -> None:
    row = insert(JobReading).values(job_id=job_id, **msgspec.structs.asdict(usage))
    sums = {x: getattr(JobReading, x) + row.excluded[x] for x in usage.__struct_fields__}
    if session.exec(
        select(Job.id).where(Job.id == job_id).with_for_update(read=True, key_share=True)
    ).first():
        session.exec(row.on_conflict_do_update(index_elements=["job_id"], set_=sums))


def usage_of(session: Session, job_id: int) -> ReaderUsage:
    return msgspec.convert(session.get(JobReading, job_id) or {}, ReaderUsage, from_attributes=True)
