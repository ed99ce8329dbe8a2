"""The two ways to choose a cause: as an office's history shows, or by WHO's steps."""

from collections.abc import Sequence
from typing import Protocol

from icd_model.causes.chain import Chain
from icd_model.causes.circumstances import choose

type Chances = dict[str, float]
"""A certificate's likely causes, the likeliest first."""


class Selector(Protocol):
    def chances(self, chains: Sequence[Chain]) -> list[Chances]:
        """For chains that have a condition."""


class StepSelector:
    def chances(self, chains: Sequence[Chain]) -> list[Chances]:
        return [{choose(chain).code: 1.0} for chain in chains]
