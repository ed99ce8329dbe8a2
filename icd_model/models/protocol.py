"""What every kind of model is given, and must do."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

from icd_model.codes.code_set import CodeSet
from icd_model.records.calibration import Calibration
from icd_model.records.documents import Document, Term
from icd_model.records.results import RankedCode

if TYPE_CHECKING:
    from icd_model.models.usage import Usage
    from icd_model.numerics.arrays import Matrix
    from icd_model.text.analysis import Analysis

type Progress = Callable[[str, int, int], None]
"""Told a step's name, the units done and the units in all."""


def no_progress(step: str, done: int, total: int) -> None:
    """The progress listener for callers who do not watch."""


def counted[Item](items: Iterable[Item], step: str, progress: Progress, total: int = 0) -> Iterator[Item]:
    """Shows nothing until the first item, so that an input which is refused gives just its one line."""
    done = 0
    for done, item in enumerate(items, 1):
        if done % 64 == 1:
            progress(step, done, total)
        yield item
    progress(step, done, done)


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
    foreign: Sequence[Document] = ()
    """Coded documents in other languages. One with the id of a document of `train` is its translation."""
    history: Sequence[Document] = ()
    """The certificates that have an underlying cause, with all their labels."""
    dictionary: Sequence[Term] = ()
    wordings: Sequence[Term] = ()
    """Those that training found in a site's statements. They count as everyday names."""
    unlabelled: Sequence[str] = ()
    filter: str = "all"
    lost_labels: bool = False
    """Whether the filter took labels from more than a few documents."""
    figures: Mapping[str, float] = field(default_factory=dict)
    """What choosing the filter found."""
    seed: int = 0
    device: str = "cpu"
    progress: Progress = no_progress
    held_out: dict[int, list[RankedCode]] = field(default_factory=dict)
    """A model that cross-validates leaves here the codes that it gave each report of `train` unseen."""
    of_table: dict[Hashable, Any] = field(default_factory=dict)
    """What a model has worked out from the first three fields alone. Copies share it, to fit again faster."""


@dataclass(frozen=True)
class Loading:
    folder: Path
    code_set: CodeSet
    language: str
    report: Calibration = field(repr=False)
    device: str
    format_version: int


@dataclass(frozen=True, kw_only=True)
class Abilities:
    needs_aligned_lines: bool = False
    """Whether each code of a raw certificate must be given to a line before it can learn from it."""
    knows_language: bool = False
    """Whether it tells the words of its own language from those of documents in others."""
    codes_part_of_a_line: bool = False
    """Whether it may be asked again about the words that no code explains. A published method is not."""
    matches_phrases: bool = False
    """Whether it is a `MatchesPhrases`."""


class PhraseMatches(NamedTuple):
    """The wordings that fit some short passages, by passage and then best first."""

    columns: tuple[str, ...]
    passage: list[int]
    """This and the next three have an item a match."""
    code: list[str]
    words: list[list[int]]
    """Where each of its words starts."""
    features: "Matrix"
    """The first column is its log odds."""
    weights: dict[int, list[tuple[int, float]]]
    """For each passage, where each word starts and how telling it is."""


@runtime_checkable
class MatchesPhrases(Protocol):
    """A model that the reader of statements can work with."""

    @property
    def usage(self) -> "Usage": ...

    def match_phrases(self, analysis: "Analysis") -> PhraseMatches: ...

    def predict_untrained(self, analysis: "Analysis", top: int) -> list[list[RankedCode]]:
        """As `predict`, by the wordings that it has learned but not by its labels' habits."""


class CodingModel(Protocol):
    Settings: ClassVar[type[Any]]
    """A msgspec Struct with defaults and `forbid_unknown_fields`: what `--set` may change."""
    abilities: ClassVar[Abilities]
    report: Calibration
    gains_from_gpu: bool
    """Whether it codes faster on one. The others never touch one."""

    @classmethod
    def fit(cls, data: TrainingData, settings: Any) -> Self: ...

    def predict(self, analysis: "Analysis", top: int) -> list[list[RankedCode]]:
        """Each passage's `top` codes and every assigned one, best first, whatever else the batch holds."""

    def save(self, folder: Path) -> None:
        """Writes JSON, npz or safetensors files; the manifest and the code set are written for it."""

    @classmethod
    def load(cls, source: Loading, settings: Any) -> Self: ...
