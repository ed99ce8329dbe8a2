"""What language models have answered, and what each job asked of them."""

from sqlalchemy import BigInteger
from sqlmodel import Field

from infra.tables.columns import Table, reference, typed


class ReaderAnswer(Table, table=True):
    """It quotes its document, and goes with it."""

    __tablename__ = "reader_answer"

    document_id: int = reference("document", primary_key=True)
    key: str = Field(primary_key=True)
    """A digest of the request."""
    answer: str


class JobReading(Table, table=True):
    """The fields of `ReaderUsage`, for a job."""

    __tablename__ = "job_reading"

    job_id: int = reference("job", primary_key=True)
    requests: int = typed(BigInteger)
    prompt_tokens: int = typed(BigInteger)
    answer_tokens: int = typed(BigInteger)
    retries: int = typed(BigInteger)
    failures: int = typed(BigInteger)
