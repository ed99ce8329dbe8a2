"""What `--set` may change."""

from typing import Annotated, ClassVar, Literal

import msgspec

from icd_model.codes.code_set import CodeSet
from icd_model.codes.spelling import System

FLOOR, _INDEXED_FLOOR, _THOROUGH_FLOOR = 0.008, 0.006, 0.0016
FOLDS, FOLDS_FOR_PROCEDURES = 8, 24
PARTS = (
    "everyday",
    "borrowing",
    "alternatives",
    "lookalikes",
    "substitutions",
    "classifier",
    "neighbours",
    "target_counts",
    "competition",
    "line_context",
)
"""The settings that switch a part of the model off, to measure what it earns."""


class EvidenceSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    folds: Annotated[int, msgspec.Meta(ge=2, le=50)] | None = None
    search: Literal["auto", "fast", "wide"] = "auto"
    """An official index has many more wordings to choose among, so with one `auto` is `wide`.

    So it is for procedures that are learned from labels.
    """
    everyday: bool = True
    borrowing: bool = True
    alternatives: bool = True
    lookalikes: bool = True
    substitutions: bool = True
    classifier: bool | None = None
    neighbours: bool | None = None
    """Left to themselves, these two are on for certificates and for thousands of reports."""
    target_counts: bool = True
    competition: bool = True
    line_context: bool = True
    encoder: Annotated[str, msgspec.Meta(min_length=1)] = "none"
    """`none`, `ngrams`, or the name or the folder of a Hugging Face encoder."""
    pooling: Literal["mean", "first"] = "mean"
    """How a Hugging Face encoder's tokens make one vector. SapBERT was trained with `first`."""
    floor: Annotated[float, msgspec.Meta(gt=0, le=0.02)] | None = None
    """The least score that is listed."""

    retired: ClassVar = ("screening",)
    """Those of earlier releases, which stored models and coders may still name."""


def is_thorough(settings: EvidenceSettings, code_set: CodeSet | None = None) -> bool:
    """An encoder is for those who would sooner wait than miss a code, and procedures leave time to spare."""
    return settings.encoder != "none" or (code_set is not None and code_set.system is System.PCS)


def floor_of(settings: EvidenceSettings, code_set: CodeSet | None = None) -> float:
    """Much of what an index adds scores low."""
    usual = _INDEXED_FLOOR if code_set and code_set.index and code_set.index.entries else FLOOR
    return settings.floor or (_THOROUGH_FLOOR if is_thorough(settings, code_set) else usual)
