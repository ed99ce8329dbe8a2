"""A certificate as selection sees it: its codes in the order written, and who died."""

from collections.abc import Iterable
from typing import NamedTuple

from icd_model.records.documents import Document, Sex

PART_II = 6
"""The line of contributing conditions. Those above it are the causal chain, the immediate cause first."""
MOST_CONDITIONS = 40


class Condition(NamedTuple):
    code: str
    line: int


class Chain(NamedTuple):
    conditions: tuple[Condition, ...]
    sex: Sex | None = None
    age: float | None = None
    year: int | None = None


class Choice(NamedTuple):
    code: str
    reason: str


def chain_of(document: Document, conditions: Iterable[Condition]) -> Chain:
    """For conditions that are in order within each line."""
    ordered = sorted(conditions, key=lambda condition: condition.line)[:MOST_CONDITIONS]
    return Chain(tuple(ordered), document.sex, document.age, document.year)
