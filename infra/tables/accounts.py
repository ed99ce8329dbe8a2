"""Accounts, their logins and tokens, and the record of what they read."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import ARRAY, BigInteger, String
from sqlmodel import Field

from infra.tables.columns import Table, created, moment, reference, serial, typed


class Role(StrEnum):
    REVIEWER = "reviewer"
    ADMIN = "admin"


class CredentialKind(StrEnum):
    LOGIN = "login"
    TOKEN = "token"


class Account(Table, table=True):
    """Never deleted, so that a name in the records always means one person."""

    id: int = serial()
    name: str = Field(unique=True)
    role: Role = typed(String)
    password_hash: str
    disabled: bool = False
    coder_ids: list[int] | None = typed(ARRAY(BigInteger), default=None)
    """Those that it is limited to, as with `dataset_ids`. None for no limit."""
    dataset_ids: list[int] | None = typed(ARRAY(BigInteger), default=None)
    created_at: datetime = created()


class Credential(Table, table=True):
    """A browser's login or a program's token. Revoking one deletes it."""

    id: int = serial()
    account_id: int = reference("account", index=True)
    kind: CredentialKind = typed(String)
    digest: str = Field(unique=True)
    """Of the secret, which is not stored."""
    label: str = ""
    created_at: datetime = created()
    expires_at: datetime | None = moment()


class LoginAttempt(Table, table=True):
    """A recent login that has not succeeded."""

    __tablename__ = "login_attempt"

    id: int = serial()
    name_digest: str
    """Not the name itself: people type passwords into that field."""
    address: str
    created_at: datetime = created()


class Access(Table, table=True):
    """Someone was given a document's text or codes, or deleted a job."""

    id: int = serial()
    who: str = Field(index=True)
    action: str
    job_id: int = typed(BigInteger, index=True)
    document_id: int | None = reference("document", default=None, index=True)
    """None for an export or a deletion, which are of every document of the job."""
    document_name: str | None = Field(default=None, index=True)
    """The user's id, in place of the row, once the document has been deleted or has expired."""
    created_at: datetime = created(index=True)
