"""The worklist, and what reviewers decided."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Literal

import msgspec
from sqlalchemy import ARRAY, BigInteger, Index, String, text
from sqlmodel import Field

from icd_model.records.documents import Span
from icd_model.records.results import CodeWarning
from infra.tables.columns import Table, created, moment, packed, reference, typed


class ItemState(StrEnum):
    OPEN = "open"
    SKIPPED = "skipped"
    """Nothing in it was doubtful."""
    REVIEWED = "reviewed"


@dataclass(frozen=True)
class Choice:
    """A reviewer's yes or no to a code, the model's or their own."""

    coder: str
    code: str
    accepted: bool
    line: int | None = None
    principal: bool = False
    replaces: str | None = None
    span: tuple[int, int] | None = None
    """The words that the reviewer selected for it."""


class Decision(msgspec.Struct, frozen=True, omit_defaults=True):
    code: str
    description: str
    action: Literal["accept", "reject", "add"]
    line: int | None = None
    principal: bool = False
    replaces: str | None = None
    evidence: tuple[Span, ...] = ()
    warnings: tuple[CodeWarning, ...] = ()
    """From checking the accepted codes together, as the model's were."""
    reason: str | None = None
    """Of an underlying cause that was proposed again, for the reviewer's own codes of the lines."""

    @property
    def accepted(self) -> bool:
        return self.action != "reject"


class WorkItem(Table, table=True):
    """A coded document of a job, and whether it needs a person."""

    __tablename__ = "work_item"
    __table_args__ = (
        Index("ix_work_item_order", "state", "certainty", "job_id", "document_id"),
        Index(
            "ix_work_item_audit", "job_id", "document_id", postgresql_where=text("audit AND state = 'open'")
        ),
    )

    document_id: int = reference("document", primary_key=True)
    job_id: int = typed(BigInteger, primary_key=True, index=True)
    state: ItemState = typed(String)
    audit: bool
    certainty: float
    doubts: int
    reviewed_at: datetime | None = moment()
    name_key: str
    """The document's id, with its case folded."""
    codes: str
    """The reviewer's, or else the model's, each after a space."""
    suggested: list[str] = typed(ARRAY(String))
    """The model's."""
    removed: list[str] = typed(ARRAY(String))
    """This and the next are how the latest review differs from `suggested`."""
    added: list[str] = typed(ARRAY(String))


class Draft(Table, table=True):
    """What a reviewer has decided about a document that they have not finished."""

    document_id: int = reference("document", primary_key=True)
    job_id: int = reference("job", primary_key=True)
    who: str = Field(primary_key=True)
    revision: int
    """The latest when it was begun."""
    blind: bool
    choices: list[Choice] = packed(list[Choice])


class Review(Table, table=True):
    """All that a person decided about one coder's codes for a document. A correction is a later revision.

    A trigger refuses to change or delete a row, except by the cascade from a forgotten document.
    """

    __table_args__ = (Index("ix_review_who", "who", "document_id"),)

    document_id: int = reference("document", primary_key=True)
    coder_id: int = reference("coder", primary_key=True, index=True)
    revision: int = Field(primary_key=True)
    job_id: int = typed(BigInteger)
    audit: bool
    """Made with nothing pre-accepted, so that it may judge models."""
    decisions: tuple[Decision, ...] = packed(tuple[Decision, ...])
    who: str
    created_at: datetime = created()
