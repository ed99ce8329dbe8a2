"""Datasets, their documents, and where those came from."""

from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import ARRAY, BigInteger, Index, String, UniqueConstraint, text
from sqlmodel import Field

from icd_model.formats.input_account import InputAccount
from icd_model.formats.reports.hospital.entries import Entry
from icd_model.records.documents import Document, Label
from infra.tables.columns import Table, created, moment, packed, reference, serial, typed


class Dataset(Table, table=True):
    id: int = serial()
    name: str = Field(unique=True)
    created_at: datetime = created()


class StoredDocument(Table, table=True):
    """One revision of a document. A change of text makes a new row, so results keep the text they are of."""

    __tablename__ = "document"
    __table_args__ = (
        Index("ix_document_name", "name", "dataset_id"),
        Index("ix_document_place", "dataset_id", "place", unique=True, postgresql_where=text("current")),
        Index("ix_document_replaced", "id", postgresql_where=text("NOT current")),
    )

    id: int = serial()
    dataset_id: int = reference("dataset")
    name: str
    """The user's own id."""
    place: int = typed(BigInteger)
    """The order in the dataset, which revisions share."""
    current: bool = True
    """False once it has a later revision, and for a stay while that has no note."""
    content: Document = packed(Document)
    """Without its labels."""
    digest: UUID
    """Of the content."""
    likeness: UUID
    """Equal for copies of a document, whatever dataset they are in."""
    weight: int
    """The work of coding it, in characters of a report."""
    labels: tuple[Label, ...] | None = packed(tuple[Label, ...], default=None)
    labelled_at: datetime | None = moment()


class StoredStay(Table, table=True):
    """All that a hospital's messages have said of a document. It belongs to the latest revision."""

    __tablename__ = "stay"
    __table_args__ = (Index("ix_stay_keys", "keys", postgresql_using="gin"),)

    document_id: int = reference("document", primary_key=True)
    keys: list[str] = typed(ARRAY(String))
    """By which a later message finds it."""
    entries: list[Entry] = packed(list[Entry])
    has_notes: bool
    """Whether any of them has one, so that they make the text. Otherwise a file may."""
    awaits_job: bool
    """Whether no watch or post has had this revision coded."""


class Source(Table, table=True):
    """An ingested input, whose documents are kept in the object store as they were read."""

    __table_args__ = (UniqueConstraint("dataset_id", "digest"),)

    id: int = serial()
    dataset_id: int = reference("dataset")
    name: str
    digest: str
    """Of the documents as they were read."""
    prefix: str
    is_original: bool = False
    """Whether the store still holds the user's own file, as it did before revision 0003."""
    account: InputAccount | None = packed(InputAccount, default=None)
    created_at: datetime = created()
    arrived_at: datetime = created()
    """When it was last ingested, from which its retention period counts."""


class SourceDocument(Table, table=True):
    __tablename__ = "source_document"

    source_id: int = reference("source", primary_key=True)
    position: int = Field(primary_key=True)
    document_id: int = reference("document", index=True)


class Retention(Table, table=True):
    """For how long documents are kept."""

    __table_args__ = (UniqueConstraint("dataset_id", postgresql_nulls_not_distinct=True),)

    id: int = serial()
    dataset_id: int | None = reference("dataset", default=None)
    """None for the service's period."""
    days: int | None = None
    """None for ever."""
    who: str
    created_at: datetime = created()


class Watch(Table, table=True):
    """A folder or bucket prefix that is ingested on a schedule."""

    __table_args__ = (UniqueConstraint("dataset_id", "location"),)

    id: int = serial()
    dataset_id: int = reference("dataset")
    location: str
    cron: str
    timezone: str
    coders: list[str] = packed(list[str])
    reading: dict[str, Any] = packed(dict[str, Any])
    """The reader's options."""


class WatchedFile(Table, table=True):
    __tablename__ = "watched_file"

    watch_id: int = reference("watch", primary_key=True)
    name: str = Field(primary_key=True)
    stamp: str
    """The size and time, or the tag, that the file had when last looked at."""
    seen_at: datetime = created()
    """Since when it has had that stamp."""
    state: str = "settling"
    """`settling`, `ingested` while it waits for its job, `taken` or `rejected`."""
    source_id: int | None = typed(BigInteger, default=None)
    reason: str | None = None
