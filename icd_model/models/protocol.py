"""What every kind of model is given, and must do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import msgspec

from icd_model.codes.code_set import CodeSet
from icd_model.documents import Document, Term
from icd_model.results import RankedCode

type Progress = Callable[[str, int, int], None]
"""Told a step's name, the units done and the units in all."""


def no_progress(step: str, done: int, total: int) -> None:
    """The progress listener for callers who do not watch."""


@dataclass(frozen=True)
class TrainingData:
    """Every code in here is in its normal spelling, and of the code set's system."""

    code_set: CodeSet
    language: str
    codes: Sequence[str]
    """The sorted codes that the model may give. The labels of `train` are limited to these."""
    train: Sequence[Document] = ()
    dev: Sequence[Document] = ()
    """With all its labels, so that a code which the model cannot give counts as a miss."""
    dictionary: Sequence[Term] = ()
    unlabelled: Sequence[str] = ()
    seed: int = 0
    device: str = "cpu"
    progress: Progress = no_progress


class Acceptance(msgspec.Struct, frozen=True):
    """The score from which codes were right at a given rate, on documents not learned from."""

    precision: float
    threshold: float
    share_of_assigned: float
    share_of_gold: float


class Report(msgspec.Struct, frozen=True):
    """What training found out about the model."""

    threshold: float
    acceptance: tuple[Acceptance, ...] = ()
    """By rising precision. A precision that was out of reach is left out."""
    figures: dict[str, float] = {}


@dataclass(frozen=True)
class Loading:
    folder: Path
    code_set: CodeSet
    language: str
    report: Report = field(repr=False)
    device: str = "cpu"


class Model(Protocol):
    Settings: ClassVar[type[Any]]
    """A msgspec Struct with defaults and `forbid_unknown_fields`: what `--set` may change."""
    report: Report

    @classmethod
    def fit(cls, data: TrainingData, settings: Any) -> Self: ...

    def predict(self, documents: Sequence[Document], top: int) -> list[list[RankedCode]]:
        """Each document's `top` codes and every assigned one, best first, whatever the batch holds.

        A certificate is ranked line by line, `top` to a line, and its lines follow each other.
        """

    def save(self, folder: Path) -> None:
        """Writes JSON, npz or safetensors files; the manifest and the code set are written for it."""

    @classmethod
    def load(cls, source: Loading, settings: Any) -> Self: ...
