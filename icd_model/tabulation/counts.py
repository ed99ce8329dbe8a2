"""Deaths by group of causes, sex, age group and year."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import Protocol

from icd_model.formats.deaths import Death
from icd_model.tabulation.cause_lists import Group, depths_of, groups_of

type Stratum = tuple[tuple[float, str], ...]
"""For each thing that deaths are counted by, a place in its order and a label."""

ALL = Group("", "All causes", "")
UNLISTED = Group("", "Causes in no group of the list", "")
UNSELECTED = Group("", "No underlying cause yet", "")
_UNKNOWN = (float("inf"), "unknown")
_AGES = (0, 1, *range(5, 100, 5))
_AGE_GROUPS = ("under 1", *(f"{low} to {high - 1}" for low, high in pairwise(_AGES[1:])), "95 and over")


def _age_group(death: Death) -> tuple[float, str]:
    if death.age is None or death.age < 0:
        return _UNKNOWN
    place = bisect_right(_AGES, death.age) - 1
    return place, _AGE_GROUPS[place]


DIMENSIONS: dict[str, Callable[[Death], tuple[float, str]]] = {
    "year": lambda death: (death.year, str(death.year)) if death.year else _UNKNOWN,
    "sex": lambda death: (0, death.sex) if death.sex else _UNKNOWN,
    "age": _age_group,
}


class Rows[Key: Hashable](Protocol):
    """The rows of a table, and which of them a death counts in. Deaths with one key share their rows."""

    groups: list[Group]
    depths: list[int]
    """For each row, how many of those above it hold it."""

    @property
    def heading(self) -> str: ...

    @property
    def notes(self) -> Sequence[str]: ...

    def key_of(self, death: Death) -> Key: ...

    def rows_of(self, key: Key, /) -> list[int]: ...


class Classification:
    """A list's groups between a row for all causes and rows for the deaths that it leaves out."""

    heading, notes = "cause", ()

    def __init__(self, groups: Sequence[Group]) -> None:
        self.groups = [ALL, *groups, UNLISTED, UNSELECTED]
        self.depths = [0, *(depth + 1 for depth in depths_of(groups)), 1, 1]
        self._of_code = cache(partial(groups_of, groups=self.groups))

    def key_of(self, death: Death) -> str | None:
        return death.cause

    def rows_of(self, cause: str | None) -> list[int]:
        last = len(self.groups) - 1
        return [0, *((self._of_code(cause) or [last - 1]) if cause else [last])]


def stratum_of(death: Death, by: Sequence[str]) -> Stratum:
    return tuple(DIMENSIONS[name](death) for name in by)


def count[Key: Hashable](
    deaths: Sequence[Death], classification: Rows[Key], by: Sequence[str]
) -> dict[Stratum, list[int]]:
    """For each stratum in order, the deaths of each of the classification's rows."""
    found: dict[Stratum, list[int]] = {}
    for (stratum, key), number in Counter(
        (stratum_of(x, by), classification.key_of(x)) for x in deaths
    ).items():
        if stratum not in found:
            found[stratum] = [0] * len(classification.groups)
        for row in classification.rows_of(key):
            found[stratum][row] += number
    return dict(sorted(found.items()))
