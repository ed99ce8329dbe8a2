"""What is recorded of a language model that reads: in a trained model, and of a run."""

from collections.abc import Iterable

import msgspec

from icd_model.errors import Option, ReaderError, UserError
from icd_model.records.calibration import Thresholds
from icd_model.records.results import ReadBy

NO_READER = "none"
_LONGEST_NAME, _TOLERATED = 200, 0.1


class ReaderTrial(msgspec.Struct, frozen=True):
    """F1 on the bundled reports."""

    reader: float
    built_in: float


class ReaderRecord(msgspec.Struct, frozen=True):
    """A manifest's. It never holds an address or a key."""

    name: str
    built_in: Thresholds
    """Those for reports that the model has without this reader."""
    prompt: str = ""
    """The version of the prompts with which it was tried and measured."""
    trial: ReaderTrial | None = None
    habits: dict[str, float] = {}
    """What the site's labels add to the log odds of each kind of finding."""

    def __str__(self) -> str:
        if self.trial is None:
            return f"Its reader is {self.name}."
        return (
            f"Its reader is {self.name}, whose F1 on the bundled reports was {self.trial.reader:.2f}, "
            f"against the built-in reader's {self.trial.built_in:.2f}."
        )


class Teaching(msgspec.Struct, frozen=True):
    """Says that some of a model's labels were a language model's, and not people's."""

    reader: str
    prompt: str
    reports: int

    def __str__(self) -> str:
        return f"{self.reader} taught it, on {self.reports:,} model-labelled reports. It needs no server."


class ReaderUsage(msgspec.Struct):
    requests: int = 0
    """Those that were answered, well or badly."""
    prompt_tokens: int = 0
    answer_tokens: int = 0
    retries: int = 0
    failures: int = 0
    """The documents that got the built-in reader's codes instead."""

    def add(self, other: "ReaderUsage") -> None:
        for name in self.__struct_fields__:
            setattr(self, name, getattr(self, name) + getattr(other, name))

    def __str__(self) -> str:
        return (
            f"{self.requests:,} requests, {self.prompt_tokens:,} tokens read and {self.answer_tokens:,} "
            f"written, {self.retries:,} retries, and {self.failures:,} documents left to the built-in reader."
        )


def check_reader(name: str) -> None:
    if not 0 < len(name.strip()) <= _LONGEST_NAME or not name.isprintable() or "://" in name:
        raise UserError(
            Option("reader"), " takes the name of a served model. Its address comes from ICDFLOW_READER_URL."
        )


def check_context(context: str) -> None:
    if context != "apply":
        raise ReaderError("A reader always heeds context. Set ", Option("context"), " to apply.")


def check_read(readers: Iterable[ReadBy | msgspec.UnsetType]) -> None:
    """For those who measure a reader, or learn from it, and so have no use for the built-in one's codes."""
    read = [x for x in readers if x]
    if (failed := sum(x.failed for x in read)) > _TOLERATED * len(read):
        raise ReaderError(
            f"{read[0].model} could not read {failed:,} of {len(read):,} documents. Check its server."
        )
