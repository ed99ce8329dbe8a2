"""What training found out about a model."""

import msgspec

from icd_model.records.passages import PassageKind

PRECISIONS = (0.90, 0.95, 0.98)
"""The precisions for which training finds a threshold."""
DEFAULT_PRECISION = 0.95


class Acceptance(msgspec.Struct, frozen=True):
    """The score from which codes were right at a given rate, on documents not learned from."""

    precision: float
    threshold: float
    share_of_assigned: float
    share_of_gold: float


class Skipping(msgspec.Struct, frozen=True):
    """Of documents not learned from, those whose chance of being wholly right reached a target."""

    target: float
    share: float
    wholly_right: float


class Completeness(msgspec.Struct, frozen=True):
    weights: tuple[float, ...]
    ceiling: float
    skipping: tuple[Skipping, ...]


class Thresholds(msgspec.Struct, frozen=True):
    """For one kind of passage."""

    assigned: float
    acceptance: tuple[Acceptance, ...] = ()
    """By rising precision. One that was out of reach, or not measured on this kind, is left out."""
    completeness: Completeness | None = None
    """With none, no document skips review on the model's word."""

    def reaching(self, precision: float) -> Acceptance | None:
        return next((level for level in self.acceptance if level.precision >= precision), None)


class Calibration(msgspec.Struct, frozen=True):
    """Scores on reports say nothing of scores on certificate lines, so each has its own thresholds."""

    reports: Thresholds
    lines: Thresholds
    mainly: PassageKind = "reports"
    """The commoner kind in training."""
    figures: dict[str, float] = {}
    causes: Thresholds | None = None
    """For the underlying cause, if a history taught the model to select it."""

    def of(self, kind: PassageKind) -> Thresholds:
        return self.lines if kind == "lines" else self.reports

    @property
    def main(self) -> Thresholds:
        return self.of(self.mainly)


def unmeasured(assigned: float) -> Calibration:
    return Calibration(Thresholds(assigned), Thresholds(assigned))
