"""A certificate as selection sees it: its codes in the order written, and who died."""

from collections.abc import Iterable
from typing import NamedTuple

from icd_model.records.documents import Circumstances, Document, Manner, Sex

PART_II = 6
"""The line of contributing conditions. Those above it are the causal chain, the immediate cause first."""
MOST_CONDITIONS = 40
_UNKNOWN = Circumstances()


class Condition(NamedTuple):
    code: str
    line: int


class Chain(NamedTuple):
    conditions: tuple[Condition, ...]
    sex: Sex | None = None
    age: float | None = None
    year: int | None = None
    manner: Manner | None = None
    pregnant: bool = False


class Choice(NamedTuple):
    code: str
    reason: str


def chain_of(document: Document, conditions: Iterable[Condition]) -> Chain:
    """For conditions that are in order within each line."""
    ordered = sorted(conditions, key=lambda condition: condition.line)[:MOST_CONDITIONS]
    given = document.circumstances or _UNKNOWN
    is_pregnant = bool(given.pregnant) and document.sex != "male"
    return Chain(tuple(ordered), document.sex, document.age, document.year, given.manner, is_pregnant)


def intent_of(manner: Manner | None) -> Manner | None:
    """The manner, if it is known not to be natural."""
    return None if manner in {"natural", "pending"} else manner
