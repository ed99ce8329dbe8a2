"""Ranges of codes, as the tabular list writes them."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property, lru_cache
from itertools import accumulate, product
from string import ascii_uppercase, digits

from icd_model.codes.spelling import System, parse_code
from icd_model.errors import UserError

_HEADS = list(map("".join, product(digits + ascii_uppercase, repeat=2)))


def bounds(listed: str) -> tuple[str, str]:
    """For `E10` or `A00-A09`, two strings between which every code under it sorts."""
    first, _, last = listed.partition("-")
    return first, f"{last or first}~"


class Ranges:
    """Some codes or ranges, with spaces between them. It contains every code that is under any."""

    def __init__(self, ranges: str) -> None:
        self._bounds = sorted(map(bounds, ranges.split()))
        self._lows = [low for low, _ in self._bounds]
        self._highs = list(accumulate((high for _, high in self._bounds), max, initial=" "))
        """For each number of the starts, the furthest that those reach."""

    def __contains__(self, code: str) -> bool:
        return "" < code <= self._highs[bisect_right(self._lows, code)]

    @cached_property
    def heads(self) -> frozenset[str]:
        """The two characters that its codes may start with, which rule many codes out at once."""
        spans = ((bisect_left(_HEADS, low[:2]), bisect_right(_HEADS, high)) for low, high in self._bounds)
        return frozenset().union(*(_HEADS[first:last] for first, last in spans))


ranges_of = lru_cache(maxsize=10_000)(Ranges)


@lru_cache(maxsize=100_000)
def covers(ranges: str, code: str) -> bool:
    """Whether a code is under any of some codes or ranges, with spaces between them."""
    return code in ranges_of(ranges)


def looked_up(table: dict[str, str], code: str) -> str | None:
    """The value of the first row whose ranges hold the code."""
    return next((value for ranges, value in table.items() if covers(ranges, code)), None)


def read_ranges(written: str, where: str) -> str:
    """As `covers` takes them, from a list as people write it.

    >>> read_ranges("a15 - a19, B942; *U07.1", "The list")
    'A15-A19 B94.2 U07.1'
    """
    found = []
    for listed in re.split(r"[\s,;]+", re.sub(r"\s*[-–—]\s*(?=\S)", "-", written)):
        ends = [parse_code(end, System.WHO) or "" for end in listed.removesuffix(".-").split("-")]
        if listed and (len(ends) > 2 or not all(ends) or ends[0] > f"{ends[-1]}~"):
            raise UserError(
                where, " has something that is no code or range. Write them as in A15-A19, B94.2."
            )
        found += ["-".join(ends)] if listed else []
    return " ".join(found)
