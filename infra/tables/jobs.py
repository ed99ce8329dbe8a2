"""Jobs, their batches and results, and the workers that serve them."""

from datetime import datetime
from enum import StrEnum
from uuid import UUID, uuid4

from sqlalchemy import ARRAY, BigInteger, Index, text
from sqlmodel import Field

from icd_model.formats.input_account import InputAccount
from icd_model.records.documents import Document
from icd_model.records.results import DEFAULT_TOP, Result
from infra.tables.columns import Table, choice, created, moment, packed, reference, serial, typed


class JobState(StrEnum):
    RUNNING = "running"
    DONE = "done"
    """Every document has a result or a reason."""
    FAILED = "failed"
    """No document could be coded."""
    CANCELLED = "cancelled"


class BatchState(StrEnum):
    QUEUED = "queued"
    SENT = "sent"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


OPEN = (BatchState.QUEUED, BatchState.SENT, BatchState.RUNNING)


class Job(Table, table=True):
    id: int = serial()
    title: str
    """The dataset's name, or the submitted file's."""
    dataset_id: int = reference("dataset")
    state: JobState = choice(JobState, default=JobState.RUNNING, index=True)
    top: int = DEFAULT_TOP
    submitted_by: str
    idempotency_key: str | None = Field(default=None, unique=True)
    account: InputAccount | None = packed(InputAccount, default=None)
    """Of its input."""
    expired: dict[str, int] = packed(dict[str, int], default_factory=dict)
    """How many documents retention has removed, by their state in the worklist, or `uncoded`."""
    flow_run_id: str | None = None
    created_at: datetime = created()
    finished_at: datetime | None = moment()


class JobCoder(Table, table=True):
    """A coder of a job, with the version and the rules pinned at submission."""

    __tablename__ = "job_coder"

    job_id: int = reference("job", primary_key=True)
    position: int = Field(primary_key=True)
    coder_id: int = reference("coder", index=True)
    version_id: int = reference("model_version")
    rules: int = 0
    """The number of the latest change to the coder's rules."""


class Batch(Table, table=True):
    """A run of a job's documents, which one worker codes with all the job's coders."""

    __table_args__ = (
        Index("ix_batch_job", "job_id", "state", "start"),
        Index("ix_batch_leased", "due", postgresql_where=text("state IN ('sent', 'running')")),
        Index("ix_batch_finished", "finished_at"),
    )

    id: int = serial()
    job_id: int = reference("job")
    start: int
    """The position in the job of its first document."""
    document_ids: list[int] = typed(ARRAY(BigInteger))
    """With 0 in the place of a document that was forgotten, or that failed and has a batch of its own."""
    size: int
    """How many documents are left in it."""
    state: BatchState = choice(BatchState, default=BatchState.QUEUED)
    attempt: int = 0
    """Rises with every claim, so that only the latest claimant can finish."""
    crashes: int = 0
    task_id: str | None = None
    due: datetime = created()
    """When it may be sent, or when its message or lease runs out."""
    reason: str | None = None
    started_at: datetime | None = moment()
    finished_at: datetime | None = moment()


class StoredResult(Table, table=True):
    """One row a document. It has no foreign keys, for speed: `forget` fences the batches instead."""

    __tablename__ = "result"

    job_id: int = typed(BigInteger, primary_key=True)
    position: int = Field(primary_key=True)
    document_id: int = typed(BigInteger, index=True)
    results: list[Result] = packed(list[Result])
    """One for each of the job's coders, in their order."""


class Worker(Table, table=True):
    name: str = Field(primary_key=True)
    queue: str
    processes: int
    device: str = "cpu"
    seen_at: datetime = created()


class QuickRequest(Table, table=True):
    """A few texts that someone is waiting for. Unlogged, so that they reach no log or backup of Postgres."""

    __tablename__ = "quick_request"
    __table_args__ = ({"prefixes": ["UNLOGGED"]},)

    id: UUID = Field(default_factory=uuid4, primary_key=True)
    version_ids: list[int] = typed(ARRAY(BigInteger))
    top: int
    documents: list[Document] = packed(list[Document])
    results: list[list[Result]] | None = packed(list[list[Result]], default=None)
    reason: str | None = None
    created_at: datetime = created()
