"""Coders, their model versions, and the record of how each was made and judged."""

from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

import msgspec
from sqlalchemy import BigInteger, Index, String, UniqueConstraint, text
from sqlmodel import Field

from icd_model.codes.spelling import System
from icd_model.metrics.scores import Estimate
from icd_model.records.calibration import DEFAULT_PRECISION
from icd_model.records.documents import Label
from icd_model.records.local_rules import LocalRule
from icd_model.storage.artifact import Manifest
from icd_model.tabulation.comparison import Comparison
from icd_model.training.options import TrainOptions
from infra.tables.columns import Table, choice, created, moment, packed, reference, serial, typed

NIGHTLY = "0 2 * * *"


class Measurement(msgspec.Struct, frozen=True):
    documents: int
    figures: dict[str, Estimate]
    """By name: `map`, `precision`, `recall`, `f1` and more, each with its 95% interval."""
    flattered: bool = False
    """Whether some of the documents played a part in making the model."""


class Part(StrEnum):
    TRAIN = "train"
    TUNE = "tune"
    """Dev documents that pick an epoch or the codes, and so count as trained on."""
    JUDGE = "judge"


class Coder(Table, table=True):
    id: int = serial()
    name: str = Field(unique=True)
    system: System = choice(System)
    edition: str
    options: TrainOptions = packed(TrainOptions)
    context: Literal["apply", "ignore"] = typed(String, default="apply")
    vocabulary: str
    """The prefix of its code set, dictionary and word vectors in the object store."""
    train_dataset_id: int | None = typed(BigInteger, default=None, foreign_key="dataset.id")
    dev_dataset_id: int | None = typed(BigInteger, default=None, foreign_key="dataset.id")
    unlabelled_dataset_id: int | None = typed(BigInteger, default=None, foreign_key="dataset.id")
    target_precision: float = DEFAULT_PRECISION
    audit_share: float = 0.05
    promotion: Literal["automatic", "manual"] = typed(String, default="automatic")
    retrain_cron: str | None = None
    evaluate_cron: str | None = NIGHTLY
    timezone: str = "UTC"
    created_at: datetime = created()

    @property
    def dataset_ids(self) -> list[int]:
        return [x for x in (self.train_dataset_id, self.dev_dataset_id, self.unlabelled_dataset_id) if x]


class ModelVersion(Table, table=True):
    __tablename__ = "model_version"
    __table_args__ = (
        UniqueConstraint("coder_id", "number"),
        Index("ix_model_version_live", "coder_id", unique=True, postgresql_where=text("live")),
    )

    id: int = serial()
    coder_id: int = reference("coder")
    number: int
    live: bool = False
    verdict: str = ""
    """Why training did or did not make it live."""
    awaits_judges: bool = False
    """Whether it is to be compared with the live version once enough documents can judge the two."""
    context: Literal["apply", "ignore"] = typed(String, default="apply")
    """Its coder's, when it was made."""
    holds_removed: bool = False
    """Whether it learned from a document that has since been removed."""
    prefix: str
    manifest: Manifest = packed(Manifest)
    fingerprint: str
    """Of the data and options that made it."""
    trained_on: int
    """The number of labelled documents that it learned from."""
    measurement: Measurement | None = packed(Measurement, default=None)
    """On the documents that were held out when it was made."""
    comparison: tuple[Comparison, ...] | None = packed(tuple[Comparison, ...], default=None)
    """The held-out deaths by cause, beside those of the version that was live."""
    frozen_at: datetime = created()
    created_at: datetime = created()
    deleted_at: datetime | None = moment()
    flow_run_id: str | None = None


class VersionDocument(Table, table=True):
    """A document that played a part in making a version."""

    __tablename__ = "version_document"

    version_id: int = reference("model_version", primary_key=True)
    document_id: int = reference("document", primary_key=True, index=True)
    labels: tuple[Label, ...] | None = packed(tuple[Label, ...], default=None)
    """As they stood then. None if only its text was used."""


class Split(Table, table=True):
    """The part that a document was first given for a coder. It is never changed."""

    coder_id: int = reference("coder", primary_key=True)
    document_id: int = reference("document", primary_key=True, index=True)
    part: Part = choice(Part)


class Promotion(Table, table=True):
    id: int = serial()
    coder_id: int = reference("coder", index=True)
    version_id: int = reference("model_version")
    action: str
    """`promote`, `rollback` or `delete`."""
    who: str
    why: str
    created_at: datetime = created()


class RuleChange(Table, table=True):
    """A coder's rules at any number are what its changes up to that one leave standing."""

    __tablename__ = "rule_change"

    coder_id: int = reference("coder", primary_key=True)
    number: int = Field(primary_key=True)
    rule: LocalRule = packed(LocalRule)
    withdraws: bool = False
    who: str
    why: str
    created_at: datetime = created()


class Evaluation(Table, table=True):
    id: int = serial()
    version_id: int = reference("model_version", index=True)
    subset: str
    """`dev`, or `new` for the labels that arrived since training."""
    measurement: Measurement = packed(Measurement)
    details: dict[str, Any] = packed(dict[str, Any])
    """Results by chapter, the worst codes, and shifts."""
    drop: str | None = None
    """What fell, if anything really did."""
    report: str
    """The key of the HTML report in the object store."""
    flow_run_id: str | None = None
    created_at: datetime = created()
