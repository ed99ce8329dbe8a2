"""What `--set` may change."""

from typing import Annotated, Literal

import msgspec

FLOOR = 0.008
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
    "screening",
)
"""The settings that switch a part of the model off, to measure what it earns."""


class EvidenceSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    folds: Annotated[int, msgspec.Meta(ge=2, le=50)] = 8
    search: Literal["auto", "fast", "wide"] = "auto"
    """An official index has many more wordings to choose among, so with one `auto` is `wide`."""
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
    screening: bool = True
    encoder: Annotated[str, msgspec.Meta(min_length=1)] = "none"
    """`none`, `ngrams`, or the name or the folder of a Hugging Face encoder."""
    pooling: Literal["mean", "first"] = "mean"
    """How a Hugging Face encoder's tokens make one vector. SapBERT was trained with `first`."""
    floor: Annotated[float, msgspec.Meta(gt=0, le=0.02)] | None = None
    """The least score that is listed. Screening follows it."""

    @property
    def is_screened(self) -> bool:
        return self.screening and self.encoder == "none"


def floor_of(settings: EvidenceSettings, for_procedures: bool = False) -> float:
    """An encoder is for those who would sooner wait than miss a code. A list of procedures has room."""
    return settings.floor or (
        FLOOR / 5 if settings.encoder != "none" else FLOOR / 3 if for_procedures else FLOOR
    )
